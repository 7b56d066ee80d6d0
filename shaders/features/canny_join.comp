#version 450
// Joins, in place, the sets of cells that touch. One pass is enough for an edge of any length.
//
// No invocation waits for another. A parent always ranks higher than its child, so a value that is out of date is still
// an ancestor. Ranks are scrambled numbers, which keeps trees shallow whatever the shape of the edge.
// Options:
#extension GL_GOOGLE_include_directive : require
#include "atomic_load.glsl"
#include "cells.glsl"

layout(binding = 1) coherent buffer Cells { uint cells[]; };

#define CELL(number) cells[cell_word(geometry.images[1], number)]
#define READ(number) atomic_load(CELL(number))

uint rank_of_cell(uint number) {
    uint scrambled = (number ^ STRONG) * 0x9E3779B1u;  // one to one, and 0 for STRONG
    return ~((scrambled ^ scrambled >> 15) * 0x85EBCA6Bu);
}

// Starts at a cell, given a parent that it has or had, and shortens the way behind it.
uint root_of(uint number, uint cell) {
    uint parent = cell & PARENT;
    while (parent != ROOT && parent != STRONG) {
        uint next = READ(parent);
        if ((next & PARENT) != ROOT) atomicCompSwap(CELL(number), cell, cell & ~PARENT | next & PARENT);
        number = parent, cell = next, parent = next & PARENT;
    }
    return parent == ROOT ? number : STRONG;
}

void join(uint a, uint b) {
    while (a != b) {
        uint low = rank_of_cell(a) < rank_of_cell(b) ? a : b, high = a ^ b ^ low;
        uint cell = READ(low) & ~PARENT, found = atomicCompSwap(CELL(low), cell, cell | high);
        if (found == cell) return;
        a = root_of(low, found), b = high == STRONG ? STRONG : root_of(high, READ(high));
    }
}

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
