#version 450
// A pass of a merge sort over a list of collect.comp: every WAYS sorted runs become one. Each entry finds its place by
// counting those before it. The order is by position; with STRONGEST_FIRST, that only settles ties.
// Options: WAYS=8 STRONGEST_FIRST
#extension GL_GOOGLE_include_directive : require
#include "grid.glsl"

layout(binding = 0) readonly restrict buffer Runs { uvec2 runs[]; };
layout(binding = 1) writeonly restrict buffer Merged { uvec2 merged[]; };
layout(binding = 4) uniform Params {
    uint run_length;  // a power of two
    uint most;        // entries, after which the list is cut off
} p;

bool precedes(uvec2 a, uvec2 b) {
#ifdef STRONGEST_FIRST
    if (a.y != b.y) return int(a.y) > int(b.y);
#endif
    return a.x < b.x;
}

void main() {
    uint from = 2 * row_start(geometry.images[0], 0), to = 2 * row_start(geometry.images[1], 0), count = runs[from].x;
    uint index = grid_position().x;
    if (index == 0) merged[to] = uvec2(min(count, p.most), 0);
    if (index >= count) return;

    uvec2 own = runs[from + 1 + index];
    uint start = index & ~(WAYS * p.run_length - 1), place = start, before[WAYS];
    [[unroll]] for (uint way = 0; way < WAYS; way++) before[way] = 0;
    if (count > p.run_length) {
        for (uint step = p.run_length + OPAQUE_ZERO; step > 0; step /= 2) {
            [[unroll]] for (uint way = 0; way < WAYS; way++) {
                uint tried = before[way] + step, entry = start + way * p.run_length + tried;
                bool precedent = precedes(runs[from + min(entry, count)], own);  // the loads are in flight together
                if (precedent && tried <= p.run_length && entry <= count) before[way] = tried;
            }
        }
        [[unroll]] for (uint way = 0; way < WAYS; way++) place += before[way];
    } else {
        place = index;
    }
    if (place < p.most) merged[to + 1 + place] = own;
}
