#version 450
// For each descriptor in the list of input 0, finds the two in that of input 1 that differ from it in the fewest bits. An entry of
// the result is (the nearest's number, its distance, the second's, whether it is kept), and 1023 stands for no distance. With
// MUTUAL, input 2 is the result for the other way around, which must agree. A workgroup takes one descriptor, of CHUNKS chunks.
// Options: CHUNKS=2 INPUTS=2 MUTUAL
#extension GL_GOOGLE_include_directive : require
#include "inputs.glsl"

layout(binding = INPUTS) writeonly restrict buffer Nearest { uvec4 nearest[]; };
layout(binding = 4) uniform Params {
    uvec2 planes;   // of each list
    uvec2 entries;  // their chunks, of which the descriptor has the last
} p;

const uint LANES = gl_WorkGroupSize.x, NUMBER_BITS = 22;

shared uint best, second;  // a distance and a number

uint start_of(int which) { return row_start(geometry.images[which], 0, plane_index() % p.planes[which]); }
uvec4 chunk_of(int which, uint number, uint chunk) { return input_unit(which, 4, start_of(which), (number + 2) * p.entries[which] - CHUNKS + chunk); }

void main() {
    uint index = group_run(), lane = gl_LocalInvocationIndex, count = input_unit(0, 1, start_of(0), 0).x;
    uint others = index < count ? input_unit(1, 1, start_of(1), 0).x : 0;
    if (lane == 0) best = second = ~0u;
    uvec4 own[CHUNKS];
    [[unroll]] for (uint n = 0; n < CHUNKS; n++) own[n] = chunk_of(0, index < count ? index : ~0u, n);
    uvec2 least = uvec2(~0u);
    for (uint other = lane; other < others; other += LANES) {
        ivec4 bits = ivec4(0);
        [[unroll]] for (uint n = 0; n < CHUNKS; n++) bits += bitCount(own[n] ^ chunk_of(1, other, n));
        uint key = uint(bits.x + bits.y + bits.z + bits.w) << NUMBER_BITS | other;
        least = uvec2(min(least.x, key), min(least.y, max(least.x, key)));
    }
    barrier();
    atomicMin(best, least.x);
    barrier();
    atomicMin(second, least.x == best ? least.y : least.x);
    barrier();

    uint head = row_start(geometry.images[INPUTS], 0), number = best & (1 << NUMBER_BITS) - 1;
    if (lane == 0 && index == 0) nearest[head] = uvec4(count, 0, 0, 0);
    if (lane > 0 || index >= count) return;
    bool kept = others > 0;
#ifdef MUTUAL
    if (kept) kept = input_unit(2, 4, row_start(geometry.images[2], 0), 1 + number).x == index;
#endif
    nearest[head + 1 + index] = uvec4(number, uvec2(best, second) >> NUMBER_BITS, kept);
}
