// The arithmetic of a sample: the weights of its TAPS × TAPS pixels, and their sum, a row at a time.
#ifndef INTERPOLATE_GLSL
#define INTERPOLATE_GLSL
#include "rounding.glsl"

#if defined(BICUBIC) || defined(CATMULL_ROM)
#define TAPS 4
#elif defined(BILINEAR)
#define TAPS 2
#else
#define TAPS 1
#endif

// With these, an 8-bit total stays below 2^31, and a 16-bit one below 2^57.
const int WEIGHT_BITS = SRC_FLOAT ? 24 : SRC_BITS == 8 ? 11 : 20, ONE = 1 << WEIGHT_BITS;

// Keys's cubic, for a = -QUARTERS / 4, is written in terms of early = t (1 - t)^2 and late = t^2 (1 - t).
#ifdef CATMULL_ROM
const int QUARTERS = 2;
#else
const int QUARTERS = 3;
#endif

// All three have 32 fraction bits.
ivec2 early_and_late(uint t) {
    uint both = wide_product(t, -t).y, late = wide_product(both, t).y;
    return ivec2(both - late, late);
}

// They add up to ONE.
ivec4 weights_at(uint fraction) {
    const int CUT = 32 - WEIGHT_BITS;
    int linear = int(fraction >> CUT);
#if TAPS == 4
    ivec2 terms = early_and_late(uint(linear) << CUT), outer = -(QUARTERS * terms + (2 << CUT) >> (CUT + 2));
    int third = linear + (terms.y - ((4 - QUARTERS) * terms.x >> 2) + (1 << CUT - 1) >> CUT);
    return ivec4(outer.x, ONE - outer.x - outer.y - third, third, outer.y);
#else
    return ivec4(ONE - linear, linear, 0, 0);
#endif
}

// `row` holds elements' bits, and so does the result of `interpolated`.
#if TAPS == 1
#define Total uint
Total add_row(Total total, uvec4 row, ivec4 across, int down) { return row.x; }
uint interpolated(Total total, bool nearest) { return total; }

#elif SRC_FLOAT
#define Total float

// A zero weight must not let a NaN or an infinity in.
float add_weighted(float sum, float value, int weight) {
    precise float next = fma(value, float(weight) * (1.0 / ONE), sum);
    return weight == 0 ? sum : next;
}

Total add_row(Total total, uvec4 row, ivec4 across, int down) {
    float sum = 0;
    [[unroll]] for (int x = 0; x < TAPS; x++) sum = add_weighted(sum, float_of(row[x], SRC_TYPE), across[x]);
    return add_weighted(total, sum, down);
}

uint interpolated(Total total, bool nearest) { return result_bits(total); }

#elif SRC_BITS == 8
#define Total int

Total add_row(Total total, uvec4 row, ivec4 across, int down) {
    int sum = 0;
    [[unroll]] for (int x = 0; x < TAPS; x++) sum += int(row[x]) * across[x];
    return total + sum * down;
}

uint interpolated(Total total, bool nearest) {
    int value = total + (nearest ? ONE * ONE / 2 : 0) >> (2 * WEIGHT_BITS);
    return TAPS == 2 ? value : saturated(value, U8);
}

#else
#define Total Wide

Total add_row(Total total, uvec4 row, ivec4 across, int down) {
    Wide sum = Wide(0);
    [[unroll]] for (int x = 0; x < TAPS; x++) sum = wide_add(sum, wide_signed_product(integer_of(row[x], SRC_TYPE), across[x]));
    return wide_add(total, wide_multiply(sum, wide(down)));
}

uint interpolated(Total total, bool nearest) {
    const int HIGH_BITS = 2 * WEIGHT_BITS - 32;
    return saturated(wide_abs(total).y + (nearest ? 1 << HIGH_BITS - 1 : 0) >> HIGH_BITS, wide_is_negative(total), SRC_TYPE);
}
#endif

#endif
