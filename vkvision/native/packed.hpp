// The dispatch of a user's shader, whose bindings are densely packed whatever their views' rows are.
#pragma once

#include "stream.hpp"

namespace vkvision {

// It replaces the launch's bindings. After its push constants, its values may have a word to fill each output with.
// If it `keeps` its outputs' contents, the shader finds those.
void dispatch_packed(Stream& stream, Launch& launch, const std::vector<const View*>& views, bool keeps, bool paced);

}  // namespace vkvision
