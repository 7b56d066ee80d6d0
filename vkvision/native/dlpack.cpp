#include "dlpack.hpp"

#include <nanobind/ndarray.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <memory>

namespace nb = nanobind;

namespace vkvision {
namespace {

// DLPack's two structures. A consumer renames the capsule when it takes the tensor over.
struct Managed {
    static constexpr const char* UNUSED = "dltensor";
    nb::dlpack::dltensor tensor;
    void* context = nullptr;
    void (*deleter)(Managed*) = nullptr;
};

struct Versioned {
    static constexpr const char* UNUSED = "dltensor_versioned";
    static constexpr uint64_t IS_COPIED = 2;
    uint32_t major = 1, minor = 0;
    void* context = nullptr;
    void (*deleter)(Versioned*) = nullptr;
    uint64_t flags = 0;
    nb::dlpack::dltensor tensor;
};

struct Contents {
    std::vector<int64_t> shape, strides;
    nb::object owner;
};

template <class Head>
struct Exported : Head, Contents {};

// Consumers call this from any thread, and perhaps after Python has ended.
template <class Head>
void release(Head* head) {
    if (!Py_IsInitialized()) return;
    nb::gil_scoped_acquire locked;
    const std::unique_ptr<Exported<Head>> taken_back(static_cast<Exported<Head>*>(head));
}

template <class Head>
void drop_capsule(PyObject* capsule) {
    if (!PyCapsule_IsValid(capsule, Head::UNUSED)) return;
    nb::error_scope pending;
    release(static_cast<Head*>(PyCapsule_GetPointer(capsule, Head::UNUSED)));
}

template <class Head>
nb::object wrap(Head head, const nb::dlpack::dltensor& tensor, Contents contents) {
    auto exported = std::make_unique<Exported<Head>>(Exported<Head>{head, std::move(contents)});
    exported->deleter = release<Head>;
    exported->tensor = tensor;
    exported->tensor.shape = exported->shape.data();
    exported->tensor.strides = exported->strides.data();
    return nb::steal(PyCapsule_New(static_cast<Head*>(exported.release()), Head::UNUSED, drop_capsule<Head>));
}

nb::object make_capsule(uintptr_t address, std::tuple<int32_t, int32_t> device, std::tuple<uint8_t, uint8_t> type,
                        std::vector<int64_t> shape, std::vector<int64_t> strides, nb::object owner, bool versioned,
                        bool copied) {
    nb::dlpack::dltensor tensor;
    tensor.data = reinterpret_cast<void*>(address);
    tensor.device = {std::get<0>(device), std::get<1>(device)};
    tensor.dtype = {std::get<0>(type), std::get<1>(type), 1};
    tensor.ndim = int32_t(shape.size());
    Contents contents{std::move(shape), std::move(strides), std::move(owner)};
    if (!versioned) return wrap(Managed{}, tensor, std::move(contents));
    Versioned head;
    head.flags = copied ? Versioned::IS_COPIED : 0;
    return wrap(head, tensor, std::move(contents));
}

// The capsule keeps the tensor, and frees it when it is dropped.
nb::tuple read_capsule(nb::handle capsule) {
    auto* managed = static_cast<Managed*>(PyCapsule_GetPointer(capsule.ptr(), Managed::UNUSED));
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
