#version 450
// Half a sweep of successive over-relaxation on flow_equations.comp's results: the pixels of one colour of a checkerboard, in place.
// Options:
#extension GL_GOOGLE_include_directive : require
#define INPUTS 2
#include "inputs.glsl"

layout(binding = 2) buffer Flow { vec2 flows[]; };
layout(binding = 4) uniform Params { int colour; } p;

const float OVERSHOOT = 1.8;

ivec2 inside(ivec2 at) { return clamp(at, ivec2(0), ivec2(geometry.images[2].width, geometry.images[2].height) - 1); }
uint place_of(ivec2 at) { return 2 * row_start(geometry.images[2], inside(at).y) + inside(at).x; }
vec4 terms_at(ivec2 at) { return uintBitsToFloat(input_unit(0, 4, row_start(geometry.images[0], inside(at).y), inside(at).x)); }

void main() {
    ivec2 at = grid_position();
    at.x = 2 * at.x + (at.y + p.colour & 1);
    if (at != inside(at)) return;
    vec4 own = terms_at(at);
    float left = terms_at(at - ivec2(1, 0)).w, above = terms_at(at - ivec2(0, 1)).w, ties = 2 * own.w + left + above;
    vec2 sum = uintBitsToFloat(input_unit(1, 2, row_start(geometry.images[1], at.y), at.x).xy);
    sum += own.w * (flows[place_of(at + ivec2(1, 0))] + flows[place_of(at + ivec2(0, 1))]);
    sum += left * flows[place_of(at - ivec2(1, 0))] + above * flows[place_of(at - ivec2(0, 1))];
    float determinant = max(own.x * own.z - own.y * own.y, 0) + ties * (own.x + own.z + ties);
    vec2 solved = mat2(own.z + ties, -own.y, -own.y, own.x + ties) * sum / determinant;
    flows[place_of(at)] += OVERSHOOT * (solved - flows[place_of(at)]);
}
