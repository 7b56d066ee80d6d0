// Floats see only +, -, × and ÷, in a fixed order, so that every machine gets the same weights. The loops run over
// positions, which do not depend on one another, so that compilers can vectorise them.
#include "axis.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <stdexcept>

namespace vkvision {
namespace {

int32_t floor_of(double value) {
    const auto truncated = static_cast<double>(static_cast<int32_t>(value));
    return static_cast<int32_t>(truncated - (truncated > value ? 1.0 : 0.0));
}

// Drops the taps that never have a weight, and the weights' common factor.
Axis trimmed(std::vector<int32_t> entries, size_t length, int32_t total) {
    const auto step = static_cast<std::ptrdiff_t>(length);
    auto unused = [step](auto tap) { return std::all_of(tap, tap + step, [](int32_t weight) { return weight == 0; }); };
    while (unused(entries.end() - step)) entries.resize(entries.size() - length);
    int32_t skipped = 0;
    while (unused(entries.begin() + (1 + skipped) * step)) skipped++;
    entries.erase(entries.begin() + step, entries.begin() + (1 + skipped) * step);
    for (size_t i = 0; i < length; i++) entries[i] += skipped;

    int32_t common = total;
    for (size_t i = length; i < entries.size() && common > 1; i++)
        if (entries[i] % common != 0) common = std::gcd(common, entries[i]);
    for (size_t i = length; i < entries.size() && common > 1; i++) entries[i] /= common;
    return {std::move(entries), length, total / common};
}

void apply_linear(std::vector<double>& distances) {
    for (double& d : distances) d = d < 1 ? 1 - d : 0;
}

void apply_cubic(std::vector<double>& distances, double a) {
    for (double& d : distances) {
        const double inner = ((a + 2) * d - (a + 3)) * d * d + 1, outer = a * (d - 1) * (d - 2) * (d - 2);
        d = d < 1 ? inner : d < 2 ? outer : 0;
    }
}

}  // namespace

Axis::Axis(std::vector<int32_t> given, size_t length, int64_t total)
    : entries(std::move(given)), length(length), taps(length == 0 ? 0 : entries.size() / length - 1), total(total) {
    if (length == 0 || entries.size() < 2 * length) throw std::invalid_argument("an axis needs a position and a tap");
    std::vector<int32_t> gains(length);
    for (size_t tap = 1; tap <= taps; tap++)
        for (size_t i = 0; i < length; i++) gains[i] += std::abs(entries[tap * length + i]);
    gain = *std::max_element(gains.begin(), gains.end());
}

Axis Axis::nearest(int64_t size, int64_t result) {
    const auto length = static_cast<size_t>(result);
    std::vector<int32_t> entries(2 * length, 1);
    for (int64_t i = 0; i < result; i++) entries[i] = static_cast<int32_t>((2 * i + 1) * size / (2 * result));
    return {std::move(entries), length, 1};
}

Axis Axis::area(int64_t size, int64_t result) {
    const int64_t common = std::gcd(size, result);
    const int64_t wide = size / common, narrow = result / common;  // in units in which both pixels' widths are whole
    if (narrow < 1) throw std::invalid_argument("an axis needs a position");
    const int64_t taps = (wide + narrow - 1) / narrow + 1;
    std::vector<int32_t> entries((1 + taps) * result);
    for (int64_t i = 0; i < result; i++) {
        const int64_t start = i * wide, first = start / narrow;
        entries[i] = static_cast<int32_t>(first);
        for (int64_t tap = 0; tap < taps; tap++) {
            const int64_t left = (first + tap) * narrow;
            const int64_t shared = std::min(start + wide, left + narrow) - std::max(start, left);
            entries[(1 + tap) * result + i] = static_cast<int32_t>(std::max<int64_t>(shared, 0));
        }
    }
    return trimmed(std::move(entries), static_cast<size_t>(result), static_cast<int32_t>(wide));
}

Axis Axis::interpolated(int64_t size, int64_t result, bool cubic, bool antialias, bool small_sums) {
    const auto pixels = static_cast<double>(size), positions = static_cast<double>(result);
    const double stretch = antialias ? std::max(pixels / positions, 1.0) : 1, radius = (cubic ? 2 : 1) * stretch;
    const auto length = static_cast<size_t>(result), taps = static_cast<size_t>(std::ceil(2 * radius));
    const int32_t total = 1 << (small_sums && taps <= FEW_TAPS ? 11 : 22);

    std::vector<int32_t> entries((1 + taps) * length);
    std::vector<double> centres(length), shares(length), sums((1 + taps) * length);
    for (int32_t i = 0; i < static_cast<int32_t>(result); i++) {
        centres[i] = ((2 * i + 1) * pixels - positions) / (2 * positions);
        entries[i] = floor_of(centres[i] - radius) + 1;
    }
    const double least = antialias ? 0 : -HUGE_VAL, end = antialias ? pixels : HUGE_VAL;  // of the pixels that count
    for (size_t tap = 0; tap < taps; tap++) {
        const auto offset = static_cast<double>(tap);
        for (size_t i = 0; i < length; i++) {
            const double at = entries[i] + offset, distance = std::abs(at - centres[i]) / stretch;
            shares[i] = at < least ? 2 : at < end ? distance : 2;
        }
        cubic ? apply_cubic(shares, antialias ? -0.5 : -0.75) : apply_linear(shares);
        for (size_t i = 0; i < length; i++) sums[(tap + 1) * length + i] = sums[tap * length + i] + shares[i];
    }

    // Rounding the running sum keeps the total, and keeps errors from adding up.
    for (size_t tap = 1; tap <= taps; tap++)
        for (size_t i = 0; i < length; i++)
            entries[tap * length + i] = floor_of(sums[tap * length + i] / sums[taps * length + i] * total + 0.5);
    for (size_t tap = taps; tap > 1; tap--)
        for (size_t i = 0; i < length; i++) entries[tap * length + i] -= entries[(tap - 1) * length + i];
    return trimmed(std::move(entries), length, total);
}

void Axis::write_table(int32_t* table, bool rows, int32_t factor) const {
    const size_t count = length, per_position = rows ? taps + 1 : 1, per_entry = rows ? 1 : length;
    for (size_t entry = 0; entry <= taps; entry++) {
        const int32_t* from = &entries[entry * count];
        int32_t* to = table + entry * per_entry;
        if (const int32_t times = entry == 0 ? 1 : factor; times != 0) {
            for (size_t i = 0; i < count; i++) to[i * per_position] = from[i] * times;
            continue;
        }
        for (size_t i = 0; i < count; i++) {
            const auto share = static_cast<float>(from[i] / static_cast<double>(total));
            std::memcpy(&to[i * per_position], &share, sizeof share);
        }
    }
}

}  // namespace vkvision
