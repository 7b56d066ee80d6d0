#version 450
// Finds the greatest count of an image's planes, and cuts a part of a grid to so many runs. See native/counts.hpp.
#extension GL_GOOGLE_include_directive : require
#include "inputs.glsl"

layout(binding = 1) writeonly restrict buffer Record { uvec4 record; };
layout(binding = 4) uniform Params { uvec3 groups; uint first, step, planes; } p;

shared uint greatest;

void main() {
    if (gl_LocalInvocationIndex == 0) greatest = 0;
    barrier();
    for (uint plane = gl_LocalInvocationIndex; plane < p.planes + OPAQUE_ZERO; plane += gl_WorkGroupSize.x * gl_WorkGroupSize.y)
        atomicMax(greatest, input_element(0, S32, ivec2(0), plane));
    barrier();
    uint groups = (max(greatest, p.first) - p.first + p.step - 1) / p.step;
    if (gl_LocalInvocationIndex == 0) record = uvec4(min(groups, p.groups.x), p.groups.yz, greatest);
}
