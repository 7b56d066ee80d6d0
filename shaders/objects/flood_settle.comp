#version 450
// Lowers the delays of a listed block until they agree with their neighbours', and queues the blocks which that affects.
// Delays only fall, and they end the same in any order. See flood.glsl.
// Options: DIAGONALS VK_WORKGROUP_X=128 VK_WORKGROUP_Y=1
#extension GL_GOOGLE_include_directive : require
#define QUEUE 3
#include "flood.glsl"

layout(binding = 0) readonly restrict buffer Levels { uint levels[]; };
layout(binding = 1) readonly restrict buffer Taken { uint taken[]; };
layout(binding = 2) coherent restrict buffer Delays { uint delays[]; };

const uint LANES = 128, SIDE = BLOCK + 2, EACH = BLOCK * BLOCK / LANES;

shared uint near[SIDE * SIDE], last_change;

#define NEAR(at) near[((at).y + 1) * SIDE + (at).x + 1]

ivec2 own_pixel(uint k) { return ivec2(gl_LocalInvocationIndex % BLOCK, (gl_LocalInvocationIndex + k * LANES) / BLOCK); }

// A bit for each neighbour of the same level.
uint peers_of(ivec2 at) {
    uint level = levels[WORD(0, at)], peers = 0;
    [[unroll]] for (int n = 0; n < NEIGHBOURS; n++)
        peers |= uint(levels[WORD(0, neighbour(at, n))] == level && is_inside(at + STEPS[n])) << n;
    return peers;
}

void main() {
    uint list = 4 * row_start(geometry.images[1], 0);
    bool is_listed = group_run() < taken[list];
    uint block = is_listed ? taken[list + 1 + group_run()] : 0, peers[EACH], first[EACH], own[EACH];
    ivec2 corner = BLOCK * ivec2(block % blocks_per_row(), block / blocks_per_row());
    [[unroll]] for (uint k = 0; k < (SIDE * SIDE + LANES - 1) / LANES; k++) {
        uint n = gl_LocalInvocationIndex + k * LANES;
        ivec2 at = corner + ivec2(n % SIDE, n / SIDE) - 1;
        if (n < SIDE * SIDE) near[n] = is_listed && is_inside(at) ? atomic_load(delays[WORD(2, at)]) : 0;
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
            for (behind &= peers[k]; behind != 0; behind &= behind - 1) enqueue_block_of(corner + own_pixel(k) + STEPS[findLSB(behind)]);
        }
    }
}
