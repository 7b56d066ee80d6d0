// Copies between views, by shaders/runtime.
#pragma once

#include "stream.hpp"

namespace vkvision {

// Copies between views of one size, changing no byte outside the target. They must not overlap.
void copy_view(Stream& stream, const View& source, const View& target);

// Returns a dense copy, or throws OutOfMemory if that would have more than `most_bytes`.
View duplicate(Stream& stream, const View& source, size_t most_bytes);

}  // namespace vkvision
