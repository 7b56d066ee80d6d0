#version 450
// Correlation with a window of any size, straight from memory: the portable path.
//
// WIDE_SUMS: taps and sums take two words. Between the passes of a separable kernel such sums are kept
// whole, as an S32 image with two channels for each one: SPLIT_RESULT writes that, SPLIT_SOURCE reads it.
// LONG_SUMS, with WIDE_SUMS: sums take four words, and the divisor, a power of two, divides a split result too.
// STACK, with INPUTS=2: each image, of so many planes, has its own row of input 1, as ops/filter/stack.py lays it out.
// VOLUME: the window has several slices.
// Options: DATA_TYPE_* FILL_IMAGE_BORDERS_* CHANNELS=1 RESULT_TYPE_* WIDE_SUMS SPLIT_RESULT|SPLIT_SOURCE LONG_SUMS
// Options: STACK= INPUTS= UPRIGHT VOLUME
#extension GL_GOOGLE_include_directive : require

#if defined(SPLIT_RESULT)
#define RESULT_CHANNELS (2 * CHANNELS)
#elif defined(SPLIT_SOURCE)
#define RESULT_CHANNELS (CHANNELS / 2)
#endif
#include "border.glsl"
#include "rounding.glsl"

struct Pass { Rounding rounding; ivec2 size, anchor; uint divisor_bits; };

#ifdef STACK
#include "inputs.glsl"
layout(binding = 4) uniform Params { uint pass_start, borders_start, taps_start; };  // in chunks

uint own_row(uint start) { return row_start(geometry.images[1], int(plane_index() / STACK), 0) + start; }
Pass own_pass() {
    uint row = own_row(pass_start);
    uvec4 first = input_unit(1, 4, row, 0), second = input_unit(1, 4, row, 1), window = input_unit(1, 4, row, 2);
    Rounding rounding = Rounding(first.xy, first.zw, second.x, uintBitsToFloat(second.y));
    return Pass(rounding, ivec2(window.xy), ivec2(window.zw), input_unit(1, 4, row, 3).x);
}
uint tap_word(int i) { return input_unit(1, 1, own_row(taps_start), i).x; }
Wide wide_tap(int i) { return input_unit(1, 2, own_row(taps_start), i).xy; }
// What a row pass makes of a constant border depends on its taps.
#define border_bits(channel) input_unit(1, 1, own_row(borders_start), plane_index() % STACK * CHANNELS + channel).x
#else
layout(binding = 4) uniform Params {
    Pass only_pass;
    layout(offset = 64) ivec3 depths;  // the volumes' depth, the window's slices before its anchor, and all its slices
};
layout(binding = 6) uniform Taps { uvec4 taps[1024]; };  // row by row

Pass own_pass() { return only_pass; }
uint tap_word(int i) { return taps[i >> 2][i & 3]; }
#ifdef WIDE_SUMS
layout(binding = 7) uniform HighTaps { uvec4 high_taps[1024]; };
Wide wide_tap(int i) { return Wide(tap_word(i), high_taps[i >> 2][i & 3]); }
#endif
#endif

#include "read.glsl"
#include "store.glsl"

#if FLOAT_MATH
#define Sum float
#define Tap float
Tap tap_at(int i) { return uintBitsToFloat(tap_word(i)); }
// Precise, and in the order of correlate_tiled.comp, so that the two give the same bits.
Sum accumulate(Sum sum, Sum tap, Sum value) { precise Sum next = fma(tap, value, sum); return next; }
#elif defined(WIDE_SUMS)
#define Tap Wide
#define tap_at wide_tap
#ifdef LONG_SUMS
#include "long.glsl"
#define Sum Long
Sum accumulate(Sum sum, Tap tap, Wide value) { return long_add(sum, long_product(tap, value)); }
#else
#define Sum Wide
Sum accumulate(Sum sum, Tap tap, Wide value) { return wide_add(sum, wide_multiply(tap, value)); }
#endif
Sum accumulate(Sum sum, Tap tap, int value) { return accumulate(sum, tap, wide(value)); }
#else
#define Sum int
#define Tap int
Tap tap_at(int i) { return int(tap_word(i)); }
Sum accumulate(Sum sum, Tap tap, Sum value) { return sum + tap * value; }
#endif

#ifdef LONG_SUMS
Wide split(Sum sum, Pass p) { return long_quotient(sum, p.divisor_bits == 0 ? Wide(0) : p.rounding.bias, p.divisor_bits); }
uint finished(Sum sum, Pass p) {
    Wide quotient = split(sum, p), size = wide_abs(quotient);
    return saturated(size.y == 0 ? size.x : ~0u, wide_is_negative(quotient), DST_TYPE);
}
#else
#define split(sum, p) sum
uint finished(Sum sum, Pass p) { return rounded_bits(sum, p.rounding); }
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

    Pass p = own_pass();
    ivec2 offset = -p.anchor;
#ifdef VOLUME
    for (int t = 0, slice = -depths.y; t < p.size.x * p.size.y * depths.z + int(OPAQUE_ZERO); t++) {
        if (t == 0 || offset.y + p.anchor.y == p.size.y) choose_slice_beside(slice++, depths.x), offset = -p.anchor;
#else
    for (int t = 0; t < p.size.x * p.size.y + int(OPAQUE_ZERO); t++) {
#endif
        Tap tap = tap_at(t);
#ifdef SPLIT_SOURCE
        [[unroll]] for (int i = 0; i < RUN; i += 2) {
            uvec4 two = read_run(ivec2(2 * (run.x * RUN + i), run.y) + offset * ivec2(CHANNELS, 1));
            sums[i] = accumulate(sums[i], tap, two.xy);
            sums[i + 1] = accumulate(sums[i + 1], tap, two.zw);
        }
#else
        uvec4 values = in_slice(read_run(run * ivec2(RUN, 1) + offset * ivec2(CHANNELS, 1)));
        [[unroll]] for (int i = 0; i < RUN; i++) sums[i] = accumulate(sums[i], tap, run_value(values, i));
#endif
        offset = offset.x + p.anchor.x + 1 < p.size.x ? offset + ivec2(1, 0) : ivec2(-p.anchor.x, offset.y + 1);
    }

#ifdef SPLIT_RESULT
    [[unroll]] for (int i = 0; i < 2; i++) {
        uvec4 two = uvec4(split(sums[2 * i], p), split(sums[2 * i + 1], p));
        store(ivec2(2 * run.x + i, run.y), Unpacked(two.x, two.y, two.z, two.w));
    }
#else
    Unpacked result;
    [[unroll]] for (int i = 0; i < RUN; i++) result[i] = finished(sums[i], p);
    store(run, result);
#endif
}
