#version 450
// Gives each set pixel its object's tally, and the others 0.
// Options: EQUAL VOLUME
#extension GL_GOOGLE_include_directive : require
#define DATA_TYPE_S32
#define RUN 4
#ifndef INPUTS
#define INPUTS 2
#endif
#include "inputs.glsl"
#include "segments.glsl"
#include "store.glsl"

uint tally_of(uint segment) {
    uvec2 node = input_unit(1, 2, 0, NODE_WORD(1, segment) / 2).xy;
    return node.x == 0 ? node.y : input_unit(1, 1, 0, NODE_WORD(1, node.x) + 1).x;
}

void main() {
    ivec2 run = grid_position();
    if (!inside_result(run)) return;
    uvec2 at = uvec2(run.x * RUN, OWN_SLICE * p.slice_height + run.y);
    uvec2 strip = input_unit(0, 4, STRIP_CHUNK(0, at.y * strips_per_row() + at.x / 32), 0).xy;
    uvec2 own = strip >> at.x % 32;
    uint tally = 0;
    Unpacked tallies;
    [[unroll]] for (uint i = 0; i < RUN; i++) {
        if (((i == 0 ? own.x : own.y) >> i & 1u) != 0) tally = tally_of(segment_at(at + uvec2(i, 0), strip.y));
        tallies[i] = tally * (own.x >> i & 1u);
    }
    store(run, tallies);
}
