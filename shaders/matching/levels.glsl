// An image that is matched is first made whole numbers of at most 2^21, about the middle of each channel's range. The sums over a
// window, and so its variance, are then exact. A record of sums is two Wides: that of the levels plus 2^21, with the count of
// pixels that are not finite from bit 43 on; and that of the levels' squares, modulo 2^64.
#ifndef LEVELS_GLSL
#define LEVELS_GLSL
#include "inputs.glsl"
#include "scaling.glsl"
#include "wide.glsl"

// A level is (pixel - middle) / 2^power.
struct Scale { vec4 middles; int power; };

float value_of(int ranked) { return SRC_FLOAT ? float_of(abs(ranked), SRC_TYPE) * sign(ranked) : ranked; }

// From an input that has the extremes as reduce.comp records them.
Scale scale_of(int which, uint plane) {
    vec4 middles = vec4(0);
    float reach = 0;
    [[unroll]] for (int c = 0; c < CHANNELS; c++) {
        ivec2 ranks = ivec2(input_unit(which, 2, row_start(geometry.images[which], 0, plane), 3 * c));
        precise vec2 halves = ranks.x > ranks.y ? vec2(0) : 0.5 * vec2(value_of(ranks.x), value_of(ranks.y));
        middles[c] = halves.x + halves.y, reach = max(reach, halves.y - halves.x);
    }
    return Scale(middles, max(int(size_bits(reach) >> 23) - 127 - 20, -126));
}

uvec4 record_of(float level) {
    if (size_bits(level) >= INFINITY_BITS) return uvec4(0, 1 << 11, 0, 0);
    return uvec4(int(level) + (1 << 21), 0, wide_signed_product(int(level), int(level)));
}
uvec4 plus(uvec4 a, uvec4 b) { return uvec4(wide_add(a.xy, b.xy), wide_add(a.zw, b.zw)); }
uvec4 minus(uvec4 a, uvec4 b) { return plus(a, uvec4(wide_negate(b.xy), wide_negate(b.zw))); }

float real_of(Wide size) { return float(size.y) * 4294967296.0 + float(size.x); }

// The mean of so many levels, and the sum of their squared deviations, which is exactly 0 if they are equal.
vec2 moments_of(uvec4 record, int count) {
    if (record.y >= 1 << 11) return vec2(uintBitsToFloat(0x7FC00000u));
    float share = 1 / float(count);
    Wide sum = wide_add(record.xy, wide_signed_product(-count, 1 << 21));
    int near = int(real_of(record.xy) * share) - (1 << 21);
    near += int(round(float(int(sum.x - uint(near) * count)) * share));
    int left = int(sum.x - uint(near) * count);
    Wide squares = wide_add(record.zw, wide_multiply(wide_add(sum, wide(left)), wide(-near)));
    return vec2(float(near) + float(left) * share, max(real_of(squares) - float(left) * (float(left) * share), 0));
}

#endif
