// The optional parts of Vulkan that we use, named as in device/capabilities.py.
#pragma once

#include <set>
#include <string>

#include "api.hpp"

namespace vkvision {

using FeatureNames = std::set<std::string>;

FeatureNames offered_features(vk::Instance instance, vk::PhysicalDevice physical);
vk::Device create_device(vk::PhysicalDevice physical, uint32_t family, const FeatureNames& features);

}  // namespace vkvision
