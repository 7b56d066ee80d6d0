#version 450
// From each record of reduce.comp or sum_floats.comp, which has PARTS pairs of words, to a float32 for later steps: its
// SUM, MEAN or STDDEV. With SATURATED, a sum of integers is an int32. With ROUNDED the record is a float64, and with
// COUNTED its last part is the number of pixels. vkvision/ops/statistics/reduce.py does the same on the host.
// Options: DATA_TYPE_* CHANNELS=1 PARTS=3 SUM|MEAN|STDDEV|SATURATED|ROUNDED COUNTED
#extension GL_GOOGLE_include_directive : require
#define RUN 1
#include "inputs.glsl"
#include "reals.glsl"
#include "rounding.glsl"
#include "store.glsl"

layout(binding = 4) uniform Params { Wide pixels; } p;

#if SRC_FLOAT
const int WORDS = 20, SUM_DIGIT = 1, SQUARE_DIGIT = 11, END_DIGIT = 29, LEAST_POWER = SRC_BITS == 16 ? -24 : -149;
#else
const int WORDS = 5, SUM_DIGIT = 0, SQUARE_DIGIT = 1, END_DIGIT = 3, LEAST_POWER = 0;
#endif

// Each invocation's long numbers, in two's complement and least significant first. In registers they would spill.
const int TOTAL = 0, SQUARES = 1, SPREAD = 2;
shared uint numbers[3][WORDS][gl_WorkGroupSize.x];
#define word_of(number, place) numbers[number][place][gl_LocalInvocationID.x]

Wide part(int number) {
    return input_unit(0, 2, row_start(geometry.images[0], grid_position().y), grid_position().x * PARTS + number).xy;
}

// Sets a number to the one whose digits, 32 bits apart, are these parts.
void carry_into(int number, int first, int end, bool is_signed) {
    Wide carry = Wide(0);
    [[dont_unroll]] for (int i = 0; i < WORDS; i++) {
        Wide sum = first + i < end ? wide_add(carry, part(first + i)) : carry;
        word_of(number, i) = sum.x, carry = is_signed ? wide(int(sum.y)) : Wide(sum.y, 0);
    }
}

void negate(int number) {
    uint carry = 1;
    [[dont_unroll]] for (int i = 0; i < WORDS; i++) word_of(number, i) = uaddCarry(~word_of(number, i), carry, carry);
}

void add_to_spread(int number, uint factor, int place) {
    uint carry = 0;
    [[dont_unroll]] for (int i = place; i < WORDS; i++) {
        Wide word = wide_add(wide_add(wide_product(word_of(number, i - place), factor), Wide(word_of(SPREAD, i), 0)), Wide(carry, 0));
        word_of(SPREAD, i) = word.x, carry = word.y;
    }
}

Real value_of(int number) {
    bool negative = int(word_of(number, WORDS - 1)) < 0;
    if (negative) negate(number);
    Real value = real_of(0u);
    [[dont_unroll]] for (int i = 0; i < WORDS; i++) value = sum_of(value, real_of(negative, 32 * i, Wide(word_of(number, i), 0)));
    return value;
}

// To about 40 bits, by a step of Newton's from a float.
Real root_of(Real square) {
    if (square.digits == Wide(0)) return square;
    float leading = float(square.digits.y >> (square.power & 1));
    Real estimate = scaled(real_of(floatBitsToUint(sqrt(leading)), FP32), square.power + 33 >> 1);
    return scaled(sum_of(estimate, quotient_of(square, estimate)), -1);
}

uint figure() {
    Wide first = part(0);
#if defined(SATURATED)
    Wide size = wide_abs(first);
    return saturated(size.y == 0 ? size.x : ~0u, wide_is_negative(first), S32);
#elif defined(ROUNDED)
    return first.y << 1 > 0xFFE00000u ? FLOAT_NAN : float_bits(real_of_double(first));
#else
#ifdef COUNTED
    Wide pixels = part(PARTS - 1);
    if (pixels == Wide(0)) return FLOAT_NAN;
#else
    Wide pixels = p.pixels;
#endif
    carry_into(TOTAL, SUM_DIGIT, SQUARE_DIGIT, true);
#ifdef STDDEV
    if (SRC_FLOAT && first != Wide(0)) return FLOAT_NAN;
    // pixels * squares - total^2, in which nothing is lost when they cancel.
    carry_into(SQUARES, SQUARE_DIGIT, END_DIGIT, SRC_FLOAT), carry_into(SPREAD, 0, 0, false);
    [[dont_unroll]] for (int i = 0; i < WORDS; i++) add_to_spread(TOTAL, word_of(TOTAL, i), i);
    negate(SPREAD);
    [[dont_unroll]] for (int i = 0; i < 2; i++) add_to_spread(SQUARES, pixels[i], i);
    Real value = root_of(value_of(SPREAD));
#else
    if (SRC_FLOAT && first != Wide(0)) return first.y == 0 ? FLOAT_INFINITY : first.x == 0 ? 1u << 31 | FLOAT_INFINITY : FLOAT_NAN;
    Real value = value_of(TOTAL);
#endif
#if defined(MEAN) || defined(STDDEV)
    value = quotient_of(value, real_of(false, 0, pixels));
#endif
    return float_bits(scaled(value, LEAST_POWER));
#endif
}

void main() {
    ivec2 at = grid_position();
    if (inside_result(at)) store_unit(0, 1, row_start(geometry.images[1], at.y), at.x, uvec4(figure()));
}
