// A logical device and the objects made from it. Each keeps its device alive.
#pragma once

#include <array>
#include <string_view>

#include "api.hpp"

namespace vkvision {

// Every pipeline has this one layout, within what Vulkan guarantees: storage buffers first, then uniforms.
constexpr uint32_t STORAGE_BINDINGS = 4, UNIFORM_BINDINGS = 4, PUSH_CONSTANT_BYTES = 128;

// Owns one child of a device, and destroys it through the member `destroy` of the entry point table.
template <class Handle, auto destroy>
class Child {
public:
    Child(const Instance& instance, VkDevice device) : instance(instance), device(device) {}
    Child(const Child&) = delete;
    ~Child() {
        if (handle && instance.owned()) (api.*destroy)(device, handle, nullptr);
    }
    operator Handle() const { return handle; }

    Handle handle = VK_NULL_HANDLE;

private:
    const Instance& instance;
    VkDevice device;
};
#define VKVISION_CHILD(Type) Child<Vk##Type, &vk::DispatchLoaderDynamic::vkDestroy##Type>

struct Device {
    Device(std::shared_ptr<Instance> instance, size_t index, uint32_t family, bool dot_product);
    Device(const Device&) = delete;
    ~Device();

    std::shared_ptr<Instance> instance;
    vk::PhysicalDevice physical;
    uint32_t family;
    vk::Device handle;
    vk::Queue queue;
    vk::DescriptorSetLayout set_layout;
    vk::PipelineLayout pipeline_layout;

private:
    void destroy();
};

struct Buffer {
    // Takes the first of `memory_types` that suits a buffer and has room; with `map`, maps it for good.
    Buffer(std::shared_ptr<Device> device, size_t size, const std::vector<uint32_t>& memory_types, bool map);

    char* host_range(size_t offset, size_t bytes) const;
    void invalidate() const;

    std::shared_ptr<Device> device;
    size_t size;
    Child<VkDeviceMemory, &vk::DispatchLoaderDynamic::vkFreeMemory> memory;
    VKVISION_CHILD(Buffer) handle;
    void* mapped = nullptr;
    bool coherent = false;
};

struct Pipeline {
    Pipeline(std::shared_ptr<Device> device, std::string_view spirv, std::array<uint32_t, 2> workgroup);

    std::shared_ptr<Device> device;
    VKVISION_CHILD(Pipeline) handle;
};

struct Timestamps {
    Timestamps(std::shared_ptr<Device> device, uint32_t count);

    std::vector<uint64_t> read() const;

    std::shared_ptr<Device> device;
    uint32_t count;
    VKVISION_CHILD(QueryPool) handle;
};

}  // namespace vkvision
