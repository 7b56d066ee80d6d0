#include "features.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace vkvision {
namespace {

// The extensions that each of our features needs.
std::map<std::string, std::vector<std::string>> extensions_by_feature() {
    return {
        {"dot_product", {VK_KHR_SHADER_INTEGER_DOT_PRODUCT_EXTENSION_NAME}},
        {"cuda_sharing", {VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME}},
        {"float16", {VK_KHR_SHADER_FLOAT16_INT8_EXTENSION_NAME}},
        {"float_controls", {VK_KHR_SHADER_FLOAT_CONTROLS_EXTENSION_NAME}},
        {"statistics", {VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME}},
        {"int8", {VK_KHR_SHADER_FLOAT16_INT8_EXTENSION_NAME}},
        {"int16", {}},
        {"int64", {}},
        {"float64", {}},
        {"storage8", {VK_KHR_8BIT_STORAGE_EXTENSION_NAME}},
        {"push8", {VK_KHR_8BIT_STORAGE_EXTENSION_NAME}},
        {"storage16", {}},
        {"push16", {}},
        {"int64_atomics", {VK_KHR_SHADER_ATOMIC_INT64_EXTENSION_NAME}},
        {"float_atomics", {VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME}},
        {"subgroup_types", {VK_KHR_SHADER_SUBGROUP_EXTENDED_TYPES_EXTENSION_NAME}},
        {"scalar_layout", {VK_EXT_SCALAR_BLOCK_LAYOUT_EXTENSION_NAME}},
        {"memory_model", {VK_KHR_VULKAN_MEMORY_MODEL_EXTENSION_NAME}},
        {"matrices", {"VK_KHR_cooperative_matrix", VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME}},
    };
}

// VK_KHR_cooperative_matrix is newer than the oldest headers that we build with.
struct MatrixFeatures {
    VkStructureType sType = VkStructureType(1000506000);
    void* pNext = nullptr;
    VkBool32 matrices = VK_FALSE, robust_access = VK_FALSE;
};
struct MatrixProduct {
    VkStructureType sType = VkStructureType(1000506001);
    void* pNext = nullptr;
    std::array<uint32_t, 9> form{};  // M, N, K; the types of A, B, C and the result; saturation; scope
};
using ListProducts = VkResult(VKAPI_PTR*)(VkPhysicalDevice, uint32_t*, MatrixProduct*);

// Whether shaders/filter/correlate_matrix.comp's product is on offer, in subgroups of 32.
bool multiplies_bytes(vk::Instance instance, vk::PhysicalDevice physical) {
    constexpr uint32_t INT8 = 3, INT32 = 5, SUBGROUP = 3;
    constexpr decltype(MatrixProduct::form) OURS{16, 16, 32, INT8, INT8, INT32, INT32, VK_FALSE, SUBGROUP};
    auto list = reinterpret_cast<ListProducts>(
        api.vkGetInstanceProcAddr(instance, "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR"));
    uint32_t count = 0;
    if (!list || list(physical, &count, nullptr) != VK_SUCCESS) return false;
    std::vector<MatrixProduct> products(count);
    list(physical, &count, products.data());
    auto properties = physical.getProperties2<vk::PhysicalDeviceProperties2, vk::PhysicalDeviceSubgroupProperties>(api);
    return properties.get<vk::PhysicalDeviceSubgroupProperties>().subgroupSize == 32 &&
           std::any_of(products.begin(), products.end(), [&](const auto& each) { return each.form == OURS; });
}

bool keeps_nans_if_asked(vk::PhysicalDevice physical) {
    using Controls = vk::PhysicalDeviceFloatControlsProperties;
    const auto properties = physical.getProperties2<vk::PhysicalDeviceProperties2, Controls>(api);
    return properties.get<Controls>().shaderSignedZeroInfNanPreserveFloat32 != VK_FALSE;
}

// Our buffers share their allocations with no others, but do not declare them dedicated.
bool exports_buffers(vk::PhysicalDevice physical) {
    using Feature = vk::ExternalMemoryFeatureFlagBits;
    const vk::PhysicalDeviceExternalBufferInfo buffer({}, BUFFER_USAGE, OPAQUE_FD);
    const auto can = physical.getExternalBufferProperties(buffer, api).externalMemoryProperties.externalMemoryFeatures;
    return (can & Feature::eExportable) && !(can & Feature::eDedicatedOnly);
}

// Every compute queue has the basic ones.
FeatureNames subgroup_operations(vk::PhysicalDevice physical) {
    auto properties = physical.getProperties2<vk::PhysicalDeviceProperties2, vk::PhysicalDeviceSubgroupProperties>(api);
    const auto bits = uint32_t(properties.get<vk::PhysicalDeviceSubgroupProperties>().supportedOperations);
    FeatureNames names;
    uint32_t bit = VK_SUBGROUP_FEATURE_BASIC_BIT;
    for (const char* name : {"vote", "arithmetic", "ballot", "shuffle", "shuffle_relative", "clustered", "quad"}) {
        bit <<= 1;
        if ((bits & bit) != 0) names.insert(std::string("subgroup_") + name);
    }
    return names;
}

// The structures that go with some features: filled in to ask for them, or to be overwritten by a query.
struct Chain {
    explicit Chain(const FeatureNames& names) {
        std::set<void*> linked{&head};
        auto add = [&](const char* name, auto& structure, std::initializer_list<VkBool32*> members) {
            if (names.count(name) == 0) return;
            if (linked.insert(&structure).second) structure.pNext = std::exchange(head.pNext, &structure);
            for (VkBool32* member : members) *member = VK_TRUE, switches.emplace_back(name, member);
        };
        add("int16", head, {&head.features.shaderInt16});
        add("int64", head, {&head.features.shaderInt64});
        add("float64", head, {&head.features.shaderFloat64});
        add("int8", small, {&small.shaderInt8});
        add("float16", small, {&small.shaderFloat16});
        add("storage8", bytes, {&bytes.storageBuffer8BitAccess});
        add("push8", bytes, {&bytes.storagePushConstant8});
        add("storage16", halves, {&halves.storageBuffer16BitAccess});
        add("push16", halves, {&halves.storagePushConstant16});
        add("int64_atomics", wide_atomics,
            {&wide_atomics.shaderBufferInt64Atomics, &wide_atomics.shaderSharedInt64Atomics});
        add("float_atomics", float_atomics,
            {&float_atomics.shaderBufferFloat32Atomics, &float_atomics.shaderBufferFloat32AtomicAdd,
             &float_atomics.shaderSharedFloat32Atomics, &float_atomics.shaderSharedFloat32AtomicAdd});
        add("subgroup_types", subgroup_types, {&subgroup_types.shaderSubgroupExtendedTypes});
        add("scalar_layout", scalar_layout, {&scalar_layout.scalarBlockLayout});
        // Once the memory model is on, the atomics of all other shaders need its device scope.
        add("memory_model", model, {&model.vulkanMemoryModel, &model.vulkanMemoryModelDeviceScope});
        add("dot_product", dot_product, {&dot_product.shaderIntegerDotProduct});
        add("statistics", statistics, {&statistics.pipelineExecutableInfo});
        add("matrices", subgroups, {&subgroups.computeFullSubgroups});
        add("matrices", matrices, {&matrices.matrices});
    }
    Chain(const Chain&) = delete;

    std::vector<std::pair<const char*, const VkBool32*>> switches;  // all that each feature needs
    vk::PhysicalDeviceFeatures2 head;
    vk::PhysicalDeviceShaderFloat16Int8Features small;
    vk::PhysicalDevice8BitStorageFeatures bytes;
    vk::PhysicalDevice16BitStorageFeatures halves;
    vk::PhysicalDeviceShaderAtomicInt64Features wide_atomics;
    vk::PhysicalDeviceShaderAtomicFloatFeaturesEXT float_atomics;
    vk::PhysicalDeviceShaderSubgroupExtendedTypesFeatures subgroup_types;
    vk::PhysicalDeviceScalarBlockLayoutFeatures scalar_layout;
    vk::PhysicalDeviceVulkanMemoryModelFeatures model;
    vk::PhysicalDeviceShaderIntegerDotProductFeatures dot_product;
    vk::PhysicalDevicePipelineExecutablePropertiesFeaturesKHR statistics;
    vk::PhysicalDeviceSubgroupSizeControlFeatures subgroups;
    MatrixFeatures matrices;
};

}  // namespace

FeatureNames offered_features(vk::Instance instance, vk::PhysicalDevice physical) {
    FeatureNames offered;
    if (physical.getProperties(api).apiVersion < VK_API_VERSION_1_1) return offered;
    auto listed = physical.enumerateDeviceExtensionProperties(nullptr, api);
    for (const auto& [name, needed] : extensions_by_feature())
        if (std::all_of(needed.begin(), needed.end(), [&](const auto& each) { return offers(listed, each.c_str()); }))
            offered.insert(name);

    Chain has(offered);
    physical.getFeatures2(&has.head, api);
    for (const auto& [name, on] : has.switches)
        if (*on == VK_FALSE) offered.erase(name);
    offered.merge(subgroup_operations(physical));
    if (offered.count("float_controls") && !keeps_nans_if_asked(physical)) offered.erase("float_controls");
    if (offered.count("cuda_sharing") && !exports_buffers(physical)) offered.erase("cuda_sharing");
    const bool matrices = offered.count("matrices") && offered.count("int8") && offered.count("memory_model");
    if (!matrices || !multiplies_bytes(instance, physical)) offered.erase("matrices");
    return offered;
}

vk::Device create_device(vk::PhysicalDevice physical, uint32_t family, const FeatureNames& features) {
    std::set<std::string> needed;
    const char* subset = "VK_KHR_portability_subset";  // must be enabled wherever it is listed
    if (offers(physical.enumerateDeviceExtensionProperties(nullptr, api), subset)) needed.insert(subset);
    for (const auto& [feature, names] : extensions_by_feature())
        if (features.count(feature) != 0) needed.insert(names.begin(), names.end());
    std::vector<const char*> extensions;
    extensions.reserve(needed.size());
    for (const auto& name : needed) extensions.push_back(name.c_str());

    Chain wanted(features);
    float priority = 1;
    vk::DeviceQueueCreateInfo queue({}, family, 1, &priority);
    return physical.createDevice(vk::DeviceCreateInfo({}, queue, {}, extensions).setPNext(&wanted.head), nullptr, api);
}

}  // namespace vkvision
