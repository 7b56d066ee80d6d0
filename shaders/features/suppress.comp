#version 450
// Keeps the local maxima of 3×3 pixels, and makes the others 0. A NaN is not one, nor is any pixel beside it.
// Options: DATA_TYPE_* FILL_IMAGE_BORDERS_*
#extension GL_GOOGLE_include_directive : require
#include "peaks.glsl"
#include "read.glsl"
#include "store.glsl"

Unpacked kept;

void compare(uvec4 own, uvec4 other, ivec2 offset) {
    [[unroll]] for (int i = 0; i < RUN; i++) {
        int ours = rank_of(element_bits(own[i / SRC_PER_WORD], i), SRC_TYPE);
        int theirs = rank_of(element_bits(other[i / SRC_PER_WORD], i), SRC_TYPE);
        if (!stands(ours, theirs, offset) || is_nan(theirs, SRC_TYPE)) kept[i] = 0;
    }
}

void main() {
    const ivec2 PIXEL = ivec2(CHANNELS, 1);
    ivec2 run = grid_position(), at = run * ivec2(RUN, 1);
    if (!inside_result(run)) return;
    uvec4 own = load_run(run);
    [[unroll]] for (int i = 0; i < RUN; i++) kept[i] = element_bits(own[i / SRC_PER_WORD], i);

    if (inside_source(at - PIXEL, at + ivec2(RUN, 1) + PIXEL)) {
        [[unroll]] for (uint n = 0; n < 9; n++) {
            ivec2 offset = ivec2(n % 3, n / 3) - 1;
            compare(own, offset.x == 0 ? load_run(run + offset) : load_span(at + offset * PIXEL, RUN), offset);
        }
    } else {
        [[dont_unroll]] for (uint n = 0; n < 9; n++) {
            ivec2 offset = ivec2(n % 3, n / 3) - 1;
            compare(own, read_run(at + offset * PIXEL), offset);
        }
    }
    store(run, kept);
}
