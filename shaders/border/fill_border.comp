#version 450
// Writes a rectangle of the output from a region of the input and the border around that region.
// Elements are copied as bits, so only the width of DATA_TYPE matters.
//
// For fill_border the output is the input, and the grid skips the middle of the rectangle. A chunk that
// holds both ring and region is rewritten while others read it, but its region bits stay as they were.
// Options: DATA_TYPE_* FILL_IMAGE_BORDERS_* CHANNELS=1 VOLUME
#extension GL_GOOGLE_include_directive : require

layout(binding = 4) uniform Params {
    ivec4 region;                 // of the input, in pixels: x, y, w, h
    ivec2 origin;                 // where the region starts in the output, in elements and rows
    ivec2 first, end;             // the rectangle, in bytes and rows
    ivec2 gap_start, gap_length;  // the part that the grid skips, in chunks and rows
    int source_depth, depth, front;  // with VOLUME; the last is the slice at which the input starts
} p;

#define SOURCE_REGION p.region
#define SOURCE_ACCESS readonly
#define PARTIAL_STORES
#include "read.glsl"
#include "store.glsl"

void main() {
    ivec2 at = p.first / ivec2(16, 1) + grid_position();
    at += p.gap_length * ivec2(greaterThanEqual(at, p.gap_start));
    if (16 * at.x >= p.end.x || at.y >= p.end.y || !inside_result(at)) return;
#ifdef VOLUME
    choose_slice(plane_index() / p.depth, int(plane_index() % p.depth) - p.front, p.source_depth);
#endif
    store_bytes(at, in_slice(read_run(at * ivec2(RUN, 1) - p.origin)), p.first.x, p.end.x);
}
