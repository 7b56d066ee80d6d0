#version 450
// The pixel of a rank among those under any mask, from the result of bit_planes.comp: the portable path.
//
// The result is found a bit at a time, from the highest, by counting the remaining candidates whose bit is 0 (Danielsson,
// "Getting the median faster", 1981). One word holds the candidates of 32 pixels, which are a piece of the mask.
// PIECES is at least the number of those. Up to 32 of them stay in registers.
// Options: DATA_TYPE_* CHANNELS=1 PIECES=8
#extension GL_GOOGLE_include_directive : require
#define RUN SRC_PER_WORD
#include "inputs.glsl"
#include "order.glsl"
#include "store.glsl"

layout(binding = 4) uniform Params { uint count, place, depth, source_depth; } p;
layout(binding = 6) uniform Mask { uvec4 pieces[PIECES]; };  // (x, y, z, its pixels)

#if PIECES <= 32
#define EACH_PIECE [[unroll]] for (uint n = 0; n < PIECES; n++)
#else
#define EACH_PIECE [[dont_unroll]] for (uint n = 0; n < p.count + OPAQUE_ZERO; n++)
#endif

uint key_at(uvec3 corner, uint channel) {
    uint candidates[PIECES], ones[PIECES], below = p.place, key = 0;
    EACH_PIECE candidates[n] = pieces[n].w;
    [[dont_unroll]] for (int bit = SRC_BITS - 1; bit >= 0; bit--) {
        uint zeros = 0;
        EACH_PIECE {
            uvec3 at = corner + pieces[n].xyz;
            uint row = row_start(geometry.images[0], int(at.y), at.z), word = (at.x / 32 * CHANNELS + channel) * SRC_BITS + bit;
            uint low = input_unit(0, 1, row, word).x, high = input_unit(0, 1, row, word + CHANNELS * SRC_BITS).x;
            ones[n] = candidates[n] & (low >> at.x % 32 | high << 1 << 31 - at.x % 32);
            zeros += bitCount(candidates[n] ^ ones[n]);
        }
        bool is_one = zeros <= below;
        key = 2 * key + uint(is_one), below -= is_one ? zeros : 0;
        EACH_PIECE candidates[n] = ones[n] ^ (is_one ? 0 : candidates[n]);
    }
    return key;
}

void main() {
    ivec2 run = grid_position();
    if (!inside_result(run)) return;
    uint word = 0, plane = plane_index() / p.depth * p.source_depth + plane_index() % p.depth;
    [[dont_unroll]] for (uint i = 0; i < RUN; i++) {
        uint element = min(run.x * RUN + i, result_elements().x - 1);
        word |= bits_of(key_at(uvec3(element / CHANNELS, run.y, plane), element % CHANNELS)) << i * SRC_BITS;
    }
    Unpacked result;
    [[unroll]] for (int i = 0; i < RUN; i++) result[i] = element_bits(word, i);
    store(run, result);
}
