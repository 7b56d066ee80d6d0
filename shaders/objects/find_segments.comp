#version 450
// From a mask to its strips, and to a root for each segment. With INVERTED, the pixels that are 0 are the set ones.
// Options: DATA_TYPE_* INVERTED|EQUAL VOLUME
#extension GL_GOOGLE_include_directive : require
#define BY_TABLE
#define RUN 32
#include "inputs.glsl"
#include "segments.glsl"

layout(binding = 1) writeonly restrict buffer Strips { uvec4 strips[]; };
layout(binding = 2) writeonly restrict buffer Nodes { uvec2 nodes[]; };

void main() {
    uint strip = grid_position().x, set = 0, changes = 1;
    uvec2 corner = corner_of(strip);
    if (corner.y >= p.height) return;
    uvec2 row = row_and_slice(corner.y);
    Unpacked pixels = input_span(0, SRC_TYPE, RUN, 1, 1, int(corner.x / RUN), uvec3(SLICE_PLANE(row.y), row.x, 0), true, 0);
    [[unroll]] for (uint i = 0; i < RUN; i++) set |= uint(pixels[i] != 0) << i;
#ifdef INVERTED
    set = ~set;
#endif
    set &= ~0u >> 32 - min(p.width - corner.x, 32);
#ifdef EQUAL
    [[unroll]] for (uint i = 1; i < RUN; i++) changes |= uint(pixels[i] != pixels[i - 1]) << i;
#else
    changes = ~(set << 1);
#endif
    strips[STRIP_CHUNK(1, strip)] = uvec4(set, set & changes, 0, 0);
    for (uint left = set & changes; left != 0; left &= left - 1)
        nodes[NODE_WORD(2, segment_from(corner + uvec2(findLSB(left), 0))) / 2] = uvec2(0);
}
