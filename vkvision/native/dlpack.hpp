// DLPack capsules, in the unversioned form that every library takes.
#pragma once

#include <nanobind/nanobind.h>

namespace vkvision {

void bind_dlpack(nanobind::module_& module);

}  // namespace vkvision
