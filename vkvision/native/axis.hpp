// The taps along one axis of a resize. They are worked out here because a new crop needs thousands of them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace vkvision {

// For each position of the result: where its taps start, and their weights, which add up to `total`.
class Axis {
public:
    // `entries` are all the starts, which never decrease, then all the first weights, and so on.
    Axis(std::vector<int32_t> entries, size_t length, int64_t total);

    static Axis nearest(int64_t size, int64_t result);
    static Axis area(int64_t size, int64_t result);
    // With `antialias` the kernel is Pillow's, and is stretched. With `small_sums`, few taps have 11 bits and not 22.
    static Axis interpolated(int64_t size, int64_t result, bool cubic, bool antialias, bool small_sums);

    // Writes a table of shaders/geometry/resample.comp, with a row for each position or else a column.
    // Its weights are multiplied by `factor`; or if that is 0, they are float32 shares of the total.
    void write_table(int32_t* table, bool rows, int32_t factor) const;

    std::vector<int32_t> entries;
    size_t length, taps;
    int64_t total;
    int64_t gain = 0;  // the largest absolute sum of weights
};

constexpr size_t FEW_TAPS = 5;  // that a resize takes along both axes at once

}  // namespace vkvision
