#version 450
// From cells that have been joined, to 255 for the candidates in the strong set and 0 elsewhere.
// Options:
#extension GL_GOOGLE_include_directive : require
#define RUN 8
#include "cells.glsl"
#include "inputs.glsl"
#include "store.glsl"

void main() {
    ivec2 run = grid_position();
    if (!inside_result(run)) return;
    uvec4 cells = input_unit(0, 4, row_start(geometry.images[0], run.y >> 1), run.x);
    uvec4 in_row = cells >> 28 + 2 * (run.y & 1) & 3u, parents = cells & PARENT;
    // What follows the last cell of a row is not a cell.
    in_row *= uvec4(lessThan(4 * run.x + ivec4(0, 1, 2, 3), ivec4(geometry.images[0].width)));
    parents *= min(in_row, 1);

    // Four ways to a root are taken side by side, so that their loads are in flight together.
    for (bvec4 going; any(going = lessThan(parents - 1, uvec4(STRONG - 1)));)
        [[unroll]] for (int i = 0; i < 4; i++)
            if (going[i]) parents[i] = input_unit(0, 1, 0, cell_word(geometry.images[0], parents[i])).x & PARENT;

    Unpacked marks;
    [[unroll]] for (int i = 0; i < RUN; i++) marks[i] = parents[i / 2] == STRONG ? 255 * (in_row[i / 2] >> (i & 1) & 1u) : 0;
    store(run, marks);
}
