#version 450
// Turns an image and its border into bit planes for rank.comp. Each pixel of the result stands for 32 of the input,
// and has for each channel a word for each bit of their keys.
// Options: DATA_TYPE_* FILL_IMAGE_BORDERS_* CHANNELS=1 VOLUME
#extension GL_GOOGLE_include_directive : require
#include "order.glsl"
#include "read.glsl"

layout(binding = 1) writeonly restrict buffer Planes { uvec4 planes[]; };
layout(binding = 4) uniform Params {
    ivec3 before;  // how much of the border comes first, along x, y and z
    int source_depth, depth;
} p;

void main() {
    ivec2 run = grid_position(), at = pixel_and_channel(run.x);
    if (at.x >= geometry.images[1].width || run.y >= geometry.images[1].height) return;
    int y = border_index(run.y - p.before.y, source_pixels().y);
#ifdef VOLUME
    choose_slice(plane_index() / p.depth, int(plane_index() % p.depth) - p.before.z, p.source_depth);
#endif

    uvec4 words[SRC_BITS / 4];
    [[unroll]] for (int n = 0; n < SRC_BITS / 4; n++) words[n] = uvec4(0);
    [[dont_unroll]] for (int i = 0; i < 32; i++) {
        int x = border_index(32 * at.x + i - p.before.x, source_pixels().x);
        uint key = key_of(in_slice(uvec4(read_mapped(ivec2(x, y), at.y))).x, 0);
        [[unroll]] for (int n = 0; n < SRC_BITS / 4; n++) words[n] |= (uvec4(key) >> 4 * n + uvec4(0, 1, 2, 3) & 1u) << i;
    }
    uint first = row_start(geometry.images[1], run.y) + run.x * (SRC_BITS / 4);
    [[unroll]] for (int n = 0; n < SRC_BITS / 4; n++) planes[first + n] = words[n];
}
