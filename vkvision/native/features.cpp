#include "features.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace vkvision {
namespace {

const std::map<std::string, std::vector<const char*>> EXTENSIONS{
    {"dot_product", {VK_KHR_SHADER_INTEGER_DOT_PRODUCT_EXTENSION_NAME}},  // implies its feature
    {"export", {VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME}},
};

}  // namespace

FeatureNames offered_features(vk::PhysicalDevice physical) {
    FeatureNames offered;
    auto listed = physical.enumerateDeviceExtensionProperties(nullptr, api);
    for (const auto& [name, needed] : EXTENSIONS)
        if (std::all_of(needed.begin(), needed.end(), [&](auto each) { return offers(listed, each); }))
            offered.insert(name);
    return offered;
}

vk::Device create_device(vk::PhysicalDevice physical, uint32_t family, const FeatureNames& features) {
    std::vector<const char*> extensions;
    const char* subset = "VK_KHR_portability_subset";  // must be enabled wherever it is listed
    if (offers(physical.enumerateDeviceExtensionProperties(nullptr, api), subset)) extensions.push_back(subset);
    for (const auto& name : features)
        extensions.insert(extensions.end(), EXTENSIONS.at(name).begin(), EXTENSIONS.at(name).end());

    vk::PhysicalDeviceFeatures2 chain;
    auto link = [&](auto& more) { more.pNext = std::exchange(chain.pNext, &more); };
    vk::PhysicalDeviceShaderIntegerDotProductFeatures dot_product(true);
    if (features.count("dot_product")) link(dot_product);

    float priority = 1;
    vk::DeviceQueueCreateInfo queue({}, family, 1, &priority);
    return physical.createDevice(vk::DeviceCreateInfo({}, queue, {}, extensions).setPNext(&chain), nullptr, api);
}

}  // namespace vkvision
