// From a sum to a result element: divide, round, saturate.
// Integer sums are rounded as magnitudes, so halves go away from zero and truncation goes toward it.
#ifndef ROUNDING_GLSL
#define ROUNDING_GLSL
#include "types.glsl"
#include "wide.glsl"

// Made by vkvision/ops/rounding.py: the rounded |sum| / divisor is high_half((|sum| + bias) * magic) >> shift.
struct Rounding {
    Wide bias, magic;  // one-word sums use the low words
    uint shift;
    float up_from;  // for float sums: the least fraction that rounds up
};

#if !DST_FLOAT
const uint RESULT_MAX = ~0u >> (32 - DST_BITS + (DST_SIGNED ? 1 : 0));

uint saturated_bits(uint magnitude, bool negative) {
#if DST_SIGNED
    return (negative ? -min(magnitude, RESULT_MAX + 1) : min(magnitude, RESULT_MAX)) & (2 * RESULT_MAX + 1);
#else
    return negative ? 0 : min(magnitude, RESULT_MAX);
#endif
}

// |sum| + bias must be below 2^31.
uint rounded_bits(int sum, Rounding rule) {
#if DST_SIGNED
    return saturated_bits(wide_product(abs(sum) + rule.bias.x, rule.magic.x).y >> rule.shift, sum < 0);
#else
    return saturated_bits(wide_product(max(sum + int(rule.bias.x), 0), rule.magic.x).y >> rule.shift, false);
#endif
}

// |sum| + bias must be below 2^63.
uint rounded_bits(Wide sum, Rounding rule) {
    Wide quotient = wide_shift_right(wide_multiply_high(wide_add(wide_abs(sum), rule.bias), rule.magic), rule.shift);
    return saturated_bits(quotient.y == 0 ? quotient.x : ~0u, wide_is_negative(sum));
}
#endif

#if FLOAT_MATH
// In an integer result, NaN becomes 0. It is told by its bits, because isnan() may be compiled away.
uint rounded_bits(float sum, Rounding rule) {
#if DST_FLOAT
    return result_bits(sum);
#else
    uint bits = floatBitsToUint(sum), size = bits & 0x7FFFFFFFu;
    float magnitude = uintBitsToFloat(size > 0x7F800000u ? 0 : min(size, floatBitsToUint(2147483648.0)));
    return saturated_bits(uint(magnitude) + uint(fract(magnitude) >= rule.up_from), bits != size);
#endif
}
#endif

#endif
