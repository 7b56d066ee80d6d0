// The optional parts of Vulkan that we use or that users' shaders may, named as in `Capabilities.features`.
#pragma once

#include <set>
#include <string>

#include "api.hpp"

namespace vkvision {

constexpr auto OPAQUE_FD = vk::ExternalMemoryHandleTypeFlagBits::eOpaqueFd;
constexpr vk::BufferUsageFlags BUFFER_USAGE(VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
                                            VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                                            VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT);

using FeatureNames = std::set<std::string>;

FeatureNames offered_features(vk::Instance instance, vk::PhysicalDevice physical);
vk::Device create_device(vk::PhysicalDevice physical, uint32_t family, const FeatureNames& features);

}  // namespace vkvision
