#version 450
// Central differences, along x with GRAD_X and along y with GRAD_Y; with neither, along both.
// The result's type holds every one, but for S32, whose differences saturate.
// Options: DATA_TYPE_* FILL_IMAGE_BORDERS_* CHANNELS=1 GRAD_X GRAD_Y UPRIGHT
#extension GL_GOOGLE_include_directive : require

#if defined(GRAD_X) == defined(GRAD_Y)
#define OUTPUTS 2
#endif
#if defined(DATA_TYPE_U16) || defined(DATA_TYPE_S16) || defined(DATA_TYPE_S32)
#define RESULT_TYPE_S32
#elif !defined(DATA_TYPE_FP16) && !defined(DATA_TYPE_FP32)
#define RESULT_TYPE_S16
#endif
#include "read.glsl"
#include "store.glsl"

const ivec2 X = ivec2(CHANNELS, 0), Y = ivec2(0, 1);

#ifdef DATA_TYPE_S32
uint minus(int a, int b) { return a < b ? -min(uint(b) - uint(a), 0x80000000u) : min(uint(a) - uint(b), 0x7FFFFFFFu); }
#else
uint minus(Number a, Number b) { return result_bits(a - b); }
#endif

Unpacked difference(uvec4 after, uvec4 before) {
    Unpacked result;
    [[unroll]] for (int i = 0; i < RUN; i++) result[i] = minus(run_value(after, i), run_value(before, i));
    return result;
}

void main() {
    ivec2 run = grid_position(), at = run * ivec2(RUN, 1);
    if (!inside_result(run)) return;

    uvec4 left, right, above, below;  // the compiler drops those that are not used
    if (inside_source(at - X - Y, at + ivec2(RUN, 1) + X + Y)) {
        left = load_span(at - X, RUN), right = load_span(at + X, RUN);
        above = load_run(run - Y), below = load_run(run + Y);
    } else {
        left = read_run(at - X), right = read_run(at + X);
        above = read_run(at - Y), below = read_run(at + Y);
    }
#if defined(GRAD_X) || !defined(GRAD_Y)
    store(run, difference(right, left), difference(below, above));
#else
    store(run, difference(below, above));
#endif
}
