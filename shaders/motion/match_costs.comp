#version 450
// Starts a band's volume from the census of the left image and of the right. An invocation writes one chunk of each of STEPS pixels.
// Options: LANES=16
#extension GL_GOOGLE_include_directive : require
#define INPUTS 2
#include "cost_volume.glsl"
#include "inputs.glsl"

layout(binding = 2) writeonly restrict buffer Volume { uvec4 volume[]; };
layout(binding = 4) uniform Params { int top; } p;

const int STEPS = 8;

void main() {
    ivec2 run = grid_position();
    int lane = int(uint(run.x) % LANES), first = int(uint(run.x) / LANES) * STEPS, width = geometry.images[2].width;
    if (first >= width || run.y >= geometry.images[2].height) return;
    uint right[STEPS + 7];
    [[unroll]] for (int n = 0; n < STEPS + 7; n++)
        right[n] = input_element(1, S32, ivec2(clamp(first - 8 * lane - 7 + n, 0, width - 1), p.top + run.y), plane_index());
    [[unroll]] for (int n = 0; n < STEPS; n++) {
        uint left = input_element(0, S32, ivec2(min(first + n, width - 1), p.top + run.y), plane_index());
        uvec4 chunk = uvec4(0);
        [[unroll]] for (int i = 0; i < 8; i++) chunk[i / 2] |= bitCount(left ^ right[n + 7 - i]) << SUM_BITS + 16 * (i & 1);
        if (first + n < width) volume[row_start(geometry.images[2], run.y) + (first + n) * LANES + lane] = chunk;
    }
}
