#version 450
// Joins each segment to those that it touches on its left and in the row above. One pass is enough for any shape.
// The mask is read only with EQUAL.
// Options: DATA_TYPE_* EQUAL DIAGONALS
#extension GL_GOOGLE_include_directive : require
#define INPUTS 2
#include "atomic_load.glsl"
#include "inputs.glsl"
#include "segments.glsl"

layout(binding = 2) coherent buffer Nodes { uint nodes[]; };

#define NODE(number) nodes[NODE_WORD(2, number)]
#include "forest.glsl"

#ifdef DIAGONALS
const int REACH = 1;
#else
const int REACH = 0;
#endif

// The pixels that are set, and those that start a segment, in the strip of any pixel.
uvec2 strip_at(ivec2 at) {
    if (any(greaterThanEqual(uvec2(at), uvec2(p.width, p.height)))) return uvec2(0);
    return input_unit(1, 4, STRIP_CHUNK(1, at.y * strips_per_row() + at.x / 32), 0).xy;
}

// The same for the 32 pixels from one step beside a strip's corner.
uvec2 bits_from(ivec2 corner, ivec2 step) {
    uvec2 middle = strip_at(corner + ivec2(0, step.y)), beside = step.x == 0 ? middle : strip_at(corner + step * ivec2(32, 1));
    return step.x == 0 ? middle : step.x < 0 ? middle << 1 | beside >> 31 : middle >> 1 | beside << 31;
}

void main() {
    ivec2 corner = ivec2(corner_of(grid_position().x));
    uvec2 own = strip_at(corner);
    if (own.x == 0) return;
    [[dont_unroll]] for (int n = -REACH; n <= REACH + 1; n++) {
        ivec2 step = n > REACH ? ivec2(-1, 0) : ivec2(n, -1);
        uvec2 other = bits_from(corner, step);
        // Where two segments first meet, one of them starts.
        uint meetings = own.x & other.x & (step.y == 0 ? 1 : own.y | other.y);
#ifndef EQUAL
        if (step.x * step.y != 0) meetings &= ~strip_at(corner - ivec2(0, 1)).x;  // which joins them anyway
#endif
        for (; meetings != 0; meetings &= meetings - 1) {
            ivec2 at = corner + ivec2(findLSB(meetings), 0);
#ifdef EQUAL
            if (input_element(0, SRC_TYPE, at, plane_index()) != input_element(0, SRC_TYPE, at + step, plane_index())) continue;
#endif
            join(root_of(segment_at(uvec2(at), own.y)), root_of(segment_at(uvec2(at + step), strip_at(at + step).y)));
        }
    }
}
