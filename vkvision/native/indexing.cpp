#include "indexing.hpp"

#include <nanobind/stl/tuple.h>

#include <algorithm>
#include <string>

#include "tensor.hpp"

namespace vkvision {
namespace {

// What is taken along one axis, and which of the result's that becomes: none for an integer.
struct Pick {
    int64_t start = 0, step = 1, count = 0;
    int axis = -1;
};

struct Selection {
    Form form;
    std::array<Pick, MAX_AXES> picks;
};

[[noreturn]] void refuse(PyObject* type, nb::handle index, const Form& form, const char* why) {
    nb::list shape;
    for (size_t axis = 0; axis < form.axes(); axis++) shape.append(form.shape[axis]);
    PyErr_Format(type, "the index %.400R of shape %R %s", index.ptr(), nb::tuple(shape).ptr(), why);
    throw nb::python_error();
}

bool is_integer(PyObject* item) {
    return PyLong_CheckExact(item) || (PyIndex_Check(item) && !PyBool_Check(item) && !nb::hasattr(item, "__len__"));
}

// Cuts a valid region along one axis, whose start and size have these places in it.
void select_region(std::array<int32_t, 6>& valid, size_t start, size_t length, const Pick& pick) {
    const int64_t low = valid[start] - pick.start, high = low + valid[length] - 1, size = std::abs(pick.step);
    const int64_t from = pick.step > 0 ? low : -high, to = pick.step > 0 ? high : -low;
    const int64_t first = from <= 0 ? 0 : (from + size - 1) / size,
                  end = to < 0 ? 0 : std::min(to / size + 1, pick.count);
    valid[start] = static_cast<int32_t>(first);
    valid[length] = static_cast<int32_t>(end - first);
    if (end <= first) valid = {};
}

// An axis that None has added is a batch's or a channel's, if it can be. Otherwise the result is no image.
void name_new_axes(Form& form) {
    const size_t axes = form.axes(), first = form.axis('h'), last = form.axis('w');
    const bool image = first < MAX_AXES && last == first + 1, volume = form.axis('d') < MAX_AXES;
    if (image && form.layout[0] == '?' && form.axis('n') == MAX_AXES) form.layout[0] = 'n';
    if (image && !volume && form.layout[axes - 1] == '?' && form.axis('c') == MAX_AXES) form.layout[axes - 1] = 'c';
    if (!volume) form.valid[4] = form.valid[5] = 0;
    if (form.axis('?') < MAX_AXES || form.axis('x') < MAX_AXES) {
        form = form.packed();
        form.valid = {0, 0, static_cast<int32_t>(View{nullptr, form}.rows().width), 1};
    }
}

Selection select(const Form& whole, nb::handle index) {
    const nb::tuple items = PyTuple_Check(index.ptr()) ? nb::borrow<nb::tuple>(index) : nb::make_tuple(index);
    size_t named = 0, ellipses = 0;
    for (const nb::handle item : items) {
        ellipses += item.ptr() == Py_Ellipsis ? 1 : 0;
        if (item.ptr() == Py_Ellipsis || item.is_none()) continue;
        if (!PySlice_Check(item.ptr()) && !is_integer(item.ptr()))
            refuse(PyExc_TypeError, index, whole,
                   "may only have ints, slices, ... and None; for a mask use where, and for more .numpy()");
        named++;
    }
    const size_t axes = whole.axes();
    if (named > axes || ellipses > 1) refuse(PyExc_IndexError, index, whole, "has too many axes");

    Selection result{{whole.kind, whole.itemsize, {}, {}, whole.valid}, {}};
    size_t axis = 0, kept = 0;
    auto keep = [&](char letter, int64_t count) {
        if (kept == MAX_AXES) refuse(PyExc_IndexError, index, whole, "adds too many axes");
        result.form.layout[kept] = letter;
        result.form.shape[kept] = count;
        return static_cast<int>(kept++);
    };
    auto take = [&](int64_t start, int64_t step, int64_t count, bool drop) {
        const char letter = whole.layout[axis];
        const Pick pick{start, count > 1 ? step : 1, count, drop ? -1 : keep(letter, count)};
        if (letter == 'w') select_region(result.form.valid, 0, 2, pick);
        if (letter == 'h') select_region(result.form.valid, 1, 3, pick);
        if (letter == 'd') select_region(result.form.valid, 4, 5, pick);
        result.picks[axis++] = pick;
    };
    for (const nb::handle item : items) {
        if (item.is_none()) {
            keep('?', 1);
        } else if (item.ptr() == Py_Ellipsis) {
            for (size_t i = named; i < axes; i++) take(0, 1, whole.shape[axis], false);
        } else if (PySlice_Check(item.ptr())) {
            const auto [start, stop, step, count] =
                nb::borrow<nb::slice>(item).compute(static_cast<size_t>(whole.shape[axis]));
            if (count == 0 && whole.shape[axis] > 0)
                refuse(PyExc_ValueError, index, whole, "leaves nothing, but a view needs at least one pixel");
            take(start, step, static_cast<int64_t>(count), false);
        } else {
            const Py_ssize_t at = PyNumber_AsSsize_t(item.ptr(), nullptr), size = whole.shape[axis];
            if (PyErr_Occurred()) throw nb::python_error();
            if (at < -size || at >= size) refuse(PyExc_IndexError, index, whole, "is out of range");
            take(at < 0 ? at + size : at, 1, 1, true);
        }
    }
    while (axis < axes) take(0, 1, whole.shape[axis], false);
    if (whole.layout[0] == 'x') result.form.valid = {0, 0, 1, 1};
    name_new_axes(result.form);
    return result;
}

nb::object indexed(const Tensor& parent, nb::handle index) {
    const View& whole = parent.view;
    const auto [form, picks] = select(whole.form, index);
    View view{whole.block, form, whole.offset};
    bool ends_row = true;
    for (size_t axis = 0, axes = whole.form.axes(); axis < axes; axis++) {
        const auto& [start, step, count, kept] = picks[axis];
        view.offset += start * whole.strides[axis];
        if (kept >= 0) view.strides[static_cast<size_t>(kept)] = step * whole.strides[axis];
        if (whole.form.in_row(axis)) ends_row &= start + (count - 1) * step == whole.form.shape[axis] - 1;
    }
    const Rows rows = view.rows();
    view.owns_padding =
        rows.regular && ((view.offset + rows.row_bytes()) % CHUNK == 0 || (whole.owns_padding && ends_row));
    return new_tensor(std::move(view), parent);
}

nb::tuple selection(const nb::bytes& packed, nb::handle index) {
    const Form whole = form_from(packed);
    const auto [form, picks] = select(whole, index);
    nb::list all;
    for (size_t axis = 0; axis < whole.axes(); axis++)
        all.append(std::tuple(picks[axis].start, picks[axis].step, picks[axis].axis));
    return nb::make_tuple(nb::bytes(&form, sizeof form), all);
}

}  // namespace

void bind_indexing(nb::module_& module) {
    const nb::arg one;
    module.def("indexed", indexed, one, nb::arg().none()).def("selection", selection, one, nb::arg().none());
}

}  // namespace vkvision
