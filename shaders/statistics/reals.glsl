// Floating point in integers, for the few numbers of a statistic: many devices have no float64, and none promises
// how it rounds. The operations keep a sticky last bit, so `nearest` of one is what IEEE 754 gives, for operands
// of up to 53 bits. There are no infinities, and the exponent has no bounds.
#ifndef REALS_GLSL
#define REALS_GLSL
#include "types.glsl"
#include "wide.glsl"

// digits * 2^power. The top bit of the digits is set, unless they are 0.
struct Real {
    bool negative;
    int power;
    Wide digits;
};

const uint FLOAT_INFINITY = 0x7F800000u, FLOAT_NAN = 0x7FC00000u;

bool wide_is_less(Wide a, Wide b) { return a.y < b.y || a.y == b.y && a.x < b.x; }

Wide wide_shift_left(Wide a, uint bits) {
    uint part = bits & 31u;
    return bits < 32u ? Wide(a.x << part, a.y << part | a.x >> 1 >> 31u - part) : Wide(0, a.x << part);
}

// By any number of bits. The last one is set if any that are dropped were.
Wide sticky_shift(Wide a, int bits) {
    uint count = min(bits, 63);
    Wide kept = wide_shift_right(a, count);
    return kept | Wide(wide_shift_left(kept, count) != a, 0);
}

Real real_of(bool negative, int power, Wide digits) {
    if (digits == Wide(0)) return Real(false, -0x100000, digits);
    int shift = digits.y != 0 ? 31 - findMSB(digits.y) : 63 - findMSB(digits.x);
    return Real(negative, power - shift, wide_shift_left(digits, shift));
}
Real real_of(uint whole) { return real_of(false, 0, Wide(whole, 0)); }

// Of an element of any type. An infinity is taken for the power of two after the type's last number.
Real real_of(uint bits, int type) {
    int ranked = rank_of(bits, type), fraction_bits = type == FP16 ? 10 : 23;
    uint size = ranked < 0 ? -uint(ranked) : uint(ranked), exponent = max(size >> fraction_bits, 1) - 1;
    if ((type & FLOATING) == 0) return real_of(ranked < 0, 0, Wide(size, 0));
    return real_of(ranked < 0, int(exponent) - (type == FP16 ? 24 : 149), Wide(size - (exponent << fraction_bits), 0));
}

Real real_of_double(Wide bits) {
    uint size = bits.y & 0x7FFFFFFFu, exponent = max(size >> 20, 1) - 1;
    return real_of(size != bits.y, int(exponent) - 1074, Wide(bits.x, size - (exponent << 20)));
}

Real negated(Real a) { return Real(!a.negative, a.power, a.digits); }
Real scaled(Real a, int power) { return Real(a.negative, a.power + power, a.digits); }

Real sum_of(Real a, Real b) {
    int power = max(a.power, b.power) + 2;
    Wide first = sticky_shift(a.digits, power - a.power), second = sticky_shift(b.digits, power - b.power);
    Wide sum = wide_add(first, a.negative == b.negative ? second : wide_negate(second));
    return real_of(a.negative != wide_is_negative(sum), power, wide_abs(sum));
}

Real product_of(Real a, Real b) {
    Wide sticky = Wide(wide_multiply(a.digits, b.digits) != Wide(0), 0);
    return real_of(a.negative != b.negative, a.power + b.power + 64, wide_multiply_high(a.digits, b.digits) | sticky);
}

Real quotient_of(Real a, Real b) {
    Wide rest = wide_shift_right(a.digits, 2), divisor = wide_shift_right(b.digits, 2), digits = Wide(0);
    [[dont_unroll]] for (int i = 0; i < 62; i++) {
        bool fits = !wide_is_less(rest, divisor);
        digits = wide_shift_left(digits, 1) | Wide(fits, 0);
        rest = wide_shift_left(fits ? wide_add(rest, wide_negate(divisor)) : rest, 1);
    }
    return real_of(a.negative != b.negative, a.power - b.power - 61, digits | Wide(rest != Wide(0), 0));
}

// The digits without so many of their last bits, ties to even.
Wide rounded_digits(Real a, int dropped) {
    Wide kept = sticky_shift(a.digits, dropped - 2);
    return wide_add(wide_shift_right(kept, 2), Wide((kept.x & 3u) + (kept.x >> 2 & 1u) > 2, 0));
}

// With 24 bits for a float32, and 53 for a float64.
Real nearest(Real a, int bits) { return real_of(a.negative, a.power + 64 - bits, rounded_digits(a, 64 - bits)); }

uint float_bits(Real a) {
    int dropped = max(40, -149 - a.power);
    uint size = (uint(min(a.power + dropped + 149, 254)) << 23) + rounded_digits(a, dropped).x;
    return uint(a.negative) << 31 | min(size, FLOAT_INFINITY);
}

// It must not overflow.
Wide double_bits(Real a) {
    int dropped = max(11, -1074 - a.power);
    return wide_add(rounded_digits(a, dropped), Wide(0, uint(a.negative) << 31 | uint(a.power + dropped + 1074) << 20));
}

#endif
