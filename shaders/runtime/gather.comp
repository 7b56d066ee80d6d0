#version 450
// Copies elements that lie in one long row with any strides. Only the width of DATA_TYPE matters.
// Each row of the result is a line of the source; with PACKED, its one row has all the lines.
// Options: DATA_TYPE_* CHANNELS=1 PACKED
#extension GL_GOOGLE_include_directive : require
#include "inputs.glsl"
#include "store.glsl"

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

void main() {
    ivec2 run = grid_position();
    uint element = run.x * RUN;
    if (element >= p.row_elements || run.y >= result_elements().y) return;
#ifdef PACKED
    uint line = element / p.line_elements;
    element %= p.line_elements;
#else
    uint line = plane_index() * result_elements().y + run.y;
#endif
    uint start = line_start(line);
    uvec4 chunk = uvec4(0);
    [[unroll]] for (uint i = 0; i < RUN; i++) {
        uint taken = min(element++, p.line_elements - 1);
        uint index = start + taken / CHANNELS * p.per_column + taken % CHANNELS * p.per_channel;
        pack_element(chunk, SRC_BITS, RUN, i, input_element(0, SRC_BITS, ivec2(index, 0), 0));
#ifdef PACKED
        if (element == p.line_elements) start = line_start(++line), element = 0;  // past the last line comes the first
#endif
    }
    store_unit(0, 4, row_start(geometry.images[1], run.y), run.x, chunk);
}
