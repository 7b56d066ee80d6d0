#version 450
// The first of the greatest channels of each pixel, as an int32. They lie side by side, or in PLANES planes.
// Options: DATA_TYPE_* CHANNELS=3 PLANES=1
#extension GL_GOOGLE_include_directive : require
#define RESULT_TYPE_S32
#define RESULT_CHANNELS 1
#define RUN 4
#include "inputs.glsl"
#include "store.glsl"

Unpacked channel_of(ivec2 at, uint channel) {
#if CHANNELS == 1
    return input_span(0, SRC_TYPE, RUN, 1, 1, at.x, uvec3(plane_index() * PLANES + channel, at.y, 0), true, 0);
#else
    Unpacked run;
    [[unroll]] for (int i = 0; i < RUN; i++) {
        int x = min(at.x * RUN + i, result_elements().x - 1);
        run[i] = input_element(0, SRC_TYPE, ivec2(x * CHANNELS + channel, at.y), plane_index());
    }
    return run;
#endif
}

void main() {
    ivec2 at = grid_position();
    if (!inside_result(at)) return;
    Unpacked firsts;
    int greatest[RUN];
    [[unroll]] for (int i = 0; i < RUN; i++) firsts[i] = 0, greatest[i] = -0x7FFFFFFF - 1;
    for (uint channel = 0; channel < CHANNELS * PLANES; channel++) {
        Unpacked run = channel_of(at, channel);
        [[unroll]] for (int i = 0; i < RUN; i++) {
            int ranked = rank_of(run[i], SRC_TYPE);
            ranked = is_nan(ranked, SRC_TYPE) ? 0x7FFFFFFF : ranked;
            if (ranked > greatest[i]) firsts[i] = channel, greatest[i] = ranked;
        }
    }
    store(at, firsts);
}
