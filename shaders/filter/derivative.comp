#version 450
// Central differences, along x with GRAD_X and along y with GRAD_Y. The result's type holds every one.
#extension GL_GOOGLE_include_directive : require

#if defined(GRAD_X) && defined(GRAD_Y)
#define OUTPUTS 2
#elif !defined(GRAD_X) && !defined(GRAD_Y)
#error define GRAD_X, GRAD_Y or both
#endif
#if defined(DATA_TYPE_U16) || defined(DATA_TYPE_S16)
#define RESULT_TYPE_S32
#elif !defined(DATA_TYPE_FP16) && !defined(DATA_TYPE_FP32)
#define RESULT_TYPE_S16
#endif
#include "read.glsl"
#include "store.glsl"

const ivec2 X = ivec2(CHANNELS, 0), Y = ivec2(0, 1);

uvec4 difference(uvec4 after, uvec4 before) {
    uvec4 result = uvec4(0);
    [[unroll]] for (int i = 0; i < RUN; i++) set_result(result, i, result_bits(run_value(after, i) - run_value(before, i)));
    return result;
}

void main() {
    ivec2 run = grid_position(), at = run * ivec2(RUN, 1);
    if (!inside_result(run)) return;

    if (inside_source(at - X - Y, at + ivec2(RUN, ROWS) + X + Y)) {
        uvec4 gx[ROWS], gy[ROWS];
        [[unroll]] for (int r = 0; r < ROWS; r++) {
#ifdef GRAD_X
            gx[r] = difference(load_span(at + r * Y + X, RUN), load_span(at + r * Y - X, RUN));
#endif
#ifdef GRAD_Y
            gy[r] = difference(load_aligned(at + (r + 1) * Y), load_aligned(at + (r - 1) * Y));
#endif
        }
        [[unroll]] for (int r = 0; r < ROWS; r++) {
#ifdef GRAD_X
            store(0, run + r * Y, gx[r]);
#endif
#ifdef GRAD_Y
            store(OUTPUTS - 1, run + r * Y, gy[r]);
#endif
        }
        return;
    }
    [[dont_unroll]] for (int r = 0; r < ROWS; r++, run += Y, at += Y) {
#ifdef GRAD_X
        store(0, run, difference(read_run(at + X), read_run(at - X)));
#endif
#ifdef GRAD_Y
        store(OUTPUTS - 1, run, difference(read_run(at + Y), read_run(at - Y)));
#endif
    }
}
