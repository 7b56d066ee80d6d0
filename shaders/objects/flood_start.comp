#version 450
// Writes the delays that are 0 or 1, and puts the blocks that have others in a queue that starts as zeros. See flood.glsl.
// Options: CONNECTIVITY=1 VOLUME
#extension GL_GOOGLE_include_directive : require
#define QUEUE 3
#include "flood.glsl"

layout(binding = 0) readonly restrict buffer Levels { uint levels[]; };
layout(binding = 1) readonly restrict buffer Markers { uint markers[]; };
layout(binding = 2) writeonly restrict buffer Delays { uint delays[]; };

void main() {
    ivec3 at = ivec3(grid_position(), OWN_SLICE);
    if (!is_inside(at)) return;
    uint level = levels[WORD(0, at)], greatest = 0;
    [[unroll]] for (int n = 0; n < NEIGHBOURS; n++) greatest = max(greatest, levels[WORD(0, neighbour(at, n))]);
    uint delay = level == 0 || markers[WORD(1, at)] != 0 ? 0 : greatest > level ? 1 : UNKNOWN;
    delays[WORD(2, at)] = delay;
    if (delay == UNKNOWN) enqueue_block_of(at);
}
