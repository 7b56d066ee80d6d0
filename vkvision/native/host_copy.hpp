// Copies between arrays and mapped memory. One thread reaches a fraction of the bus's speed, so several share.
#pragma once

#include <cstddef>

namespace vkvision {

struct RowCopy {
    char* to;
    std::ptrdiff_t to_pitch;
    const char* from;
    std::ptrdiff_t from_pitch;
    size_t rows, row_bytes;
};

void copy_rows(const RowCopy& copy);

}  // namespace vkvision
