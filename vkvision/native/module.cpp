// What Python sees; _native.pyi documents it. Policy stays on the Python side.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/set.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "dlpack.hpp"
#include "host_copy.hpp"
#include "sequence.hpp"
#include "thinning.hpp"

namespace nb = nanobind;
using namespace vkvision;

namespace {

using WithoutGil = nb::call_guard<nb::gil_scoped_release>;
template <class Byte>
using Rows = nb::ndarray<Byte, nb::ndim<2>, nb::device::cpu>;

std::string_view view(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

template <class Byte>
char* mapped_rows(const Buffer& buffer, size_t offset, size_t pitch, const Rows<Byte>& rows) {
    if (rows.size() == 0 || (rows.shape(1) > 1 && rows.stride(1) != 1))
        throw std::invalid_argument("rows must be contiguous and not empty");
    return buffer.host_range(offset, (rows.shape(0) - 1) * pitch + rows.shape(1));
}

nb::dict describe(vk::Instance instance, vk::PhysicalDevice physical) {
    nb::dict facts;
    auto properties = physical.getProperties(api);
    const auto& limits = properties.limits;
    facts["name"] = properties.deviceName.data();
    facts["type"] = int(properties.deviceType);
    facts["api_version"] = properties.apiVersion;
    const auto& sides = limits.maxComputeWorkGroupSize;
    facts["max_invocations"] = std::min({limits.maxComputeWorkGroupInvocations, sides[0], sides[1]});  // in any shape
    facts["max_groups"] = std::array<uint32_t, 3>(limits.maxComputeWorkGroupCount);
    facts["shared_bytes"] = limits.maxComputeSharedMemorySize;
    facts["binding_bytes"] = limits.maxStorageBufferRange;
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
    facts["fast_dot_product"] = bool(dot.integerDotProduct4x8BitPackedMixedSignednessAccelerated);
    return facts;
}

void dispatch(Sequence& sequence, std::shared_ptr<Pipeline> pipeline, const nb::tuple& bindings,
              std::tuple<std::shared_ptr<Buffer>, size_t, std::vector<size_t>> uniforms, const nb::bytes& origin,
              std::array<uint32_t, 3> groups) {
    Arguments arguments{{}, std::move(std::get<0>(uniforms)), std::move(std::get<2>(uniforms)), {}, groups};
    for (size_t& offset : arguments.value_offsets) offset += std::get<1>(uniforms);
    size_t count = 0, pushed = 0;
    auto push = [&](const nb::bytes& data) {
        if (data.size() > PUSH_CONSTANT_BYTES - pushed) throw std::invalid_argument("too many push constants");
        pushed += view(data).copy(arguments.push_constants.data() + pushed, data.size());
    };
    push(origin);
    for (nb::handle each : bindings) {
        auto binding = nb::cast<nb::tuple>(each);
        arguments.storage.at(count++) = nb::cast<Range>(binding[1]);
        push(nb::cast<nb::bytes>(binding[2]));
    }
    sequence.dispatch(std::move(pipeline), std::move(arguments));
}

void translate(const std::exception_ptr& thrown, void* device_error) {
    try {
        try {
            std::rethrow_exception(thrown);
        } catch (const vk::SystemError& error) {
            check(VkResult(error.code().value()), error.what());
            throw DeviceError(error.what());
        }
    } catch (const OutOfMemory& error) {
        PyErr_SetString(PyExc_MemoryError, error.what());
    } catch (const DeviceError& error) {
        PyErr_SetString(static_cast<PyObject*>(device_error), error.what());
    }
}

}  // namespace

NB_MODULE(_native, m) {
    nb::set_leak_warnings(false);  // open devices live as long as the process
    PyObject* device_error = PyErr_NewExceptionWithDoc(
        "vkvision.DeviceError", "There is no usable Vulkan device, it was lost, or it was inherited through fork.",
        PyExc_RuntimeError, nullptr);
    m.attr("DeviceError") = nb::handle(device_error);
    nb::register_exception_translator(translate, device_error);

    m.def("skip_inherited_exit_handlers", skip_inherited_exit_handlers);
    m.attr("UNIFORM_BYTES") = UNIFORM_BYTES;
    bind_dlpack(m);

    nb::class_<Instance>(m, "Instance").def(nb::init<>()).def("describe_devices", [](const Instance& instance) {
        nb::list all;
        for (auto physical : instance.physical_devices) all.append(describe(instance.handle, physical));
        return all;
    });

    nb::class_<Device>(m, "Device")
        .def(nb::init<std::shared_ptr<Instance>, size_t, uint32_t, const FeatureNames&>())
        .def_prop_ro("lost", [](const Device& device) { return device.lost.load(); });

    nb::class_<Buffer>(m, "Buffer")
        .def(nb::init<std::shared_ptr<Device>, size_t, const std::vector<uint32_t>&, bool, bool>(),
             nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg("exportable") = false)
        .def("export_memory", &Buffer::export_memory)
        .def("write",
             [](const Buffer& buffer, size_t offset, const nb::bytes& data) {
                 std::memcpy(buffer.host_range(offset, data.size()), data.c_str(), data.size());
             })
        .def("write_rows",
             [](const Buffer& buffer, size_t offset, std::ptrdiff_t pitch, const Rows<const uint8_t>& rows) {
                 nb::gil_scoped_release unlocked;
                 auto* from = reinterpret_cast<const char*>(rows.data());
                 copy_rows({mapped_rows(buffer, offset, pitch, rows), pitch, from, rows.stride(0), rows.shape(0),
                            rows.shape(1)});
             })
        .def("read_rows", [](const Buffer& buffer, size_t offset, std::ptrdiff_t pitch, const Rows<uint8_t>& rows) {
            nb::gil_scoped_release unlocked;
            buffer.invalidate();
            auto* to = reinterpret_cast<char*>(rows.data());
            copy_rows({to, rows.stride(0), mapped_rows(buffer, offset, pitch, rows), pitch, rows.shape(0),
                       rows.shape(1)});
        });

    nb::class_<TexelBuffer, Buffer>(m, "TexelBuffer")
        .def(nb::init<std::shared_ptr<Device>, size_t, const std::vector<uint32_t>&>());

    nb::class_<Pipeline>(m, "Pipeline")
        .def("__init__", [](Pipeline* self, std::shared_ptr<Device> device, const nb::bytes& spirv,
                            std::array<uint32_t, 2> workgroup, bool full_subgroups, std::shared_ptr<TexelBuffer> flags) {
            std::string_view code = view(spirv);
            nb::gil_scoped_release unlocked;
            new (self) Pipeline(device, code, workgroup, full_subgroups, flags);
        }, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none());

    using Points = nb::ndarray<const int32_t, nb::shape<-1, 2>, nb::c_contig, nb::device::cpu>;
    m.def("thinned", [](Points points, double distance, size_t most) {
        auto kept = thinned(points.data(), points.shape(0), distance, most);
        return nb::bytes(kept.data(), kept.size() * sizeof(uint32_t));
    });

    nb::class_<Timestamps>(m, "Timestamps")
        .def(nb::init<std::shared_ptr<Device>, uint32_t>())
        .def("read", &Timestamps::read);

    nb::class_<Sequence>(m, "Sequence")
        .def(nb::init<std::shared_ptr<Device>, uint32_t, bool>())
        .def("dispatch", dispatch)
        .def("barrier", &Sequence::barrier)
        .def("copy", &Sequence::copy)
        .def("update", [](Sequence& sequence, std::shared_ptr<Buffer> to, size_t offset,
                          const nb::bytes& data) { sequence.update(std::move(to), offset, view(data)); })
        .def("execute", &Sequence::execute)
        .def("timestamp", &Sequence::timestamp)
        .def("submit", &Sequence::submit)
        .def("finished", [](Sequence& sequence) { return sequence.wait(0); })
        .def("wait", &Sequence::wait, WithoutGil())
        .def("clear", &Sequence::clear);
}
