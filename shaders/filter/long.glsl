// 128-bit two's complement integers, the low word first: the sums of 32-bit pixels with weights in fixed point.
#ifndef LONG_GLSL
#define LONG_GLSL
#include "wide.glsl"

#define Long uvec4

Long long_add(Long a, Long b) {
    Wide low = wide_add(a.xy, b.xy);
    bool carry = low.y < a.y || (low.y == a.y && low.x < a.x);
    return Long(low, wide_add(wide_add(a.zw, b.zw), Wide(carry, 0)));
}

Long long_product(Wide a, Wide b) {
    Wide excess = wide_add(wide_is_negative(a) ? b : Wide(0), wide_is_negative(b) ? a : Wide(0));  // of unsigned factors
    return Long(wide_multiply(a, b), wide_add(wide_multiply_high(a, b), wide_negate(excess)));
}

// (|a| + bias) >> bits, with a's sign, for 0 to 63 bits. It must fit two words.
Wide long_quotient(Long a, Wide bias, uint bits) {
    bool negative = wide_is_negative(a.zw);
    Long size = long_add(negative ? ~a : a, Long(wide_add(bias, Wide(negative, 0)), 0, 0));
    uvec3 words = bits < 32u ? size.xyz : size.yzw;
    Wide quotient = Wide(wide_shift_right(words.xy, bits & 31u).x, wide_shift_right(words.yz, bits & 31u).x);
    return negative ? wide_negate(quotient) : quotient;
}

#endif
