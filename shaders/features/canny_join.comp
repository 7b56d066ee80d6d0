#version 450
// Joins, in place, the sets of cells that touch. One pass is enough for an edge of any length.
// Options:
#extension GL_GOOGLE_include_directive : require
#include "atomic_load.glsl"
#include "cells.glsl"

layout(binding = 1) coherent buffer Cells { uint cells[]; };

#define NODE(number) cells[cell_word(geometry.images[1], number)]
#define READ(number) atomic_load(NODE(number))
#include "forest.glsl"

void main() {
    const ivec2 STEPS[4] = {{-1, 0}, {-1, -1}, {0, -1}, {1, -1}};
    const uint OURS[4] = {TOP_LEFT | BOTTOM_LEFT, TOP_LEFT, TOP_LEFT | TOP_RIGHT, TOP_RIGHT};
    const uint THEIRS[4] = {TOP_RIGHT | BOTTOM_RIGHT, BOTTOM_RIGHT, BOTTOM_LEFT | BOTTOM_RIGHT, BOTTOM_LEFT};
    ivec2 at = grid_position();
    uvec2 size = uvec2(geometry.images[1].width, geometry.images[1].height);
    if (any(greaterThanEqual(uvec2(at), size))) return;
    uint number = cell_number(geometry.images[1], at), own = READ(number), others[4];
    if (own == 0) return;

    [[unroll]] for (int i = 0; i < 4; i++) {
        bool wanted = (own & OURS[i]) != 0 && all(lessThan(uvec2(at + STEPS[i]), size));
        others[i] = wanted ? READ(cell_number(geometry.images[1], at + STEPS[i])) : 0;
    }
    [[unroll]] for (int i = 0; i < 4; i++)
        if ((others[i] & THEIRS[i]) != 0)
            join(root_of(number, own), root_of(cell_number(geometry.images[1], at + STEPS[i]), others[i]));
}
