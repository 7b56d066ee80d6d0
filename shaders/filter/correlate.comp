#version 450
// Correlation with a window of any size, straight from memory: the portable path.
//
// WIDE_SUMS: taps and sums take two words. Between the passes of a separable kernel such sums are kept
// whole, as an S32 image with two channels for each one: SPLIT_RESULT writes that, SPLIT_SOURCE reads it.
// Options: DATA_TYPE_* FILL_IMAGE_BORDERS_* CHANNELS=1 RESULT_TYPE_* WIDE_SUMS SPLIT_RESULT|SPLIT_SOURCE
#extension GL_GOOGLE_include_directive : require

#if defined(SPLIT_RESULT)
#define RESULT_CHANNELS (2 * CHANNELS)
#elif defined(SPLIT_SOURCE)
#define RESULT_CHANNELS (CHANNELS / 2)
#endif
#include "read.glsl"
#include "rounding.glsl"
#include "store.glsl"

layout(binding = 4) uniform Params { Rounding rounding; ivec2 size, anchor; } p;
layout(binding = 6) uniform Taps { uvec4 taps[1024]; };  // row by row

#if FLOAT_MATH
#define Sum float
Sum tap_at(int i) { return uintBitsToFloat(taps[i >> 2][i & 3]); }
// Precise, and in the order of correlate_tiled.comp, so that the two give the same bits.
Sum accumulate(Sum sum, Sum tap, Sum value) { precise Sum next = fma(tap, value, sum); return next; }
#elif defined(WIDE_SUMS)
#define Sum Wide
layout(binding = 7) uniform HighTaps { uvec4 high_taps[1024]; };
Sum tap_at(int i) { return Wide(taps[i >> 2][i & 3], high_taps[i >> 2][i & 3]); }
Sum accumulate(Sum sum, Sum tap, Sum value) { return wide_add(sum, wide_multiply(tap, value)); }
Sum accumulate(Sum sum, Sum tap, int value) { return accumulate(sum, tap, wide(value)); }
#else
#define Sum int
Sum tap_at(int i) { return int(taps[i >> 2][i & 3]); }
Sum accumulate(Sum sum, Sum tap, Sum value) { return sum + tap * value; }
#endif

void main() {
    ivec2 run = grid_position();
#ifdef SPLIT_RESULT
    if (!inside_result(run * ivec2(2, 1))) return;
#else
    if (!inside_result(run)) return;
#endif

    Sum sums[RUN];
    [[unroll]] for (int i = 0; i < RUN; i++) sums[i] = Sum(0);

    ivec2 offset = -p.anchor;
    for (int t = 0; t < p.size.x * p.size.y + int(OPAQUE_ZERO); t++) {
        Sum tap = tap_at(t);
#ifdef SPLIT_SOURCE
        [[unroll]] for (int i = 0; i < RUN; i += 2) {
            uvec4 two = read_run(ivec2(2 * (run.x * RUN + i), run.y) + offset * ivec2(CHANNELS, 1));
            sums[i] = accumulate(sums[i], tap, two.xy);
            sums[i + 1] = accumulate(sums[i + 1], tap, two.zw);
        }
#else
        uvec4 values = read_run(run * ivec2(RUN, 1) + offset * ivec2(CHANNELS, 1));
        [[unroll]] for (int i = 0; i < RUN; i++) sums[i] = accumulate(sums[i], tap, run_value(values, i));
#endif
        offset = offset.x + p.anchor.x + 1 < p.size.x ? offset + ivec2(1, 0) : ivec2(-p.anchor.x, offset.y + 1);
    }

#ifdef SPLIT_RESULT
    store(ivec2(2 * run.x, run.y), Unpacked(sums[0].x, sums[0].y, sums[1].x, sums[1].y));
    store(ivec2(2 * run.x + 1, run.y), Unpacked(sums[2].x, sums[2].y, sums[3].x, sums[3].y));
#else
    Unpacked result;
    [[unroll]] for (int i = 0; i < RUN; i++) result[i] = rounded_bits(sums[i], p.rounding);
    store(run, result);
#endif
}
