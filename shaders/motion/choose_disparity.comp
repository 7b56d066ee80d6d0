#version 450
// Finds the cheapest disparity of each pixel of a band, and of several the least. The result has two words for each pixel, and starts
// as zeros. The first gets the left image's disparity, above that in sixteenths from a parabola. The second gets the complement of
// the right image's total and disparity. A workgroup takes PIXELS of a row.
// Options: LANES=16
#extension GL_GOOGLE_include_directive : require
#include "cost_volume.glsl"
#include "inputs.glsl"

layout(binding = 1) buffer Choices { uint choices[]; };
layout(binding = 4) uniform Params { int top; uint disparities; } p;

const uint PIXELS = gl_WorkGroupSize.x, SEEN = PIXELS + 8 * LANES;  // the last, of the right image

// Totals with their disparities. Gaps spread the invocations over the banks.
shared uint of_left[PIXELS * 9], of_right[SEEN + SEEN / 8];

uint total_at(uint row, uint x, uint disparity) { return total_of(uint(integer_element(input_unit(0, 1, row, 4 * LANES * x + disparity / 2).x, int(disparity), U16))); }

void main() {
    uint own = gl_LocalInvocationIndex, first = group_position().x, width = geometry.images[0].width;
    uint row = row_start(geometry.images[0], group_position().y), start = 4 * row_start(geometry.images[1], p.top + group_position().y);
    for (uint i = own; i < of_right.length(); i += PIXELS) of_right[i] = ~0u;
    [[unroll]] for (uint n = 0; n < 9; n++) of_left[n * PIXELS + own] = ~0u;
    barrier();
    [[dont_unroll]] for (uint next = own; next < LANES * PIXELS; next += 4 * PIXELS) {
        uvec4 chunks[4];  // whose loads are in flight together
        [[unroll]] for (uint n = 0; n < 4; n++) chunks[n] = input_unit(0, 4, row, min(first * LANES + next + n * PIXELS, width * LANES - 1));
        [[unroll]] for (uint n = 0; n < 4; n++) {
            uint x = (next + n * PIXELS) / LANES, lane = (next + n * PIXELS) % LANES, best = ~0u;
            [[unroll]] for (int i = 0; i < 8; i++) {
                uint disparity = 8 * lane + i, seen = x + 8 * LANES - disparity;
                uint key = disparity < p.disparities && first + x < width ? total_of(entry_of(chunks[n], i)) << NUMBER_BITS | disparity : ~0u;
                best = min(best, key), atomicMin(of_right[seen + seen / 8], key);
            }
            atomicMin(of_left[9 * x + lane % 8], best);
        }
    }
    barrier();

    for (uint i = own; i < SEEN; i += PIXELS)
        if (first + i - 8 * LANES < width) atomicMax(choices[start + 2 * (first + i - 8 * LANES) + 1], ~of_right[i + i / 8]);
    if (first + own >= width) return;
    uint best = ~0u;
    [[unroll]] for (uint n = 0; n < 8; n++) best = min(best, of_left[9 * own + n]);
    uint disparity = best & (1 << NUMBER_BITS) - 1, sixteenths = 16 * disparity;
    if (disparity > 0 && disparity + 1 < p.disparities) {
        uvec2 rises = uvec2(total_at(row, first + own, disparity - 1), total_at(row, first + own, disparity + 1)) - (best >> NUMBER_BITS);
        sixteenths += (32 * rises.x + rises.x + rises.y) / (2 * (rises.x + rises.y)) - 8;
    }
    choices[start + 2 * (first + own)] = disparity << 16 | sixteenths;
}
