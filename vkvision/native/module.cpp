// The extension module. _native.pyi documents it.
#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "bindings.hpp"
#include "call.hpp"
#include "dlpack.hpp"
#include "glslang.hpp"
#include "indexing.hpp"
#include "tensor.hpp"

namespace vkvision {
namespace {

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

nb::tuple compile(decltype(Sources::texts) texts, decltype(Sources::includes) includes, const std::string& preamble) {
    const Sources sources{std::move(texts), std::move(includes)};
    const auto [spirv, log] = without_gil([&] { return compile_glsl(sources, preamble); });
    return nb::make_tuple(nb::bytes(spirv.data(), spirv.size() * sizeof(uint32_t)), nb::bytes(log.data(), log.size()));
}

void bind_all(nb::module_& module) {
    nb::set_leak_warnings(false);  // open devices live as long as the process
    PyObject* device_error = PyErr_NewExceptionWithDoc(
        "vkvision.DeviceError", "There is no usable Vulkan device, it was lost, or it was inherited through fork.",
        PyExc_RuntimeError, nullptr);
    module.attr("DeviceError") = nb::handle(device_error);
    nb::register_exception_translator(translate, device_error);

    module.def("note_fork", note_fork).def("refuse_after_fork", refuse_after_fork);
    module.def("compile_glsl", compile).def("glslang_version", glslang_version);
    bind_device(module);
    bind_tensor(module);
    bind_indexing(module);
    bind_stream(module);
    bind_calls(module);
    bind_dlpack(module);
    bind_tables(module);
}

}  // namespace
}  // namespace vkvision

NB_MODULE(_native, module) { vkvision::bind_all(module); }
