#version 450
// Counts the points of a list of collect.comp that lie on each line, in a row of bins for each angle (Duda and Hart, "Use of the
// Hough transformation to detect lines and curves in pictures", 1972). Input 1 has a row for each angle: its cosine and its sine
// in bins, with 26 fraction bits, and the first bin that the image reaches.
//
// A workgroup takes a part of the list, an angle, and a stretch of BINS bins, which it counts in shared memory first.
// Options: BINS=4096
#extension GL_GOOGLE_include_directive : require
#define INPUTS 2
#include "inputs.glsl"
#include "wide.glsl"

layout(binding = 2) buffer Votes { uint votes[]; };
layout(binding = 4) uniform Params {
    uint width, parts, stretches;
    int zero;  // the bin of lines through the origin
} p;

const uint LANES = gl_WorkGroupSize.x, LEAST_PART = 8192, AT_ONCE = 4;

shared uint counters[BINS];

void main() {
    uint list = row_start(geometry.images[0], 0), count = input_unit(0, 1, list, 0).x, lane = gl_LocalInvocationIndex;
    uint length = max((count + p.parts - 1) / p.parts, LEAST_PART), start = group_position().x / LANES * length;
    uint end = min(start + length, count), used = start < count ? BINS : 0;
    int angle = int(group_position().y / p.stretches);
    ivec3 line = ivec3(input_unit(1, 4, row_start(geometry.images[1], angle, 0), 0));
    int first = line.z + int(group_position().y % p.stretches * BINS);

    for (uint i = lane; i < used; i += LANES) counters[i] = 0;
    barrier();
    for (uint next = start + lane; next < end; next += AT_ONCE * LANES) {
        uint numbers[AT_ONCE];  // whose loads are in flight together
        [[unroll]] for (uint n = 0; n < AT_ONCE; n++) numbers[n] = input_unit(0, 1, list, 2 + 2 * min(next + n * LANES, end - 1)).x;
        [[unroll]] for (uint n = 0; n < AT_ONCE; n++) {
            uint y = numbers[n] / p.width, x = numbers[n] - y * p.width;
            Wide rho = wide_add(wide_add(wide_signed_product(int(x), line.x), wide_signed_product(int(y), line.y)), Wide(1 << 25, 0));
            uint bin = (rho.y << 6 | rho.x >> 26) + uint(p.zero - first);
            if (bin < BINS && next + n * LANES < end) atomicAdd(counters[bin], 1);
        }
    }
    barrier();
    for (uint i = lane; i < used; i += LANES)
        if (counters[i] > 0) atomicAdd(votes[4 * row_start(geometry.images[2], angle) + first + i], counters[i]);
}
