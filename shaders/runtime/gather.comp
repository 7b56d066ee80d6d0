#version 450
// Copies elements that lie in one long row with any strides. Only the width of DATA_TYPE matters.
// Each row of the result is a line of the source; with PACKED, its one row has all the lines.
// Options: DATA_TYPE_* CHANNELS=1 PACKED
#extension GL_GOOGLE_include_directive : require
#include "inputs.glsl"
#include "store.glsl"
#include "strides.glsl"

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
        uint index = start + index_in_line(min(element++, p.line_elements - 1));
        pack_element(chunk, SRC_BITS, RUN, i, input_element(0, SRC_BITS, ivec2(index, 0), 0));
#ifdef PACKED
        if (element == p.line_elements) start = line_start(++line), element = 0;  // past the last line comes the first
#endif
    }
    store_unit(0, 4, row_start(geometry.images[1], run.y), run.x, chunk);
}
