// The one step of finding corners that runs on the host: each choice depends on all before it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace vkvision {

// Returns the indices of the first `most` points (x, y) that are no nearer than `distance` to one kept before.
std::vector<uint32_t> thinned(const int32_t* points, size_t count, double distance, size_t most);

}  // namespace vkvision
