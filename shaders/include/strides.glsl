// Where the elements of a view with any strides are, in the one long row that it is bound as.
#ifndef STRIDES_GLSL
#define STRIDES_GLSL
#include "types.glsl"

// In elements. Strides below zero wrap around.
layout(binding = 4) uniform Params {
    uint first, per_column, per_channel, line_elements, row_elements, axes;
    uvec4 outer[7];  // the size and the stride of each axis along which lines lie, from the inside out
} p;

uint line_start(uint line) {
    uint start = p.first;
    for (uint axis = 0; axis < p.axes + OPAQUE_ZERO; axis++) {
        start += line % p.outer[axis].x * p.outer[axis].y;
        line /= p.outer[axis].x;
    }
    return start;
}

uint index_in_line(uint element) { return element / CHANNELS * p.per_column + element % CHANNELS * p.per_channel; }

#endif
