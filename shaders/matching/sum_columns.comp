#version 450
// For each element of an image of levels, the record of levels.glsl for so many rows from there down.
// Options: CHANNELS=1 ROWS=32
#extension GL_GOOGLE_include_directive : require
#include "levels.glsl"

layout(binding = 1) writeonly restrict buffer Records { uvec4 records[]; };
layout(binding = 4) uniform Params { int height; } p;

uvec4 record_at(int x, int y) { return record_of(uintBitsToFloat(input_element(0, FP32, ivec2(x, y), plane_index()))); }

void main() {
    ivec2 at = grid_position();
    int end = min(at.y + ROWS, geometry.images[1].height);
    if (at.x >= geometry.images[1].width * CHANNELS || at.y >= end) return;
    uvec4 sums = uvec4(0);
    for (int y = at.y; y < at.y + p.height - 1; y++) sums = plus(sums, record_at(at.x, y));
    for (int y = at.y; y < end; y++) {
        uvec4 window = plus(sums, record_at(at.x, y + p.height - 1));
        records[row_start(geometry.images[1], y) + at.x] = window;
        sums = minus(window, record_at(at.x, y));
    }
}
