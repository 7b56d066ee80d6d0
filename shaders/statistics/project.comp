#version 450
// From the same element of every image of a batch to one. An image has PLANES planes.
// Options: DATA_TYPE_* RESULT_TYPE_* CHANNELS=1 PLANES=1 RUN=4 MINIMUM|MAXIMUM|MEDIAN|SUM|MEAN|STDDEV IGNORE_NAN VOLUME
#extension GL_GOOGLE_include_directive : require
#include "../array/arithmetic.glsl"
#include "order.glsl"
#include "rounding.glsl"
#include "scaling.glsl"
#include "selection.glsl"
#include "store.glsl"

layout(binding = 4) uniform Params { uint images; } p;

const uint AT_ONCE = 4, NAN = 0x7FC00000u;  // so many loads are in flight together

// Runs a statement on the `bits` of element `i` of the run, in each image in which that is selected.
#define FOR_EACH(statement) \
    [[dont_unroll]] for (uint first = 0; first < p.images + OPAQUE_ZERO; first += AT_ONCE) { \
        Unpacked runs[AT_ONCE]; \
        [[unroll]] for (uint n = 0; n < AT_ONCE; n++) runs[n] = run_of(min(first + n, p.images - 1)); \
        [[unroll]] for (uint n = 0; n < AT_ONCE; n++) \
            [[unroll]] for (uint i = 0; i < RUN; i++) { \
                uint bits = runs[n][i]; \
                if (is_selected(bits, uint(first + n < p.images))) { statement; } \
            } \
    }
#define FOR_RUN [[unroll]] for (uint i = 0; i < RUN; i++)

Unpacked run_of(uint image) {
    ivec2 at = grid_position();
#ifdef VOLUME
    uint plane = plane_index() * p.images + image;
#else
    uint plane = image * PLANES + plane_index();
#endif
    return input_span(0, SRC_TYPE, RUN, CHANNELS, 1, at.x, uvec3(plane, at.y, 0), true, 0);
}

Unpacked results;

#if defined(MINIMUM) || defined(MAXIMUM)
void project() {
    FOR_RUN results[i] = NEVER_PICKED;  // which for floats is a NaN's key
    FOR_EACH(results[i] = pick(results[i], key_of(bits, 0)))
    FOR_RUN results[i] = bits_of(results[i]);
}

#elif defined(MEDIAN)
float midpoint(uint low, uint high) {
#if SRC_FLOAT
    float a = float_of(bits_of(low), SRC_TYPE), b = float_of(bits_of(high), SRC_TYPE);
    precise float middle = max(abs(a), abs(b)) > 1 ? a * 0.5 + b * 0.5 : (a + b) * 0.5;
#else
    precise float middle = float_of(bits_of(low + (high - low) / 2), SRC_TYPE) + float(high - low & 1u) * 0.5;
#endif
    return middle;
}

// The lower middle key is the greatest that fewer than half of all are below. It is found two bits at a time.
void project() {
    uint counts[RUN], lows[RUN], highs[RUN], greatest[RUN], reached[RUN];
    FOR_RUN lows[i] = 0;
    [[dont_unroll]] for (int shift = SRC_BITS - 2; shift >= 0; shift -= 2) {
        uvec3 below[RUN];
        FOR_RUN below[i] = uvec3(0), counts[i] = 0;
        FOR_EACH(counts[i]++; below[i] += uvec3(lessThan(uvec3(key_of(bits, 0)), lows[i] | uvec3(1, 2, 3) << shift)))
        FOR_RUN {
            uvec3 passed = uvec3(lessThan(2 * below[i], uvec3(counts[i])));
            lows[i] |= passed.x + passed.y + passed.z << shift;
        }
    }
    FOR_RUN highs[i] = ALL_BITS, greatest[i] = reached[i] = 0;
    FOR_EACH(uint key = key_of(bits, 0); greatest[i] = max(greatest[i], key); reached[i] += uint(key <= lows[i]);
             highs[i] = min(highs[i], key > lows[i] ? key : ALL_BITS))
    FOR_RUN {
        bool is_lost = counts[i] == 0 || SRC_FLOAT && greatest[i] == ALL_BITS;
        results[i] = is_lost ? NAN : floatBitsToUint(midpoint(lows[i], 2 * reached[i] > counts[i] ? lows[i] : highs[i]));
    }
}

#else
// A sum of floats, with what its additions have rounded away (Knuth's two-sum).
void add(inout vec2 sum, float term) {
    precise float next = sum.x + term, taken = next - sum.x, lost = sum.y + ((sum.x - (next - taken)) + (term - taken));
    sum = vec2(next, lost);
}

float total_of(vec2 sum) {
    precise float total = size_bits(sum.y) < INFINITY_BITS ? sum.x + sum.y : sum.x;
    return total;
}

#if SRC_FLOAT
#define Sum vec2
void take(inout Sum sum, uint bits) { add(sum, float_of(bits, SRC_TYPE)); }
uint sum_bits(Sum sum) { return floatBitsToUint(total_of(sum)); }

float deviation(uint bits, float mean, float scale) {
    precise float difference = float_of(bits, SRC_TYPE) * scale - mean * scale;
    return difference;
}
#else
#define Sum Wide
void take(inout Sum sum, uint bits) { sum = wide_add(sum, wide(integer_of(bits, SRC_TYPE))); }
uint sum_bits(Sum sum) { return saturated(wide_abs(sum).y == 0 ? wide_abs(sum).x : ~0u, wide_is_negative(sum), S32); }

float total_of(Wide sum) {
    Wide size = wide_abs(sum);  // of at most 48 bits
    precise float total = float(wide_shift_right(size, 24).x) * 16777216.0 + float(size.x & 0xFFFFFFu);
    return wide_is_negative(sum) ? -total : total;
}

// From a whole number near the mean, because a float does not hold every int32.
float deviation(uint bits, float mean, float scale) {
    int value = integer_of(bits, SRC_TYPE), middle = int(roundEven(clamp(mean, -2147483648.0, 2147483520.0)));
    return value < middle ? -float(uint(middle) - uint(value)) : float(uint(value) - uint(middle));
}
#endif

void project() {
    Sum sums[RUN];
    uint counts[RUN], sizes[RUN];
    FOR_RUN sums[i] = Sum(0), counts[i] = sizes[i] = 0;
    FOR_EACH(take(sums[i], bits); counts[i]++; sizes[i] = max(sizes[i], size_bits(float_of(bits, SRC_TYPE))))
#ifdef SUM
    FOR_RUN results[i] = sum_bits(sums[i]);
#else
    float means[RUN];
    FOR_RUN means[i] = divided(total_of(sums[i]), float(counts[i]));
#ifdef STDDEV
    // The deviations are scaled so that their squares stay in range. Their own mean makes up for the error of the first.
    int powers[RUN];
    vec2 offsets[RUN], squares[RUN];
    FOR_RUN powers[i] = SRC_FLOAT ? power_near(sizes[i]) : 0, offsets[i] = squares[i] = vec2(0);
    FOR_EACH(add(offsets[i], deviation(bits, means[i], two_to_the(-powers[i]))))
    FOR_RUN offsets[i].x = divided(total_of(offsets[i]), float(counts[i]));
    FOR_EACH(precise float apart = deviation(bits, means[i], two_to_the(-powers[i])) - offsets[i].x;
             precise float square = apart * apart; add(squares[i], square))
    FOR_RUN {
        precise float spread = sqrt(divided(total_of(squares[i]), float(counts[i]))) * two_to_the(powers[i]);
        results[i] = counts[i] == 0 || sizes[i] >= INFINITY_BITS ? NAN : floatBitsToUint(spread);
    }
#else
    FOR_RUN results[i] = counts[i] == 0 ? NAN : floatBitsToUint(means[i]);
#endif
#endif
}
#endif

void main() {
    if (!inside_result(grid_position())) return;
    project();
    store(grid_position(), results);
}
