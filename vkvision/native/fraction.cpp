#include "fraction.hpp"

#include <cmath>
#include <utility>

namespace vkvision {

// It is the last convergent of the continued fraction, or the last fraction on the way to the next.
// The remainders of floats are exact.
int64_t nearest_denominator(double number, double most) {
    double before = 0, last = 1, above = 1, below = std::fmod(std::abs(number), 1);
    while (above < below * 2 * most) {
        const double rest = std::fmod(above, below), following = before + std::round((above - rest) / below) * last;
        if (following > most) break;
        before = std::exchange(last, following);
        above = std::exchange(below, rest);
    }
    const double between = most - std::fmod(most - before, last);
    return static_cast<int64_t>(2 * below * between <= 1 ? last : between);
}

}  // namespace vkvision
