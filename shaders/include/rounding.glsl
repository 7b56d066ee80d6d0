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

uint type_mask(int type) { return ~0u >> (32 - (type & 63)); }
uint type_max(int type) { return type_mask(type) >> ((type & SIGNED) != 0 ? 1 : 0); }

// These return the bits of an element of `type`, which must be a constant.
uint saturated(int value, int type) {
    if ((type & SIGNED) == 0) return clamp(value, 0, int(type_max(type)));
    return clamp(value, ~int(type_max(type)), int(type_max(type))) & type_mask(type);
}

uint saturated(uint magnitude, bool negative, int type) {
    if ((type & SIGNED) == 0) return negative ? 0 : min(magnitude, type_max(type));
    return (negative ? -min(magnitude, type_max(type) + 1) : min(magnitude, type_max(type))) & type_mask(type);
}

// |sum| + bias must be below 2^31. A product of one word would do for small averages, but gains only 8% on an H100.
uint quotient_of(int sum, Rounding rule) { return wide_product(abs(sum) + rule.bias.x, rule.magic.x).y >> rule.shift; }

// |sum| + bias must be below 2^63.
Wide quotient_of(Wide sum, Rounding rule) {
    return wide_shift_right(wide_multiply_high(wide_add(wide_abs(sum), rule.bias), rule.magic), rule.shift);
}

uint rounded(int sum, Rounding rule, int type) {
    if ((type & SIGNED) != 0) return saturated(quotient_of(sum, rule), sum < 0, type);
    return saturated(wide_product(max(sum + int(rule.bias.x), 0), rule.magic.x).y >> rule.shift, false, type);
}

uint rounded(Wide sum, Rounding rule, int type) {
    Wide quotient = quotient_of(sum, rule);
    return saturated(quotient.y == 0 ? quotient.x : ~0u, wide_is_negative(sum), type);
}

// In an integer result, NaN becomes 0. It is told by its bits, because isnan() may be compiled away.
uint rounded(float sum, float up_from, int type) {
    uint bits = floatBitsToUint(sum), size = bits & 0x7FFFFFFFu;
    if ((type & FLOATING) != 0) return type == FP32 ? bits : half_bits(sum);
    float magnitude = uintBitsToFloat(size > 0x7F800000u ? 0 : min(size, floatBitsToUint(2147483648.0)));
    return saturated(uint(magnitude) + uint(fract(magnitude) >= up_from), bits != size, type);
}

uint rounded_bits(int sum, Rounding rule) { return rounded(sum, rule, DST_TYPE); }
uint rounded_bits(Wide sum, Rounding rule) { return rounded(sum, rule, DST_TYPE); }
uint rounded_bits(float sum, Rounding rule) { return rounded(sum, rule.up_from, DST_TYPE); }

#endif
