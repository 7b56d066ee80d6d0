// The optional parts of Vulkan that we use, by the names that Python knows them by.
#pragma once

#include <set>
#include <string>

#include "api.hpp"

namespace vkvision {

using FeatureNames = std::set<std::string>;

FeatureNames offered_features(vk::PhysicalDevice physical);
vk::Device create_device(vk::PhysicalDevice physical, uint32_t family, const FeatureNames& features);

}  // namespace vkvision
