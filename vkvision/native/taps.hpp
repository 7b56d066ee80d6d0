// The arithmetic behind a filter's taps, which numpy and decimal take too long for when a value changes on each call.
#pragma once

#include <cstdint>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

namespace vkvision {

// Returns exp(-x² / 2σ²) for x from -radius to radius, correctly rounded. Where an estimate is too near a tie
// to tell, or is subnormal, there is -1.
std::vector<double> bell(double sigma, int radius);

// Returns integer taps and a shift, by the rule of docs/conventions.md, for pixels up to `peak` in size; or nothing
// if the weights are too large or too fine.
std::optional<std::pair<std::vector<int64_t>, int>> fixed_point(const std::vector<double>& weights, double peak);

// The same for (column × row) / divisor: the taps of each, and the shifts after the row pass and after the last.
std::optional<std::tuple<std::vector<int64_t>, std::vector<int64_t>, int, int>> fixed_separable(
    std::vector<double> column, std::vector<double> row, double divisor, double peak);

}  // namespace vkvision
