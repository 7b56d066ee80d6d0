#version 450
// From orb_rank.comp's list, once it is sorted, takes the strongest corners of each level, and drops the level from their keys.
// What the coarser levels leave of their shares goes to the finer ones.
// Options:
#extension GL_GOOGLE_include_directive : require
#include "atlas.glsl"

layout(binding = 1) writeonly restrict buffer Chosen { uvec2 chosen[]; };

shared uint starts[MAX_LEVELS + 1];

uvec2 entry(uint index) { return input_unit(0, 2, row_start(geometry.images[0], 0), index).xy; }
int level_of(uint index) { return MAX_LEVELS - 1 - (int(entry(1 + index).y) >> KEY_BITS); }

void main() {
    uint count = entry(0).x, index = grid_position().x, head = 2 * row_start(geometry.images[1], 0);
    if (gl_LocalInvocationIndex <= MAX_LEVELS) {
        uint start = 0;
        for (uint step = 1u << max(findMSB(count), 0); step > 0; step /= 2)
            if (start + step <= count && level_of(start + step - 1) < gl_LocalInvocationIndex) start += step;
        starts[gl_LocalInvocationIndex] = start;
    }
    barrier();
    uint taken = 0, place = ~0u;
    [[unroll]] for (int n = MAX_LEVELS - 1; n >= 0; n--) {
        uint kept = min(starts[n + 1] - starts[n], levels[n].w - taken);
        if (index - starts[n] < kept) place = taken + index - starts[n];
        taken += kept;
    }
    if (index == 0) chosen[head] = uvec2(taken, 0);
    if (place != ~0u) chosen[head + 1 + place] = entry(1 + index) & uvec2(~0u, (1 << KEY_BITS) - 1);
}
