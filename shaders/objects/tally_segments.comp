#version 450
// Makes each segment's root its parent, and tallies it there. The tally is the complement of the object's first segment;
// with AREA, its area; and with BORDER, whether it touches the image's edge.
// Options: EQUAL AREA|BORDER VOLUME
#extension GL_GOOGLE_include_directive : require
#define BY_TABLE
#include "atomic_load.glsl"
#include "segments.glsl"

layout(binding = 0) readonly restrict buffer Strips { uvec4 strips[]; };
layout(binding = 1) coherent buffer Nodes { uint nodes[]; };

#define NODE(number) nodes[NODE_WORD(1, number)]
#define TALLY(number) nodes[NODE_WORD(1, number) + 1]
#include "forest.glsl"

void main() {
    uvec2 corner = corner_of(grid_position().x);
    if (corner.y >= p.height) return;
    uvec2 strip = strips[STRIP_CHUNK(0, grid_position().x)].xy;
    for (uint left = strip.y; left != 0; left &= left - 1) {
        uint first = findLSB(left), length = findLSB(~((strip.x & ~strip.y) >> first >> 1)) + 1;
        uvec2 at = corner + uvec2(first, 0);
        uint segment = segment_from(at), root = root_of(segment);
        if (root != segment) atomicExchange(NODE(segment), root);
        // The tally is read first, or the segments of a large object would queue for it.
#if defined(AREA)
        if (atomic_load(TALLY(root)) < p.enough) atomicAdd(TALLY(root), length);
#elif defined(BORDER)
        uvec2 row = row_and_slice(at.y);
        bool touches = at.x == 0 || row.x == 0 || at.x + length == p.width || row.x + 1 == p.slice_height;
#ifdef VOLUME
        touches = touches || row.y == 0 || row.y + 1 == p.depth;
#endif
        if (touches) atomicOr(TALLY(root), 1);
#else
        if (atomic_load(TALLY(root)) < ~segment) atomicMax(TALLY(root), ~segment);
#endif
    }
}
