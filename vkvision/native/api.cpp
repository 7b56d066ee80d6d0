#include "api.hpp"

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace vkvision {
namespace {

std::atomic<bool> in_forked_child{false};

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

Instance::Instance() {
    try {
        static auto* loader =
            std::make_unique<vk::DynamicLoader>().release();  // never unloaded: drivers run code at exit
        api.init(loader->getProcAddress<PFN_vkGetInstanceProcAddr>("vkGetInstanceProcAddr"));
    } catch (const std::runtime_error&) {
        throw DeviceError("the Vulkan loader could not be opened");
    }

    vk::ApplicationInfo application("vkvision", 0, "vkvision", 0, VK_API_VERSION_1_1);
    vk::InstanceCreateInfo info({}, &application);
    // Without this the loader hides MoltenVK.
    const char* portability = VK_KHR_PORTABILITY_ENUMERATION_EXTENSION_NAME;
    if (offers(vk::enumerateInstanceExtensionProperties(nullptr, api), portability))
        info.setPEnabledExtensionNames(portability).setFlags(vk::InstanceCreateFlagBits::eEnumeratePortabilityKHR);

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
