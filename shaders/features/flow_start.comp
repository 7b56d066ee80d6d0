#version 450
// Makes the list that flow.comp works on, from one whose entries start with (x, y) in floats; or with a `width`, from
// a list of collect.comp.
// Options:
#extension GL_GOOGLE_include_directive : require
#include "inputs.glsl"

layout(binding = 1) writeonly restrict buffer States { uvec4 states[]; };
layout(binding = 4) uniform Params { uint pairs, width; } p;  // the first: in an entry

void main() {
    uint from = row_start(geometry.images[0], 0), to = row_start(geometry.images[1], 0), index = grid_position().x;
    uint count = input_unit(0, 1, from, 0).x;
    if (index == 0) states[to] = uvec4(count, 0, 0, 0);
    if (index >= count) return;
    uvec2 point = input_unit(0, 2, from, (1 + index) * p.pairs).xy;
    if (p.width > 0) point = floatBitsToUint(vec2(point.x % p.width, point.x / p.width));
    states[to + 1 + index] = uvec4(point, 0, 0);
}
