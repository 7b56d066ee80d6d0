// What the formulas of per-pixel steps call. Each `type` is a constant, and uint results are an element's bits.
// Float arithmetic is precise, so that a step gives the same bits whatever it is fused with.
#ifndef FORMULAS_GLSL
#define FORMULAS_GLSL
#include "../array/arithmetic.glsl"
#include "../color/lab.glsl"
#include "color.glsl"
#include "rounding.glsl"
#include "scaling.glsl"
#if INPUTS > 0
#include "inputs.glsl"
#endif

layout(binding = CONSTANTS_BINDING) uniform Constants { uvec4 constants[1024]; };

Rounding rounding_at(int first) {
    return Rounding(constants[first].xy, constants[first].zw, constants[first + 1].x, uintBitsToFloat(constants[first + 1].y));
}

// Weighted sums, a * k.x + b * k.y + k.z: in floats, in one word, and in two with the high words apart.
float weighted(float a, float b, uvec4 k) {
    vec3 weights = uintBitsToFloat(k.xyz);
    precise float sum = fma(a, weights.x, fma(b, weights.y, weights.z));
    return sum;
}
int weighted(int a, int b, uvec4 k) { return int(a * k.x + b * k.y + k.z); }  // unsigned, which may wrap in Metal too
Wide weighted(Wide a, Wide b, uvec4 low, uvec4 high) {
    Wide sum = wide_add(wide_multiply(a, Wide(low.x, high.x)), wide_multiply(b, Wide(low.y, high.y)));
    return wide_add(sum, Wide(low.z, high.z));
}

float float_product(float a, float b) {
    precise float product = a * b;
    return product;
}

// a * b * k.x * k.y, in an order that stays in range whenever the result does. k.y is 1 unless k.x is tiny.
float weighted_product(float a, float b, uvec4 k) {
    vec2 factors = uintBitsToFloat(k.xy);
    bool a_first = abs(a) < abs(b) == abs(factors.x) >= 1;
    precise float product = ((a_first ? a : b) * factors.x) * ((a_first ? b : a) * factors.y);
    return product;
}

uint wrapped(int sum, Rounding rule, int type) {
    return (sum < 0 ? -quotient_of(sum, rule) : quotient_of(sum, rule)) & type_mask(type);
}
uint wrapped(Wide sum, Rounding rule, int type) {
    return (wide_is_negative(sum) ? -quotient_of(sum, rule).x : quotient_of(sum, rule).x) & type_mask(type);
}

// a * k.x / (b * k.y), rounded, or 0 if b is. Unless it is `large`, twice either product is below 2^31.
uint rounded_ratio(int a, int b, uvec4 k, bool large, int type) {
    uint above = abs(a), below = max(uint(abs(b)), 1), factor = abs(int(k.x));
    Wide divisor = wide_product(below, k.y), sum = wide_add(wide_product(above, 2 * factor), divisor);
    uint size = large ? wide_quotient(sum, wide_add(divisor, divisor), type) : sum.x / (2 * divisor.x);
    return saturated(b == 0 ? 0 : size, (a ^ b ^ int(k.x)) < 0, type);
}

// sum / 2^shift, for a shift from 1 to 31.
uint rounded_shift(Wide sum, uint shift, int type) {
    Wide size = wide_add(wide_abs(sum), Wide(1u << shift - 1, 0));
    return saturated(size.y >> shift != 0 ? ~0u : size.x >> shift | size.y << 32 - shift, wide_is_negative(sum), type);
}

// k is (low, high, the result between them, the result elsewhere).
uint selected(int ranked, ivec2 range, uvec4 k) { return ranked >= range.x && ranked <= range.y ? k.z : k.w; }

float l1_norm(float x, float y) {
    precise float sum = abs(x) + abs(y);
    return sum;
}

float l2_norm(float x, float y) {
    int power = power_near(max(size_bits(x), size_bits(y)));
    precise vec2 scaled = vec2(x, y) * two_to_the(-power);
    precise float norm = sqrt(fma(scaled.x, scaled.x, scaled.y * scaled.y)) * two_to_the(power);
    return norm;
}

uint l1_norm(int x, int y, int type) {
    uint a = abs(x), b = abs(y);
    return saturated(type == S32 ? a + min(b, ~a) : a + b, false, type);
}

// Exact: r is the rounded root of n if r * r - r < n <= r * r + r. Floats only say where to look.
uint l2_norm(int x, int y, int type) {
    uint root = uint(sqrt(fma(float(x), float(x), float(y) * float(y))) + 0.5);
    if (type != S32) {
        int excess = int(uint(x) * x + uint(y) * y - root * root);  // small, even where its terms overflow
        return saturated(root + uint(excess > int(root)) - uint(excess <= -int(root) && root > 0), false, type);
    }
    Wide square = wide_add(wide_signed_product(x, x), wide_signed_product(y, y));
    Wide excess = wide_add(square, wide_negate(wide_product(root, root)));
    if (root > 1 << 16) root += int(round(float(int(excess.y << 16 | excess.x >> 16)) * 32768 / float(root)));
    excess = wide_add(square, wide_negate(wide_product(root, root)));
    bool too_small = wide_is_negative(wide_add(Wide(root, 0), wide_negate(excess)));
    bool too_large = root > 0 && wide_is_negative(wide_add(excess, Wide(root - 1, 0)));
    return saturated(root + uint(too_small) - uint(too_large), false, type);
}

// In [0, 2 pi). GLSL's atan may be 4096 steps off, and is undefined at (0, 0).
float angle_of(float x, float y) {
    const float PI = 3.14159265;
    // A minimax fit of atan(r) / r in powers of r * r, for r from 0 to 1.
    const float TERMS[7] = {0.99999611, -0.33317368, 0.19807813, -0.13233332, 0.079623505, -0.033604081, 0.0068117489};
    uvec2 sizes = uvec2(size_bits(x), size_bits(y));
    float small = min(abs(x), abs(y)), large = max(abs(x), abs(y));
    float scale = large > 1e37 ? 0.25 : 1;  // a divisor may be at most 2^126
    precise float ratio = large == 0 ? 0 : small == large ? 1 : small * scale / (large * scale), angle = 0;
    [[unroll]] for (int i = 6; i >= 0; i--) angle = fma(angle, ratio * ratio, TERMS[i]);
    angle *= ratio;
    if (sizes.y > sizes.x) angle = PI / 2 - angle;
    if (x < 0) angle = PI - angle;
    if (y < 0) angle = min(2 * PI - angle, 6.283185);
    return max(sizes.x, sizes.y) > INFINITY_BITS ? uintBitsToFloat(0x7FC00000u) : angle;
}

// In 256ths of a turn.
uint turn_of(float x, float y) { return rounded(float_product(angle_of(x, y), 128 / 3.14159265), 0.5, U16) & 255u; }

// The same in integers alone: a polynomial in the ratio of the sizes, which has 15 fraction bits.
uint turn_of(int x, int y, int type) {
    uvec2 sizes = uvec2(abs(x), abs(y));
    uint small = min(sizes.x, sizes.y), large = max(sizes.x, sizes.y);
    int excess = type == S32 ? max(findMSB(large) - 15, 0) : 0;
    int ratio = int(small_quotient(small >> excess << 15, max(large >> excess, 1))), square = ratio * ratio >> 15;
    const int TERMS[4] = {41689, -13400, 6102, -1627};  // a minimax fit, times 1024
    int turn = 0;
    [[unroll]] for (int i = 3; i >= 0; i--) turn = (turn * square >> 15) + TERMS[i];
    turn = turn * ratio + (1 << 24) >> 25;
    if (sizes.y > sizes.x) turn = 64 - turn;
    if (x < 0) turn = 128 - turn;
    return uint(y < 0 ? -turn : turn) & 255u;
}

#endif
