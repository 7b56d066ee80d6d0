#version 450
// A pass of a radix select (searches.glsl): from the counts of the keys' next byte, and unless it is the FIRST from
// the table so far, to the next table. The LAST stores a chunk for each percentile: its float64 and its float32.
// Options: DATA_TYPE_* FIRST LAST
#extension GL_GOOGLE_include_directive : require
#ifndef FIRST
#define INPUTS 2
#endif
#define RUN 1
#include "order.glsl"
#include "reals.glsl"
#include "searches.glsl"
#include "store.glsl"

// In xy, the float64 shares in ascending order. In z, where each of the caller's is among those.
layout(binding = 4) uniform Params { uvec4 shares[1024]; } p;

uvec4 counts_at(uint bin) { return input_unit(0, 4, row_start(geometry.images[0], grid_position().y), bin / 4); }

// Returns the byte in which a rank lies, and makes the rank one within that.
uint next_byte(uint first, inout uint nth) {
    uint byte = 0, below = 0, total = 0;
    [[dont_unroll]] for (uint bin = first; bin < first + RADIX; bin += 4) {
        uvec4 counts = counts_at(bin);
        [[unroll]] for (int i = 0; i < 4; i++) {
            total += counts[i];
            if (total <= nth) byte++, below = total;
        }
    }
    nth -= below;
    return min(byte, RADIX - 1);
}

// numpy's place in the sorted pixels, in float64.
void start(uint search, out uvec4 keys, out uvec4 weight) {
    uvec4 counts = uvec4(0);
    [[dont_unroll]] for (uint bin = 0; bin < RADIX; bin += 4) counts += counts_at(bin);
    uint count = counts.x + counts.y + counts.z + counts.w, last = max(count, 1) - 1;
    Real place = nearest(product_of(real_of(last), real_of_double(p.shares[search].xy)), 53);
    uint nth = place.power < -63 ? 0 : wide_shift_right(place.digits, -place.power).x;
    keys = uvec4(0, 0, nth, min(nth + 1, last));
    weight = uvec4(double_bits(sum_of(place, negated(real_of(nth)))), count == 0 || counts_at(NAN_BIN).x != 0, 0);
}

// numpy's interpolation, step for step. Beside an infinity, where that can give NaN, this gives the limit.
uvec3 interpolated(uvec2 bits, uvec4 weight) {
    const uvec3 NOT_A_NUMBER = uvec3(0, 0x7FF80000u, FLOAT_NAN);
    if (weight.z != 0) return NOT_A_NUMBER;
    if (weight.xy == Wide(0)) bits.y = bits.x;
#if SRC_FLOAT
    const int INFINITY = SRC_BITS == 16 ? 0x7C00 : 0x7F800000;
    ivec2 ranks = ivec2(rank_of(bits.x, SRC_TYPE), rank_of(bits.y, SRC_TYPE));
    bool below = ranks.x == -INFINITY, above = ranks.y == INFINITY;
    if (below || above) return below && above ? NOT_A_NUMBER : uvec3(0, 0x7FF00000u, FLOAT_INFINITY) | uvec3(0, below, below) << 31;
#endif
    Real from = real_of(bits.x, SRC_TYPE), to = real_of(bits.y, SRC_TYPE), share = real_of_double(weight.xy);
    Real gap = nearest(sum_of(to, negated(from)), 53);
    if (share.power >= -64) from = to, share = sum_of(share, negated(real_of(1u)));  // from a half on
    Real value = nearest(sum_of(from, nearest(product_of(gap, share), 53)), 53);
    return uvec3(double_bits(value), float_bits(value));
}

void main() {
    ivec2 at = grid_position();
    if (!inside_result(at)) return;
#ifdef LAST
    uint search = p.shares[at.x].z;
#else
    uint search = at.x;
#endif
#ifdef FIRST
    uvec4 keys, weight;
    start(search, keys, weight);
    uvec2 firsts = uvec2(0);
#else
    uvec4 keys = search_chunk(at.y, search, 0), weight = search_chunk(at.y, search, 1);
    uvec2 firsts = weight.z != 0 ? uvec2(0) : uvec2(first_bin(at.y, keys.x), first_bin(at.y, keys.y));
#endif
    keys.x = keys.x * RADIX + next_byte(firsts.x, keys.z);
    keys.y = keys.y * RADIX + next_byte(firsts.y, keys.w);

    uint row = row_start(geometry.images[INPUTS], at.y);
#ifdef LAST
    store_unit(0, 4, row, at.x, uvec4(interpolated(uvec2(bits_of(keys.x), bits_of(keys.y)), weight), 0));
#else
    store_unit(0, 4, row, 2 * at.x, keys);
    store_unit(0, 4, row, 2 * at.x + 1, weight);
#endif
}
