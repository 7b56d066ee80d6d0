// From a call's arguments to its Program, and from there to its result.
#pragma once

#include "gil.hpp"

namespace vkvision {

void bind_calls(nb::module_& module);

}  // namespace vkvision
