// Exact sums of floats and of their squares, in integers. So nothing overflows, underflows or cancels, and
// the order of the additions makes no difference. The idea is Kulisch's long accumulator.
//
// Every finite float is a whole multiple of its type's smallest subnormal number. A *total* is such a multiple
// in signed digits of 64 bits, whose places are 32 bits apart, so that carries can wait until it is read.
// Totals are in shared memory. An invocation adds in registers the values that lie in a *band* of exponents,
// and goes to the total only when it has to move that band.
//
// Define TOTALS and BATCH first, MOMENTS for the squares, and COUNTED for a last digit that counts the values.
// vkvision/ops/statistics/reduce.py knows the order of the digits.
#ifndef ACCUMULATOR_GLSL
#define ACCUMULATOR_GLSL
#include "types.glsl"
#include "wide.glsl"

const uint FRACTION_BITS = SRC_BITS == 16 ? 10 : 23, SIGN = 1u << SRC_BITS - 1, INFINITY = SIGN - (1u << FRACTION_BITS);
const int LEAST_POWER = SRC_BITS == 16 ? -24 : -149, GREATEST_EXPONENT = int(INFINITY >> FRACTION_BITS) - 2;

// The first digit's two words tell whether +inf and -inf were met. A NaN counts as both.
const uint SUM_DIGIT = 1, SQUARE_DIGIT = 11;
#if defined(COUNTED)
const uint DIGITS = 30;
#elif defined(MOMENTS)
const uint DIGITS = 29;
#else
const uint DIGITS = SQUARE_DIGIT;
#endif

shared Wide digits[TOTALS * DIGITS];

// A value in the band is high * 2^24 + low, of 47 bits. So the sums below can take 2^15 values.
const int BAND = 23, HEADROOM = 3, LOW_BITS = 24;

struct Accumulator {
    uint base;  // the band's least exponent
    Wide sum, high_high, high_low, low_low;
};

Accumulator empty_accumulator(uint base) { return Accumulator(base, Wide(0), Wide(0), Wide(0), Wide(0)); }

// Counted from that of the subnormal numbers, which is also that of the first normal ones.
uint exponent_of(uint size) { return max(size >> FRACTION_BITS, 1) - 1; }

void add_to_digit(uint digit, Wide term) {
    uint carry = 0;
    if (term.x != 0) uaddCarry(atomicAdd(digits[digit].x, term.x), term.x, carry);
    if (term.y + carry != 0) atomicAdd(digits[digit].y, term.y + carry);
}

// Adds a signed term times 2^place to the digits from `first` on.
void add_to_digits(uint first, uint place, Wide term) {
    uint digit = first + place / 32, shift = place % 32;
    add_to_digit(digit, Wide(term.x << shift, 0));
    add_to_digit(digit + 1, Wide(term.y << shift | term.x >> 1 >> 31 - shift, 0));
    add_to_digit(digit + 2, wide(int(term.y) >> 1 >> 31 - shift));
}

void flush(Accumulator own, uint total) {
    add_to_digits(total * DIGITS + SUM_DIGIT, own.base, own.sum);
#ifdef MOMENTS
    add_to_digits(total * DIGITS + SQUARE_DIGIT, 2 * own.base, own.low_low);
    add_to_digits(total * DIGITS + SQUARE_DIGIT, 2 * own.base + LOW_BITS + 1, own.high_low);
    add_to_digits(total * DIGITS + SQUARE_DIGIT, 2 * own.base + 2 * LOW_BITS, own.high_high);
#endif
}

// Adds the values that lie in the band, and makes them 0. There are at most 128.
void take_near(inout Accumulator own, inout uint values[BATCH]) {
    int highs = 0, lows = 0;
    [[unroll]] for (int i = 0; i < BATCH; i++) {
        uint bits = values[i], size = bits & ~SIGN, exponent = exponent_of(size), shift = exponent - own.base;
        int signum = shift > BAND ? 0 : int(bits << 32 - SRC_BITS) >> 31 | 1;
        int significand = int(size - (exponent << FRACTION_BITS)) * signum;
        values[i] = shift > BAND ? bits : 0;

        int high = significand >> (LOW_BITS - shift & 31u), low = significand << (shift & 31u) & (1 << LOW_BITS) - 1;
        highs += high, lows += low;
#ifdef MOMENTS
        own.high_high = wide_add(own.high_high, wide_signed_product(high, high));
        own.high_low = wide_add(own.high_low, wide_signed_product(high, low));
        own.low_low = wide_add(own.low_low, wide_signed_product(low, low));
#endif
    }
    own.sum = wide_add(own.sum, wide_add(wide_signed_product(highs, 1 << LOW_BITS), Wide(lows, 0)));
}

// Notes a value and makes it 0, if it is not finite.
void take_if_infinite(uint total, inout uint bits) {
    if ((bits & ~SIGN) < INFINITY) return;
    if (bits != (SIGN | INFINITY)) atomicOr(digits[total * DIGITS].x, 1u);
    if (bits != INFINITY) atomicOr(digits[total * DIGITS].y, 1u);
    bits = 0;
}

// Moves the band so that it holds a finite value of this size, and as much as it can of what is smaller.
void move_band(inout Accumulator own, uint total, uint size) {
    flush(own, total);
    own = empty_accumulator(max(min(int(exponent_of(size)) + HEADROOM, GREATEST_EXPONENT) - BAND, 0));
}

// The bits of the float64 that is nearest to a total's sum, ties to even.
Wide rounded_sum(uint total) {
    Wide infinities = digits[total * DIGITS], carry = Wide(0);
    if (infinities != Wide(0)) return Wide(0, infinities.y == 0 ? 0x7FF00000u : infinities.x == 0 ? 0xFFF00000u : 0x7FF80000u);
    for (uint i = SUM_DIGIT; i < SQUARE_DIGIT; i++) carry = wide(int(wide_add(carry, digits[total * DIGITS + i]).y));
    bool negative = wide_is_negative(carry);

    // The three leading words of the magnitude, and in w whether any bit is set below them.
    uvec4 latest = uvec4(0), leading = uvec4(0);
    int place = 0;
    carry = Wide(0);
    for (uint i = SUM_DIGIT; i < SQUARE_DIGIT; i++) {
        Wide digit = digits[total * DIGITS + i], sum = wide_add(carry, negative ? wide_negate(digit) : digit);
        latest = uvec4(sum.x, latest.xy, latest.z | latest.w), carry = wide(int(sum.y));
        if (sum.x != 0) leading = latest, place = 32 * int(i - SUM_DIGIT);
    }
    if (leading.x == 0) return Wide(0);

    int top = findMSB(leading.x);
    leading.xyz = leading.xyz << 31 - top | uvec3(leading.yz, 0) >> 1 >> top;
    Wide significand = wide_shift_right(leading.yx, 11);
    uint rest = leading.y & 0x7FFu | uint(leading.zw != uvec2(0)), up = uint(rest + (significand.x & 1u) > 0x400u);
    return wide_add(significand, Wide(up, uint(negative) << 31 | uint(place + top + LEAST_POWER + 1022) << 20));
}

#endif
