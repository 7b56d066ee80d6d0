#include "dlpack.hpp"

#include <nanobind/ndarray.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <memory>

namespace nb = nanobind;

namespace vkvision {
namespace {

constexpr const char* UNUSED = "dltensor";  // a consumer renames the capsule when it takes the tensor over

struct Managed {
    nb::dlpack::dltensor tensor;
    void* context;
    void (*deleter)(Managed*);
};

struct Exported : Managed {
    std::vector<int64_t> shape, strides;
    nb::object owner;
};

// Consumers call this from any thread, and perhaps after Python has ended.
void release(Managed* managed) {
    if (!Py_IsInitialized()) return;
    nb::gil_scoped_acquire locked;
    const std::unique_ptr<Exported> taken_back(static_cast<Exported*>(managed));
}

void drop_capsule(PyObject* capsule) {
    if (!PyCapsule_IsValid(capsule, UNUSED)) return;
    nb::error_scope pending;
    release(static_cast<Managed*>(PyCapsule_GetPointer(capsule, UNUSED)));
}

nb::object make_capsule(uintptr_t address, std::tuple<int32_t, int32_t> device, std::tuple<uint8_t, uint8_t> type,
                        std::vector<int64_t> shape, std::vector<int64_t> strides, nb::object owner) {
    auto exported = std::make_unique<Exported>(
        Exported{{{}, nullptr, release}, std::move(shape), std::move(strides), std::move(owner)});
    auto& tensor = exported->tensor;
    tensor.data = reinterpret_cast<void*>(address);
    tensor.device = {std::get<0>(device), std::get<1>(device)};
    tensor.dtype = {std::get<0>(type), std::get<1>(type), 1};
    tensor.ndim = int32_t(exported->shape.size());
    tensor.shape = exported->shape.data();
    tensor.strides = exported->strides.data();
    return nb::steal(PyCapsule_New(static_cast<Managed*>(exported.release()), UNUSED, drop_capsule));
}

// The capsule keeps the tensor, and frees it when it is dropped.
nb::tuple read_capsule(nb::handle capsule) {
    auto* managed = static_cast<Managed*>(PyCapsule_GetPointer(capsule.ptr(), UNUSED));
    if (!managed) throw nb::python_error();
    const auto& tensor = managed->tensor;
    auto list = [&](int64_t* first) { return std::vector<int64_t>(first, first ? first + tensor.ndim : first); };
    return nb::make_tuple(reinterpret_cast<uintptr_t>(tensor.data) + tensor.byte_offset,
                          nb::make_tuple(tensor.dtype.code, tensor.dtype.bits * tensor.dtype.lanes), list(tensor.shape),
                          list(tensor.strides));
}

}  // namespace

void bind_dlpack(nb::module_& module) { module.def("make_capsule", make_capsule).def("read_capsule", read_capsule); }

}  // namespace vkvision
