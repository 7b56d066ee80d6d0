#version 450
// Joins each segment to those that it touches on its left and in earlier rows. One pass is enough for any shape.
// The mask is read only with EQUAL.
// Options: DATA_TYPE_* EQUAL CONNECTIVITY=1 VOLUME
#extension GL_GOOGLE_include_directive : require
#define BY_TABLE
#define INPUTS 2
#include "atomic_load.glsl"
#include "inputs.glsl"
#include "segments.glsl"

layout(binding = 2) coherent buffer Nodes { uint nodes[]; };

#define NODE(number) nodes[NODE_WORD(2, number)]
#include "forest.glsl"

#ifndef CONNECTIVITY
#define CONNECTIVITY 1
#endif

// The neighbours that come before a voxel are the first 13 of its cube, and those in its slice are the last 4 of them.
#ifdef VOLUME
const int FIRST_NEIGHBOUR = CONNECTIVITY == 1 ? 4 : 0;
#else
const int FIRST_NEIGHBOUR = CONNECTIVITY == 1 ? 10 : 9;
#endif

uint pixel_at(ivec2 at) {
    uvec2 row = row_and_slice(at.y);
    return input_element(0, SRC_TYPE, ivec2(at.x, row.x), SLICE_PLANE(row.y));
}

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
    int y = int(row_and_slice(corner.y).x);
    [[dont_unroll]] for (uint n = FIRST_NEIGHBOUR; n < 13; n++) {
        ivec3 way = ivec3(n % 3, n / 3 % 3, n / 9) - 1;
        if (abs(way.x) + abs(way.y) + abs(way.z) > CONNECTIVITY || uint(y + way.y) >= p.slice_height) continue;
        ivec2 step = ivec2(way.x, way.y + way.z * int(p.slice_height));
        uvec2 other = bits_from(corner, step);
        // Where two segments first meet, one of them starts.
        uint meetings = own.x & other.x & (step.y == 0 ? 1 : own.y | other.y);
#ifndef EQUAL
        if (step.x * step.y != 0) meetings &= ~strip_at(corner + ivec2(0, step.y)).x;  // which joins them anyway
#endif
        for (; meetings != 0; meetings &= meetings - 1) {
            ivec2 at = corner + ivec2(findLSB(meetings), 0);
#ifdef EQUAL
            if (pixel_at(at) != pixel_at(at + step)) continue;
#endif
            join(root_of(segment_at(uvec2(at), own.y)), root_of(segment_at(uvec2(at + step), strip_at(at + step).y)));
        }
    }
}
