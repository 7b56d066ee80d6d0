#version 450
// Moves the first blocks of the queue to a list, as many as that has room for. One workgroup takes a plane. See flood.glsl.
// Options:
#extension GL_GOOGLE_include_directive : require
#define BY_TABLE
#define QUEUE 0
#include "flood.glsl"

layout(binding = 1) writeonly restrict buffer Taken { uint taken[]; };

void main() {
    uvec2 head = QUEUE_HEAD;
    uint count = min(head.x, geometry.images[1].width - 1), list = 4 * row_start(geometry.images[1], 0);
    for (uint n = gl_LocalInvocationIndex; n < count; n += gl_WorkGroupSize.x * gl_WorkGroupSize.y) {
        uint block = RING(n);
        taken[list + 1 + n] = block, QUEUE_ENTRY(block).y = 0;
    }
    memoryBarrierBuffer();
    barrier();
    if (gl_LocalInvocationIndex > 0) return;
    taken[list] = count;
    QUEUE_HEAD = uvec2(head.x - count, (head.y + count) % uint(geometry.images[QUEUE].width - 1));
}
