#include "api.hpp"

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace vkvision {
namespace {

// VK_KHR_portability_enumeration is newer than the oldest headers that we build with.
constexpr const char* PORTABILITY = "VK_KHR_portability_enumeration";
constexpr VkInstanceCreateFlags ENUMERATE_PORTABILITY = 1;

std::atomic<bool> in_forked_child{false};

PFN_vkGetInstanceProcAddr open_loader(const std::vector<std::string>& names) {
    for (const std::string& name : names) {
        try {
            const auto* loader = std::make_unique<vk::DynamicLoader>(name).release();  // drivers run code at exit
            if (auto find = loader->getProcAddress<PFN_vkGetInstanceProcAddr>("vkGetInstanceProcAddr")) return find;
        } catch (const std::runtime_error&) {
            continue;
        }
    }
    throw DeviceError("the Vulkan loader could not be opened");
}

}  // namespace

vk::DispatchLoaderDynamic api;

void check(VkResult result, const char* doing) {
    if (result >= VK_SUCCESS) return;
    std::string message = std::string("Vulkan failed while ") + doing + ": " + vk::to_string(vk::Result(result));
    switch (result) {
        case VK_ERROR_OUT_OF_DEVICE_MEMORY:
        case VK_ERROR_OUT_OF_HOST_MEMORY:
        case VK_ERROR_MEMORY_MAP_FAILED:
        case VK_ERROR_TOO_MANY_OBJECTS: throw OutOfMemory(message);
        default: throw DeviceError(message);
    }
}

bool offers(const std::vector<vk::ExtensionProperties>& extensions, const char* name) {
    return std::any_of(extensions.begin(), extensions.end(),
                       [&](const auto& extension) { return std::strcmp(extension.extensionName, name) == 0; });
}

void note_fork() {
    in_forked_child = true;
#ifdef __GLIBC__
    // Handlers run last to first, and after Python has finished.
    on_exit([](int status, void*) { std::fflush(nullptr), std::_Exit(status); }, nullptr);
#endif
}

bool forked() { return in_forked_child.load(std::memory_order_relaxed); }

void refuse_after_fork() {
    if (forked()) throw DeviceError("Vulkan cannot be used after fork; start processes with multiprocessing's 'spawn'");
}

Instance::Instance(const std::vector<std::string>& loaders) {
    api.init(open_loader(loaders));

    vk::ApplicationInfo application("vkvision", 0, "vkvision", 0, VK_API_VERSION_1_1);
    vk::InstanceCreateInfo info({}, &application);
    // Without this the loader hides MoltenVK.
    if (offers(vk::enumerateInstanceExtensionProperties(nullptr, api), PORTABILITY))
        info.setPEnabledExtensionNames(PORTABILITY).setFlags(vk::InstanceCreateFlags(ENUMERATE_PORTABILITY));

    vk::Instance instance = vk::createInstance(info, nullptr, api);
    handle = instance;
    api.init(instance);
    try {
        physical_devices = instance.enumeratePhysicalDevices(api);
    } catch (...) {
        api.vkDestroyInstance(handle, nullptr);
        throw;
    }
}

Instance::~Instance() {
    if (!forked()) api.vkDestroyInstance(handle, nullptr);
}

}  // namespace vkvision
