#version 450
// Changes the tallies from first segments to labels, which count the objects in the order of their first pixels.
//
// There are three passes. COUNT finds the first pixels, and counts those before each strip within its workgroup.
// ADD_UP, in one workgroup, counts those before each workgroup, and all. The last writes the labels.
// Options: COUNT|ADD_UP VK_WORKGROUP_X=128 VK_WORKGROUP_Y=1
#extension GL_GOOGLE_include_directive : require
#define BY_TABLE
#include "segments.glsl"

layout(binding = 0) restrict buffer Strips { uvec4 strips[]; };
layout(binding = 1) restrict buffer Nodes { uint nodes[]; };
layout(binding = 2) restrict buffer Sums { uint sums[]; };
#ifdef ADD_UP
layout(binding = 3) writeonly restrict buffer Total { uint total[]; };
#endif

#define SUM(group) sums[4 * row_start(geometry.images[2], 0) + (group)]

const uint LANES = 128;

shared uint partial[2][LANES];

// The sum over this invocation and those before it.
uint running_sum(uint value) {
    uint lane = gl_LocalInvocationIndex;
    [[unroll]] for (uint n = 0; 1 << n < LANES; n++) {
        partial[n % 2][lane] = value;
        barrier();
        if (lane >= 1 << n) value += partial[n % 2][lane - (1 << n)];
    }
    return value;
}

uint tally_word(uint segment) {
    uint parent = nodes[NODE_WORD(1, segment)];
    return NODE_WORD(1, parent == 0 ? segment : parent) + 1;
}

void main() {
    uint strip = grid_position().x;
    bool is_last = gl_LocalInvocationIndex == LANES - 1;
#ifdef ADD_UP
    uint groups = geometry.images[2].width, share = (groups + LANES - 1) / LANES, end = min(share * (strip + 1), groups), own = 0;
    for (uint group = share * strip; group < end; group++) own += SUM(group);
    uint sum = running_sum(own);
    if (is_last) total[4 * row_start(geometry.images[3], 0)] = sum;
    for (uint group = end; group > share * strip; group--) sum -= SUM(group - 1), SUM(group - 1) = sum;
#else
    uvec2 corner = corner_of(strip);
    uvec4 bits = corner.y < p.height ? strips[STRIP_CHUNK(0, strip)] : uvec4(0);
#ifdef COUNT
    for (uint left = bits.y; left != 0; left &= left - 1) {
        uint segment = segment_from(corner + uvec2(findLSB(left), 0));
        if (nodes[tally_word(segment)] == ~segment) bits.z |= left & -left;
    }
    uint sum = running_sum(bitCount(bits.z));
    if (bits.z != 0) strips[STRIP_CHUNK(0, strip)] = uvec4(bits.xyz, sum - bitCount(bits.z));
    if (is_last) SUM(strip / LANES) = sum;
#else
    for (uint left = bits.z, label = SUM(strip / LANES) + bits.w; left != 0; left &= left - 1)
        nodes[tally_word(segment_from(corner + uvec2(findLSB(left), 0)))] = ++label;
#endif
#endif
}
