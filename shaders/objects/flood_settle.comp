#version 450
// Lowers the delays of a listed block until they agree with their neighbours', and queues the blocks which that affects.
// Delays only fall, and they end the same in any order. See flood.glsl.
// Options: CONNECTIVITY=1 VK_WORKGROUP_X=128 VK_WORKGROUP_Y=1 VOLUME
#extension GL_GOOGLE_include_directive : require
#define BY_TABLE
#define QUEUE 3
#include "flood.glsl"

layout(binding = 0) readonly restrict buffer Levels { uint levels[]; };
layout(binding = 1) readonly restrict buffer Taken { uint taken[]; };
layout(binding = 2) coherent restrict buffer Delays { uint delays[]; };

const ivec3 FRAME = ivec3(1, 1, BLOCK.z > 1);
const uvec3 FRAMED = BLOCK + 2 * FRAME;
const uint LANES = 128, NEAR_PIXELS = FRAMED.x * FRAMED.y * FRAMED.z, EACH = BLOCK.x * BLOCK.y * BLOCK.z / LANES;

shared uint near[NEAR_PIXELS], last_change;

#define NEAR(at) near[((slice_of(at) + FRAME.z) * FRAMED.y + (at).y + 1) * FRAMED.x + (at).x + 1]

ivec3 own_pixel(uint k) { return place_in(BLOCK, gl_LocalInvocationIndex + k * LANES); }

// STEPS[number], for a number that the compiler does not know, which would put the table in scratch memory.
ivec3 step_to(int number) {
    ivec3 step = ivec3(0);
    [[unroll]] for (int n = 0; n < NEIGHBOURS; n++) step = n == number ? STEPS[n] : step;
    return step;
}

// A bit for each neighbour of the same level.
uint peers_of(ivec3 at) {
    uint level = levels[WORD(0, at)], peers = 0;
    [[unroll]] for (int n = 0; n < NEIGHBOURS; n++)
        peers |= uint(levels[WORD(0, neighbour(at, n))] == level && is_inside(at + STEPS[n])) << n;
    return peers;
}

void main() {
    uint list = 4 * row_start(geometry.images[1], 0);
    bool is_listed = group_run() < taken[list];
    uint block = is_listed ? taken[list + 1 + group_run()] : 0, peers[EACH], first[EACH], own[EACH];
    ivec3 corner = ivec3(BLOCK) * place_in(block_counts(), block);
    [[unroll]] for (uint k = 0; k < (NEAR_PIXELS + LANES - 1) / LANES; k++) {
        uint n = gl_LocalInvocationIndex + k * LANES;
        ivec3 at = corner + place_in(FRAMED, n) - FRAME;
        if (n < NEAR_PIXELS) near[n] = is_listed && is_inside(at) ? atomic_load(delays[WORD(2, at)]) : 0;
    }
    if (gl_LocalInvocationIndex == 0) last_change = 0;
    barrier();
    [[unroll]] for (uint k = 0; k < EACH; k++)
        first[k] = own[k] = NEAR(own_pixel(k)), peers[k] = first[k] > 1 ? peers_of(corner + own_pixel(k)) : 0;

    uint turn = 0;
    do {
        turn++;
        [[unroll]] for (uint k = 0; k < EACH; k++)
            [[unroll]] for (int n = 0; n < NEIGHBOURS; n++)
                if ((peers[k] >> n & 1u) != 0) own[k] = min(own[k], NEAR(own_pixel(k) + STEPS[n]) + 1);
        barrier();
        [[unroll]] for (uint k = 0; k < EACH; k++)
            if (own[k] < NEAR(own_pixel(k))) NEAR(own_pixel(k)) = own[k], atomicMax(last_change, turn);
        barrier();
    } while (last_change == turn);

    [[unroll]] for (uint k = 0; k < EACH; k++) {
        if (own[k] < first[k]) {
            atomicMin(delays[WORD(2, corner + own_pixel(k))], own[k]);
            uint behind = 0;  // which can only lie in other blocks
            [[unroll]] for (int n = 0; n < NEIGHBOURS; n++) behind |= uint(NEAR(own_pixel(k) + STEPS[n]) > own[k] + 1) << n;
            for (behind &= peers[k]; behind != 0; behind &= behind - 1) enqueue_block_of(corner + own_pixel(k) + step_to(findLSB(behind)));
        }
    }
}
