// The input between its pixels. With BILINEAR four pixels are mixed; otherwise the one at the floor is copied.
// A sample is of GROUP channels at once.
#ifndef SAMPLE_GLSL
#define SAMPLE_GLSL
#include "read.glsl"
#include "wide.glsl"

// 32.32 fixed point. The host has added half a weight step, so that cutting the fraction short rounds it.
struct Point { Wide x, y; };

ivec2 whole_part(Point at) { return ivec2(at.x.y, at.y.y); }

#ifdef BILINEAR
const int TAPS = 2;  // per axis

#if SRC_FLOAT
const int WEIGHT_BITS = 24;

// A zero weight must not let a NaN or an infinity in.
float blend(float a, float b, float weight) { return weight == 0 ? a : a * (1 - weight) + b * weight; }

uint interpolate(vec4 corners, ivec2 weight, bool nearest) {
    vec2 share = vec2(weight) * (1.0 / (1 << WEIGHT_BITS));
    return result_bits(blend(blend(corners.x, corners.y, share.x), blend(corners.z, corners.w, share.x), share.y));
}
#define Corners vec4

#elif SRC_BITS == 8
const int WEIGHT_BITS = 11, ONE = 1 << WEIGHT_BITS;  // the total stays below 2^30

uint interpolate(ivec4 corners, ivec2 weight, bool nearest) {
    ivec2 rows = corners.xz * (ONE - weight.x) + corners.yw * weight.x;
    return uint(rows.x * (ONE - weight.y) + rows.y * weight.y + (nearest ? ONE * ONE / 2 : 0)) >> (2 * WEIGHT_BITS);
}
#define Corners ivec4

#else
const int WEIGHT_BITS = 20, ONE = 1 << WEIGHT_BITS;  // the total stays below 2^56

Wide blend(Wide a, Wide b, int weight) {
    return wide_add(wide_multiply(a, Wide(ONE - weight, 0)), wide_multiply(b, Wide(weight, 0)));
}

uint interpolate(ivec4 corners, ivec2 weight, bool nearest) {
    Wide top = blend(wide(corners.x), wide(corners.y), weight.x);
    Wide total = blend(top, blend(wide(corners.z), wide(corners.w), weight.x), weight.y);
    const int HIGH_BITS = 2 * WEIGHT_BITS - 32;
    int magnitude = int(wide_abs(total).y + (nearest ? 1 << (HIGH_BITS - 1) : 0)) >> HIGH_BITS;
    return result_bits(wide_is_negative(total) ? -magnitude : magnitude);
}
#define Corners ivec4
#endif

ivec2 weights(Point at) { return ivec2(uvec2(at.x.x, at.y.x) >> (32 - WEIGHT_BITS)); }
#else
const int TAPS = 1;
#endif

// Whether all the pixels of this sample are inside the image.
bool sample_is_inside(Point at) { return all(lessThan(uvec2(whole_part(at)), uvec2(source_pixels() - (TAPS - 1)))); }

// The bits of channels `channel` and on, for a sample that is inside. `nearest` is the rounding of integers.
uvec4 load_sample(Point at, int channel, bool nearest) {
    ivec2 first = whole_part(at) * ivec2(CHANNELS, 1) + ivec2(channel, 0);
    uvec4 bits = uvec4(0);
#ifdef BILINEAR
    // Neighbours that fit in one span are loaded as one.
    const bool JOINT = CHANNELS <= 4 && 2 * CHANNELS * SRC_BITS <= 128;
    const int NEXT = JOINT ? GROUP : 0;
    uvec4 a = load_span(first, GROUP + NEXT), b = JOINT ? a : load_span(first + ivec2(CHANNELS, 0), GROUP);
    uvec4 c = load_span(first + ivec2(0, 1), GROUP + NEXT), d = JOINT ? c : load_span(first + ivec2(CHANNELS, 1), GROUP);
    [[unroll]] for (int i = 0; i < GROUP; i++) {
        Corners corners = Corners(run_value(a, i), run_value(b, NEXT + i), run_value(c, i), run_value(d, NEXT + i));
        bits[i] = interpolate(corners, weights(at), nearest);
    }
#else
    uvec4 span = load_span(first, GROUP);
    [[unroll]] for (int i = 0; i < GROUP; i++) bits[i] = element_bits(span[i / SRC_PER_WORD], i);
#endif
    return bits;
}

// The same for a sample anywhere.
uvec4 read_sample(Point at, int channel, bool nearest) {
    ivec2 size = source_pixels(), whole = whole_part(at);
    ivec2 first = ivec2(border_index(whole.x, size.x), border_index(whole.y, size.y));
    uvec4 bits = uvec4(0);
#ifdef BILINEAR
    ivec2 second = ivec2(border_index(whole.x + 1, size.x), border_index(whole.y + 1, size.y));
    [[unroll]] for (int i = 0; i < GROUP; i++) {
        Corners corners;
        [[unroll]] for (int j = 0; j < 4; j++)
            corners[j] = element_value(read_mapped(mix(first, second, bvec2(j & 1, j & 2)), channel + i), 0);
        bits[i] = interpolate(corners, weights(at), nearest);
    }
#else
    [[unroll]] for (int i = 0; i < GROUP; i++) bits[i] = read_mapped(first, channel + i);
#endif
    return bits;
}

#endif
