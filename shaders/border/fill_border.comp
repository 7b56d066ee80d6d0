#version 450
// Writes a rectangle of the output from a region of the input and the border around that region.
// Elements are copied as bits, so only the width of DATA_TYPE matters.
//
// For fill_border the output is the input, and the grid skips the middle of the rectangle. A chunk that
// holds both ring and region is rewritten while others read it, but its region bits stay as they were.
#extension GL_GOOGLE_include_directive : require

layout(binding = 4) uniform Params {
    ivec4 region;                 // of the input, in pixels: x, y, w, h
    ivec2 origin;                 // where the region starts in the output, in elements and rows
    ivec2 first, end;             // the rectangle, in bytes and rows
    ivec2 gap_start, gap_length;  // the part that the grid skips, in chunks and rows
} p;

#define SOURCE_REGION p.region
#define PARTIAL_STORES
#include "read.glsl"
#include "store.glsl"

int skip_gap(int position, int axis) { return position + (position < p.gap_start[axis] ? 0 : p.gap_length[axis]); }

void main() {
    int x = skip_gap(p.first.x / 16 + grid_position().x, 0), y = p.first.y + grid_position().y;
    if (16 * x >= p.end.x) return;

    ivec2 from = ivec2(x * RUN, y) - p.origin;
    bool whole = y + ROWS <= min(p.end.y, p.gap_start.y);
    if (whole && inside_source(from, from + ivec2(RUN, ROWS))) {
        uvec4 runs[ROWS];
        [[unroll]] for (int r = 0; r < ROWS; r++) runs[r] = load_span(from + ivec2(0, r), RUN);
        [[unroll]] for (int r = 0; r < ROWS; r++) store_bytes(ivec2(x, y + r), runs[r], p.first.x, p.end.x);
        return;
    }
    [[dont_unroll]] for (int r = 0; r < ROWS; r++) {
        int row = skip_gap(y + r, 1);
        if (row < p.end.y) store_bytes(ivec2(x, row), read_run(ivec2(from.x, row - p.origin.y)), p.first.x, p.end.x);
    }
}
