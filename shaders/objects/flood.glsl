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

#ifdef VOLUME
const uvec3 BLOCK = uvec3(8, 8, 4);
#else
const uvec3 BLOCK = uvec3(16, 16, 1);
#endif
const uint UNKNOWN = 1u << 30;

layout(binding = QUEUE) coherent restrict buffer Queue { uvec2 queue[]; };

#define QUEUE_HEAD queue[2 * TABLE_START(QUEUE)]
#define QUEUE_ENTRY(n) queue[2 * TABLE_START(QUEUE) + 1 + (n)]
#define RING(place) QUEUE_ENTRY((QUEUE_HEAD.y + (place)) % uint(geometry.images[QUEUE].width - 1)).x

uvec3 block_counts() { return (uvec3(image_size()) + BLOCK - 1) / BLOCK; }

// The place that has this number, in the raster order of a box.
ivec3 place_in(uvec3 box, uint number) {
#ifdef VOLUME
    return ivec3(number % box.x, number / box.x % box.y, number / box.x / box.y);
#else
    return ivec3(number % box.x, number / box.x, 0);
#endif
}

void enqueue_block_of(ivec3 at) {
    uvec3 own = uvec3(at.xy, slice_of(at)) / BLOCK;
    uint block = (own.z * block_counts().y + own.y) * block_counts().x + own.x;
    if (atomic_load(QUEUE_ENTRY(block).y) != 0 || atomicExchange(QUEUE_ENTRY(block).y, 1) != 0) return;
    uint place = atomicAdd(QUEUE_HEAD.x, 1);
    RING(place) = block;
}

#endif
