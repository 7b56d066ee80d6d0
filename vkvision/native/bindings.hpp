// What Python sees of devices and streams. _native.pyi documents it.
#pragma once

#include "gil.hpp"

namespace vkvision {

void bind_device(nb::module_& module);
void bind_stream(nb::module_& module);
void bind_tables(nb::module_& module);

}  // namespace vkvision
