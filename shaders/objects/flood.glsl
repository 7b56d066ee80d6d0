// What the passes of a watershed share.
//
// A pixel's level is the key of the lowest pass between it and a marker. Keys fall as heights rise, and 0 is out of reach.
// Its delay orders the pixels of one level: it is 0 at a marker, 1 beside a greater level, and otherwise one more than the
// least among its neighbours of the same level.
//
// Delays settle block by block. The queue, which is binding QUEUE, has the head (how many blocks wait, where the first is).
// Entry 1 + n is (place n of a ring of blocks, whether block n waits).
#ifndef FLOOD_GLSL
#define FLOOD_GLSL
#include "atomic_load.glsl"
#include "neighbours.glsl"

const int BLOCK = 16;
const uint UNKNOWN = 1u << 30;

layout(binding = QUEUE) coherent restrict buffer Queue { uvec2 queue[]; };

#define QUEUE_HEAD queue[2 * row_start(geometry.images[QUEUE], 0)]
#define QUEUE_ENTRY(n) queue[2 * row_start(geometry.images[QUEUE], 0) + 1 + (n)]
#define RING(place) QUEUE_ENTRY((QUEUE_HEAD.y + (place)) % uint(geometry.images[QUEUE].width - 1)).x

uint blocks_per_row() { return (image_size().x + BLOCK - 1) / BLOCK; }

void enqueue_block_of(ivec2 at) {
    uint block = at.y / BLOCK * blocks_per_row() + at.x / BLOCK;
    if (atomic_load(QUEUE_ENTRY(block).y) != 0 || atomicExchange(QUEUE_ENTRY(block).y, 1) != 0) return;
    uint place = atomicAdd(QUEUE_HEAD.x, 1);
    RING(place) = block;
}

#endif
