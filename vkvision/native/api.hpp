// The Vulkan loader, the instance, and the translation of Vulkan's results into exceptions.
#pragma once

#include <memory>
#include <stdexcept>
#include <vector>
#include <vulkan/vulkan.hpp>

// Newer headers moved the loader classes into vk::detail.
namespace vk {
namespace detail {}
using namespace detail;
}  // namespace vk

namespace vkvision {

struct DeviceError : std::runtime_error {
    using runtime_error::runtime_error;
};
struct OutOfMemory : std::runtime_error {
    using runtime_error::runtime_error;
};

// Vulkan's own entry points. Kompute calls through a second table: see sequence.cpp.
extern vk::DispatchLoaderDynamic api;

void check(VkResult result, const char* doing);
bool offers(const std::vector<vk::ExtensionProperties>& extensions, const char* name);

// For a forked child: end it without the C exit handlers of its parent. NVIDIA's crash or hang there.
void skip_inherited_exit_handlers();

struct Instance {
    Instance();
    Instance(const Instance&) = delete;
    ~Instance();

    // Handles inherited through fork() belong to the parent: they are leaked, never destroyed.
    bool owned() const;

    VkInstance handle = VK_NULL_HANDLE;
    std::vector<vk::PhysicalDevice> physical_devices;

private:
    int process;
};

}  // namespace vkvision
