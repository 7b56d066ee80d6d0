#include <nanobind/stl/array.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/set.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <utility>

#include "bindings.hpp"
#include "tensor.hpp"

namespace vkvision {
namespace {

nb::dict describe(vk::Instance instance, vk::PhysicalDevice physical) {
    nb::dict facts;
    auto properties = physical.getProperties(api);
    const auto& limits = properties.limits;
    facts["name"] = properties.deviceName.data();
    facts["type"] = int(properties.deviceType);
    facts["api_version"] = properties.apiVersion;
    const auto& sides = limits.maxComputeWorkGroupSize;
    facts["max_invocations"] = std::min({limits.maxComputeWorkGroupInvocations, sides[0], sides[1]});  // in any shape
    facts["max_workgroup_depth"] = sides[2];
    facts["max_bindings"] = std::min(limits.maxPerStageDescriptorStorageBuffers, MAX_STORAGE_BINDINGS);
    facts["push_constant_bytes"] = std::min(limits.maxPushConstantsSize, MAX_PUSH_CONSTANT_BYTES);
    facts["max_groups"] = std::array<uint32_t, 3>(limits.maxComputeWorkGroupCount);
    facts["shared_bytes"] = limits.maxComputeSharedMemorySize;
    facts["binding_bytes"] = limits.maxStorageBufferRange;
    facts["max_allocations"] = limits.maxMemoryAllocationCount;
    facts["timestamp_period"] = limits.timestampPeriod;

    nb::list families, memory_types;
    for (const auto& family : physical.getQueueFamilyProperties(api))
        families.append(nb::make_tuple(uint32_t(family.queueFlags), family.timestampValidBits));
    auto memory = physical.getMemoryProperties(api);
    for (uint32_t i = 0; i < memory.memoryTypeCount; i++) {
        const auto& type = memory.memoryTypes[i];
        memory_types.append(nb::make_tuple(uint32_t(type.propertyFlags), memory.memoryHeaps[type.heapIndex].size));
    }
    facts["queue_families"] = families;
    facts["memory_types"] = memory_types;

    // Structures that the device does not know stay out of the chain, and so stay zero.
    vk::PhysicalDeviceMaintenance3Properties maintenance;
    vk::PhysicalDeviceIDProperties identity;
    vk::PhysicalDeviceDriverProperties driver;
    vk::PhysicalDeviceShaderIntegerDotProductProperties dot;
    auto extensions = physical.enumerateDeviceExtensionProperties(nullptr, api);
    auto features = offered_features(instance, physical);
    if (properties.apiVersion >= VK_API_VERSION_1_1) {
        vk::PhysicalDeviceProperties2 chain;
        auto link = [&](auto& more) { more.pNext = std::exchange(chain.pNext, &more); };
        link(maintenance);
        link(identity);
        if (offers(extensions, VK_KHR_DRIVER_PROPERTIES_EXTENSION_NAME)) link(driver);
        if (features.count("dot_product")) link(dot);
        physical.getProperties2(&chain, api);
    }
    facts["allocation_bytes"] = maintenance.maxMemoryAllocationSize;
    facts["driver"] = nb::str("{} {}").format(driver.driverName.data(), driver.driverInfo.data());
    facts["vendor"] = properties.vendorID;
    facts["uuid"] = nb::bytes(identity.deviceUUID.data(), VK_UUID_SIZE);
    facts["features"] = features;
    facts["fast_mixed_dots"] = bool(dot.integerDotProduct4x8BitPackedMixedSignednessAccelerated);
    facts["fast_signed_dots"] = bool(dot.integerDotProduct4x8BitPackedSignedAccelerated);
    return facts;
}

std::shared_ptr<Device> make_device(const std::shared_ptr<Instance>& instance, size_t index, uint32_t family,
                                    const FeatureNames& features) {
    return without_gil([&] { return std::make_shared<Device>(instance, index, family, features); });
}

using InterfaceFields = std::tuple<std::string, decltype(Interface::bindings), uint32_t>;

std::shared_ptr<Pipeline> make_pipeline(const std::shared_ptr<Device>& device, const nb::bytes& spirv,
                                        bool full_subgroups, const std::shared_ptr<TexelBuffer>& flags,
                                        const std::string& label, const std::optional<InterfaceFields>& fields) {
    std::optional<Interface> own;
    if (fields) own = std::apply([](const auto&... each) { return Interface{each...}; }, *fields);
    const std::string_view code = bytes_of(spirv);
    return without_gil([&] { return std::make_shared<Pipeline>(device, code, full_subgroups, flags, label, own); });
}

// A constructor whose object belongs to C++, so that threads without the GIL can drop it.
template <class Type, class... Arguments>
auto shared() {
    return nb::new_([](const Arguments&... arguments) { return std::make_shared<Type>(arguments...); });
}

}  // namespace

void bind_device(nb::module_& module) {
    nb::class_<Instance>(module, "Instance")
        .def(shared<Instance, std::vector<std::string>>())
        .def("describe_devices", [](const Instance& instance) {
            nb::list all;
            for (auto physical : instance.physical_devices) all.append(describe(instance.handle, physical));
            return all;
        });

    nb::class_<Device>(module, "Device")
        .def(nb::new_(&make_device))
        .def_prop_ro("lost", [](const Device& device) { return device.lost.load(); })
        .def("set_limits",
             [](Device& device, uint64_t serial, std::array<uint32_t, 3> groups, uint64_t work, size_t binding,
                size_t allocation,
                size_t allocations) { device.limits = {serial, groups, work, binding, allocation, allocations}; })
        .def_prop_ro("allocations", [](const Device& device) { return device.allocations.load(); });

    nb::class_<Buffer>(module, "Buffer").def("export_memory", &Buffer::export_memory);

    nb::class_<TexelBuffer, Buffer>(module, "TexelBuffer")
        .def(shared<TexelBuffer, std::shared_ptr<Device>, size_t, std::vector<uint32_t>>())
        .def("exchange", [](const TexelBuffer& buffer, const nb::bytes& data) {
            char* memory = buffer.host_range(0, data.size());
            nb::bytes before(memory, data.size());
            bytes_of(data).copy(memory, data.size());
            return before;
        });

    const nb::arg one;
    nb::class_<Pipeline>(module, "Pipeline")
        .def(nb::new_(&make_pipeline), one, one, one, nb::arg().none(), one, nb::arg().none())
        .def("statistics", &Pipeline::statistics);

    nb::class_<Timestamps>(module, "Timestamps")
        .def(shared<Timestamps, std::shared_ptr<Device>, uint32_t>())
        .def("read", &Timestamps::read);
}

}  // namespace vkvision
