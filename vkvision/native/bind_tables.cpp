#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "axis.hpp"
#include "bindings.hpp"
#include "fraction.hpp"
#include "taps.hpp"

namespace vkvision {
namespace {

using Entries = nb::ndarray<const int32_t, nb::ndim<2>, nb::c_contig, nb::device::cpu>;

void make_axis(Axis* place, const Entries& entries, int64_t total) {
    new (place) Axis({entries.data(), entries.data() + entries.size()}, entries.shape(1), total);
}

nb::bytes table_of(const Axis& axis, bool rows, int32_t factor) {
    nb::bytes table(nullptr, axis.entries.size() * sizeof(int32_t));  // which is ours to fill
    axis.write_table(reinterpret_cast<int32_t*>(PyBytes_AsString(table.ptr())), rows, factor);
    return table;
}

}  // namespace

void bind_tables(nb::module_& module) {
    module.def("bell", bell).def("fixed_point", fixed_point).def("fixed_separable", fixed_separable);
    module.def("nearest_denominator", nearest_denominator);
    module.attr("FEW_TAPS") = FEW_TAPS;
    nb::class_<Axis>(module, "Axis")
        .def("__init__", make_axis)
        .def_static("nearest", &Axis::nearest)
        .def_static("area", &Axis::area)
        .def_static("interpolated", &Axis::interpolated)
        .def("first",
             [](const Axis& axis, size_t position) { return axis.entries.at(std::min(position, axis.length - 1)); })
        .def("table", table_of)
        .def_ro("length", &Axis::length)
        .def_ro("taps", &Axis::taps)
        .def_ro("total", &Axis::total)
        .def_ro("gain", &Axis::gain);
}

}  // namespace vkvision
