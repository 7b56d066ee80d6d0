// numpy's basic indexing, for Tensors and for the images of a trace.
#pragma once

#include <nanobind/nanobind.h>

namespace vkvision {

void bind_indexing(nanobind::module_& module);

}  // namespace vkvision
