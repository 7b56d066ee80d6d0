// numpy's arithmetic, for the formulas of per-pixel steps. GLSL's own functions are too coarse for it, and are
// undefined where numpy gives an infinity or a NaN. Those are told by their bits.
#ifndef ARITHMETIC_GLSL
#define ARITHMETIC_GLSL
#include "scaling.glsl"
#include "types.glsl"
#include "wide.glsl"

const uint NAN_BITS = 0x7FC00000u, SIGN_OF_FLOAT = 0x80000000u;

float with_sign_of(float size, uint bits) { return uintBitsToFloat(size_bits(size) | bits & SIGN_OF_FLOAT); }

float float_sum(float a, float b) {
    precise float sum = a + b;
    return sum;
}

// 1 where fma rounds once, and else 0. Only there does it find what is left of a quotient or a root.
float fuses() {
    float small = uintBitsToFloat(0x39000000u | geometry.first[2] >> 31);  // 2^-13, though no compiler knows it
    precise float left = fma(1 + small, 1 - small, -1);
    return float(left != 0);
}

float corrected(float estimate, float left, float slope) {
    precise float better = fma(left * fuses(), slope, estimate);
    return size_bits(better) - 1 < INFINITY_BITS - 1 ? better : estimate;
}

// GPUs multiply by a reciprocal, after which 255 / 255 may be below 1. A step of Newton's mends that.
float divided(float a, float b) {
    uint size = size_bits(b);
    float scale = size > 227u << 23 ? two_to_the(-32) : size < 27u << 23 ? two_to_the(32) : 1;
    precise float x = a * scale, y = b * scale, infinite = a * uintBitsToFloat(floatBitsToUint(b) | INFINITY_BITS);
    precise float quotient = size == 0 ? infinite : x / y, left = fma(-quotient, y, x);
    return corrected(quotient, left, 1 / y);
}

float root_of(float x) {
    uint bits = floatBitsToUint(x);
    if (bits - 1 >= INFINITY_BITS - 1) return bits > SIGN_OF_FLOAT ? uintBitsToFloat(NAN_BITS) : x;
    precise float root = sqrt(x), left = fma(-root, root, x);
    return corrected(root, left, 0.5 / root);
}

// ln 2 in two parts, the first of which times a small integer is exact.
const float LN2_HIGH = 0.693359375, LN2_LOW = -2.12194440e-4;

float exp_of(float x) {
    precise float near = clamp(x, -110, 90), turns = roundEven(near * 1.44269504);
    int first = int(turns) >> 1;
    precise float result = exp(near - turns * LN2_HIGH - turns * LN2_LOW) * two_to_the(first) * two_to_the(int(turns) - first);
    return size_bits(x) > INFINITY_BITS ? x : result;
}

float log_of(float x) {
    uint bits = floatBitsToUint(x);
    if (size_bits(x) == 0) return uintBitsToFloat(SIGN_OF_FLOAT | INFINITY_BITS);
    if (bits >= INFINITY_BITS) return bits == INFINITY_BITS ? x : uintBitsToFloat(NAN_BITS);
    int lacking = max(23 - findMSB(bits), 0), power = int((bits << lacking) - floatBitsToUint(0.70710678)) >> 23;
    // The series of 2 atanh(s), for what is left between the roots of 1/2 and 2.
    float rest = uintBitsToFloat((bits << lacking) - (uint(power) << 23)), turns = power - lacking;
    precise float s = (rest - 1) / (rest + 1), z = s * s;
    precise float result = s * (2 + z * (2.0 / 3 + z * (2.0 / 5 + z * (2.0 / 7 + z * (2.0 / 9))))) + turns * LN2_LOW + turns * LN2_HIGH;
    return result;
}

// Small whole powers are products, so that 3 ** 2 is 9.
float power_of(float x, float y) {
    y = uintBitsToFloat(floatBitsToUint(y) + OPAQUE_ZERO);  // which may be a uniform, and decides branches
    bool whole = floor(y) == y && size_bits(y) <= INFINITY_BITS;
    if (whole && abs(y) < 16) {
        precise float product = 1, square = x;
        [[unroll]] for (int bit = 1; bit < 16; bit *= 2) product *= (int(abs(y)) & bit) != 0 ? square : 1, square *= square;
        return y < 0 ? divided(1, product) : product;
    }
    if (!whole && floatBitsToUint(x) - SIGN_OF_FLOAT - 1 < INFINITY_BITS - 1) return uintBitsToFloat(NAN_BITS);
    precise float exponent = y * log_of(abs(x));
    bool odd = whole && (int(min(abs(y), 16777216)) & 1) != 0;
    return with_sign_of(size_bits(x) == floatBitsToUint(1) ? 1 : exp_of(exponent), odd ? floatBitsToUint(x) : 0);
}

// C's fmod, which is exact: long division of the significands.
float exact_remainder(float a, float b) {
    uvec2 sizes = uvec2(size_bits(a), size_bits(b));
    if (sizes.x >= INFINITY_BITS || sizes.y - 1 >= INFINITY_BITS) return uintBitsToFloat(NAN_BITS);
    if (sizes.x < sizes.y) return a;
    uvec2 powers = max(sizes >> 23, 1), significands = sizes - (powers - 1 << 23);
    uint left = significands.x % significands.y;
    for (int bits = int(powers.x - powers.y); bits > 0; bits -= 8) left = (left << min(bits, 8)) % significands.y;
    precise float size = float(left) * two_to_the(-23) * two_to_the(int(powers.y) - 127);
    return with_sign_of(size, floatBitsToUint(a));
}

// Python's a // b and a % b.
vec2 floor_division(float a, float b) {
    float left = exact_remainder(a, b);
    bool none = size_bits(left) == 0, crosses = !none && int(floatBitsToUint(left) ^ floatBitsToUint(b)) < 0;
    precise float near = size_bits(b) == 0 ? divided(a, b) : divided(a - left, b) - float(crosses);
    precise float quotient = floor(near) + float(near - floor(near) > 0.5), remainder = crosses ? left + b : left;
    uint signs = floatBitsToUint(a) ^ floatBitsToUint(b);
    return vec2(with_sign_of(quotient, signs), with_sign_of(remainder, floatBitsToUint(b)));
}

// The same for integers of either sign, given as their bits. Both are 0 if b is.
uvec2 floor_division(uint a, bool a_negative, uint b, bool b_negative) {
    uint size = a_negative ? -a : a, divisor = max(b_negative ? -b : b, 1), quotient = size / divisor;
    if (a_negative != b_negative) quotient = -quotient - uint(quotient * divisor != size);
    return b == 0 ? uvec2(0) : uvec2(quotient, a - quotient * b);
}

// It wraps. A negative power is truncated, and so is 0 unless the base is 1 or -1.
uint power_of(uint base, bool base_negative, uint exponent, bool negative) {
    if (negative && (base_negative ? -base : base) != 1) return 0;
    uint product = 1;
    for (; exponent != 0; exponent >>= 1, base *= base) product *= (exponent & 1u) != 0 ? base : 1;
    return product;
}

// The low 32 bits of a float's whole part. Those of an infinity and of a NaN are 0.
uint truncated(float x) {
    int power = int(size_bits(x) >> 23) - 150;
    uint significand = floatBitsToUint(x) & 0x7FFFFFu | 0x800000u;
    uint size = power >= 32 ? 0 : power >= 0 ? significand << power : significand >> min(-power, 31);
    return floatBitsToInt(x) < 0 ? -size : size;
}

uint rounded_unsigned(float x) {
    uint bits = floatBitsToUint(x);
    return bits > INFINITY_BITS ? 0 : x >= 4294967296.0 ? ~0u : uint(x) + uint(fract(x) >= 0.5);
}

// The lesser of two floats of a type, or the greater; a NaN is both.
uint extreme(uint a, uint b, int type, bool greater) {
    int first = rank_of(a, type), second = rank_of(b, type);
    return is_nan(first, type) || !is_nan(second, type) && (greater ? first >= second : first <= second) ? a : b;
}

float wide_float(Wide a) {
    Wide size = wide_abs(a);
    return (float(size.y) * 4294967296.0 + float(size.x)) * (wide_is_negative(a) ? -1 : 1);
}

// n / d rounded down, or 2^32 - 1 if that is well past 2^31. Both are below 2^63, and floats only say where to look.
uint wide_quotient(Wide n, Wide d, int type) {
    float divisor = wide_float(d), estimate = wide_float(n) / divisor;
    if (estimate > ((type & 63) == 32 ? 2.2e9 : 7e4)) return ~0u;
    uint quotient = uint(estimate);
    Wide left = wide_add(n, wide_negate(wide_multiply(d, Wide(quotient, 0))));
    if ((type & 63) == 32) {
        quotient += int(floor(wide_float(left) / divisor));
        left = wide_add(n, wide_negate(wide_multiply(d, Wide(quotient, 0))));
    }
    return quotient - uint(wide_is_negative(left)) + uint(!wide_is_negative(wide_add(left, wide_negate(d))));
}

#endif
