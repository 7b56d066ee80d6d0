// A logical device and the objects made from it. Each keeps its device alive.
#pragma once

#include <array>
#include <atomic>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>

#include "features.hpp"

namespace vkvision {

// Our own pipelines have this one layout, within what Vulkan guarantees: storage buffers first, then uniforms.
constexpr uint32_t STORAGE_BINDINGS = 4, UNIFORM_BINDINGS = 5, UNIFORM_BYTES = 16 << 10, PUSH_CONSTANT_BYTES = 128;
// The last binding is a texel buffer, because a shader may need all of the storage buffers for its images.
constexpr uint32_t FLAGS_BINDING = STORAGE_BINDINGS + UNIFORM_BINDINGS;
// A user's shader has a layout of its own, within these limits and the device's.
constexpr uint32_t MAX_STORAGE_BINDINGS = 32, MAX_PUSH_CONSTANT_BYTES = 256;

// The capabilities that the runtime keeps to. The GIL guards them.
struct Limits {
    uint64_t serial = 0;  // of the Capabilities that they are from
    std::array<uint32_t, 3> max_groups{};
    uint64_t max_work = 0;
    size_t binding_bytes = 0, allocation_bytes = 0, max_allocations = 4096;
};

// Each object here knows its owners, so that C++ and Python share it without any reference to a Python object.
struct Device : std::enable_shared_from_this<Device> {
    Device(const std::shared_ptr<Instance>& instance, size_t index, uint32_t family, const FeatureNames& features);
    Device(const Device&) = delete;
    Device& operator=(const Device&) = delete;
    ~Device();

    // Every result of a call on this device comes here, so that its loss is never missed.
    void check(VkResult result, const char* doing);
    // Many drivers allocate past a heap and then page it, so tiling would wait in vain for a refusal.
    bool has_room(uint32_t heap, size_t bytes) const;

    std::shared_ptr<Instance> instance;
    vk::PhysicalDevice physical;
    uint32_t family;
    vk::Device handle;
    vk::Queue queue;
    vk::DescriptorSetLayout set_layout;
    vk::PipelineLayout pipeline_layout;
    std::atomic<bool> lost{false};
    Limits limits;
    bool tells_budget, keeps_statistics;
    std::atomic<size_t> allocations{0};
    std::array<std::atomic<size_t>, VK_MAX_MEMORY_HEAPS> allocated_bytes{};

private:
    void destroy();
};

// Owns one child of a device, which it makes and destroys through these members of the entry point table.
template <class Handle, auto create, auto destroy>
class Child {
public:
    explicit Child(Device& device) : device(device) {}
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;
    ~Child() {
        if (handle && !forked()) (api.*destroy)(device.handle, handle, nullptr);
    }
    operator Handle() const { return handle; }

    template <class Info>
    void make(const Info& info, const char* doing) {
        Handle made;
        const typename Info::NativeType& native = info;
        device.check((api.*create)(device.handle, &native, nullptr, &made), doing);
        handle = made;
    }

    Handle handle = VK_NULL_HANDLE;

private:
    Device& device;
};
#define VKVISION_CHILD(Type) \
    Child<Vk##Type, &vk::DispatchLoaderDynamic::vkCreate##Type, &vk::DispatchLoaderDynamic::vkDestroy##Type>

struct Buffer : std::enable_shared_from_this<Buffer> {
    // Takes the first of `memory_types` that suits a buffer and has room; with `map`, maps it for good.
    Buffer(const std::shared_ptr<Device>& device, size_t size, const std::vector<uint32_t>& memory_types, bool map,
           bool exportable, vk::BufferUsageFlags more_usage = {});
    Buffer(const Buffer&) = delete;
    Buffer& operator=(const Buffer&) = delete;
    ~Buffer();

    char* host_range(size_t offset, size_t bytes) const;
    void invalidate() const;
    // A new file descriptor for the memory, which the caller owns, and the size of the allocation.
    std::tuple<int, size_t> export_memory() const;

    std::shared_ptr<Device> device;
    size_t size;
    Child<VkDeviceMemory, nullptr, &vk::DispatchLoaderDynamic::vkFreeMemory> memory;
    VKVISION_CHILD(Buffer) handle;
    void* mapped = nullptr;
    bool coherent = false;
    bool readable = true;  // if it is mapped, the CPU should read it where it is
    uint32_t heap = 0;
};

// A mapped buffer that shaders see as 32-bit texels.
struct TexelBuffer : Buffer {
    TexelBuffer(const std::shared_ptr<Device>& device, size_t size, const std::vector<uint32_t>& memory_types);

    VKVISION_CHILD(BufferView) view;
};

// What a user's shader declares. It takes densely packed buffers, and its values are its push constants.
struct Interface {
    std::string entry_point;
    std::vector<std::pair<uint32_t, size_t>> bindings;  // the number of each, and what its range is a multiple of
    uint32_t push_bytes;
};

struct Pipeline : std::enable_shared_from_this<Pipeline> {
    Pipeline(const std::shared_ptr<Device>& device, std::string_view spirv, bool full_subgroups,
             std::shared_ptr<TexelBuffer> flags, std::string label, std::optional<Interface> own);

    // What the driver's compiler says of it, on a device with the feature "statistics".
    std::map<std::string, double> statistics() const;

    std::shared_ptr<Device> device;
    std::shared_ptr<TexelBuffer> flags;  // if there are any, each of its dispatches has them at FLAGS_BINDING
    std::string label;                   // for the log
    const std::optional<Interface> own;
    VKVISION_CHILD(DescriptorSetLayout) own_set_layout;
    VKVISION_CHILD(PipelineLayout) own_layout;
    vk::DescriptorSetLayout set_layout;  // its own, or the device's
    vk::PipelineLayout layout;
    Child<VkPipeline, nullptr, &vk::DispatchLoaderDynamic::vkDestroyPipeline> handle;
};

struct Timestamps : std::enable_shared_from_this<Timestamps> {
    Timestamps(const std::shared_ptr<Device>& device, uint32_t count);

    std::vector<uint64_t> read() const;

    std::shared_ptr<Device> device;
    uint32_t count;
    VKVISION_CHILD(QueryPool) handle;
};

}  // namespace vkvision
