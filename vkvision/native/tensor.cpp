#include "tensor.hpp"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <cstring>

#include "copy.hpp"
#include "transfer.hpp"

namespace vkvision {
namespace {

nb::handle& tensor_type() {
    static nb::handle type;
    return type;
}

size_t most_bytes(const Stream& stream, bool bindable) {
    return bindable ? stream.device->limits.binding_bytes : stream.device->limits.allocation_bytes;
}

nb::object allocate(const nb::object& context, const std::shared_ptr<Stream>& stream, const nb::bytes& form,
                    bool bindable) {
    auto work = [&] { return stream->allocate(form_from(form), most_bytes(*stream, bindable)); };
    return new_tensor(in_call(*stream, work), {{}, stream, context});
}

nb::object strided(const Tensor& parent, int64_t offset, const nb::bytes& form, const std::vector<int64_t>& strides) {
    View view{parent.view.block, form_from(form), parent.view.offset + offset};
    if (strides.size() != view.form.axes()) throw std::invalid_argument("each axis needs a stride");
    std::copy(strides.begin(), strides.end(), view.strides.begin());
    if (const auto [low, high] = view.bounds(); low < 0 || static_cast<size_t>(high) > view.block->size)
        throw std::out_of_range("the view reaches outside its memory");
    return new_tensor(std::move(view), parent);
}

void upload_to(const Tensor& target, nb::handle array) {
    const HostBuffer host(array, PyBUF_STRIDES);
    const std::ptrdiff_t pitch = host.pitch_for(target.view.rows());
    in_call(*target.stream, [&] { upload(*target.stream, static_cast<char*>(host.memory.buf), pitch, target.view); });
}

Download download_of(const Tensor& source, bool as_it_lies) {
    if (as_it_lies || source.view.compact()) return {source.stream, source.view};
    Stream& stream = *source.stream;
    return {source.stream, in_call(stream, [&] { return duplicate(stream, source.view, most_bytes(stream, false)); })};
}

void finish_download(Download& download, nb::handle array) {
    const HostBuffer host(array, PyBUF_STRIDES | PyBUF_WRITABLE);
    const std::ptrdiff_t pitch = host.pitch_for(download.rows);
    in_call(*download.stream, [&] { download.finish(static_cast<char*>(host.memory.buf), pitch); });
}

// Returns the block's mapping into CUDA, which `map` makes of its buffer, and the view's offset in that.
nb::tuple hand_over(const Tensor& tensor, nb::handle map) {
    Block& block = *tensor.view.block;
    if (!block.mapping) block.mapping = std::make_shared<nb::object>(call_python(map, nb::make_tuple(block.buffer)));
    in_call(*tensor.stream, [&] { tensor.stream->queue.wait(block.ticket); });
    return nb::make_tuple(*std::static_pointer_cast<nb::object>(block.mapping),
                          static_cast<int64_t>(block.offset) + tensor.view.offset);
}

}  // namespace

Form form_from(const nb::bytes& packed) {
    Form form{};
    if (packed.size() != sizeof form) throw std::invalid_argument("not a packed form");
    std::memcpy(&form, packed.c_str(), sizeof form);
    return form;
}

Tensor* as_tensor(nb::handle object) {
    return object.type().is(tensor_type()) && nb::inst_ready(object) ? nb::inst_ptr<Tensor>(object) : nullptr;
}

nb::object new_tensor(View view, const Tensor& like) {
    nb::object object = nb::inst_alloc(tensor_type());
    new (nb::inst_ptr<Tensor>(object)) Tensor{std::move(view), like.stream, like.context};
    nb::inst_mark_ready(object);
    return object;
}

HostBuffer::HostBuffer(nb::handle object, int flags) : acquired(PyObject_GetBuffer(object.ptr(), &memory, flags) == 0) {
    if (!acquired) PyErr_Clear();
}

HostBuffer::~HostBuffer() {
    if (acquired) PyBuffer_Release(&memory);
}

std::ptrdiff_t HostBuffer::pitch_for(const Rows& rows) const {
    if (acquired && memory.len == rows.planes * rows.height * rows.row_bytes()) {
        if (PyBuffer_IsContiguous(&memory, 'C') != 0) return rows.row_bytes();
        if (memory.ndim == 2 && memory.shape[1] * memory.itemsize == rows.row_bytes() &&
            (memory.shape[1] == 1 || memory.strides[1] == memory.itemsize))
            return memory.strides[0];
    }
    throw std::invalid_argument("the array does not have the rows of the image");
}

void bind_tensor(nb::module_& module) {
    nb::class_<Tensor>(module, "Tensor")
        .def_ro("_context", &Tensor::context)
        .def_prop_ro("_form", [](const Tensor& tensor) { return nb::bytes(&tensor.view.form, sizeof(Form)); })
        .def_prop_ro("_block", [](const Tensor& tensor) { return tensor.view.block->serial; })
        .def_prop_ro("_offset", [](const Tensor& tensor) { return tensor.view.offset; })
        .def_prop_ro("_regular", [](const Tensor& tensor) { return tensor.view.rows().regular; })
        .def_prop_ro("_strides",
                     [](const Tensor& tensor) {
                         const auto& strides = tensor.view.strides;
                         return std::vector(strides.data(), strides.data() + tensor.view.form.axes());
                     })
        .def_prop_rw(
            "_loans", [](const Tensor& tensor) { return tensor.view.block->loans; },
            [](const Tensor& tensor, int loans) { tensor.view.block->loans = loans; });

    nb::class_<Download>(module, "Download")
        .def(nb::new_(&download_of))
        .def("start", [](Download& download) { in_call(*download.stream, [&] { download.start(); }); })
        .def("finish", finish_download);

    module.def("set_tensor_type", [](nb::handle type) { tensor_type() = type.inc_ref(); })
        .def("allocate", allocate)
        .def("strided", strided)
        .def("as_planes", [](const Tensor& tensor) { return new_tensor(tensor.view.as_planes(), tensor); })
        .def("narrowed", [](const Tensor& tensor, size_t axis, int64_t start,
                            int64_t count) { return new_tensor(tensor.view.narrowed(axis, start, count), tensor); })
        .def("set_valid", [](Tensor& tensor, const nb::bytes& form) { tensor.view.form.valid = form_from(form).valid; })
        .def("copy",
             [](const Tensor& source, const Tensor& target) {
                 in_call(*source.stream, [&] { copy_view(*source.stream, source.view, target.view); });
             })
        .def("copy_bytes",
             [](const Tensor& source, const Tensor& target, size_t bytes) {
                 if (bytes > std::min(source.view.block->size, target.view.block->size))
                     throw std::out_of_range("the copy reaches outside its memory");
                 Stream& stream = *source.stream;
                 in_call(stream, [&] { stream.copy_bytes(*source.view.block, 0, *target.view.block, 0, bytes); });
             })
        .def("upload", upload_to)
        .def("hand_over", hand_over);
}

}  // namespace vkvision
