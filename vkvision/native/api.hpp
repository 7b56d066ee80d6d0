// The Vulkan loader, the instance, and the translation of Vulkan's results into exceptions.
#pragma once

#include <memory>
#include <stdexcept>
#include <string>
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

// Called in a forked child. It then ends without the C exit handlers of its parent: NVIDIA's crash or hang there.
void note_fork();
// Handles inherited through fork() belong to the parent: they are leaked, never used or destroyed.
bool forked();
void refuse_after_fork();

// Shares an object that a forked child never destroys.
template <class Object>
std::shared_ptr<Object> shared_until_fork(std::unique_ptr<Object> object) {
    return {object.release(), [](Object* last) {
                if (!forked()) std::default_delete<Object>()(last);
            }};
}

struct Instance : std::enable_shared_from_this<Instance> {
    explicit Instance(const std::vector<std::string>& loaders);
    Instance(const Instance&) = delete;
    Instance& operator=(const Instance&) = delete;
    ~Instance();

    VkInstance handle = VK_NULL_HANDLE;
    std::vector<vk::PhysicalDevice> physical_devices;
};

}  // namespace vkvision
