// The fraction that a float stands for.
#pragma once

#include <cstdint>

namespace vkvision {

// Returns the denominator of the fraction that is nearest to a number, among those whose own is at most `most`.
// The number must not be such a fraction itself.
int64_t nearest_denominator(double number, double most);

}  // namespace vkvision
