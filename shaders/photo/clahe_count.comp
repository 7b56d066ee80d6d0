#version 450
// Counts the pixels of each cell of CLAHE's grid, in a row of bins for each cell and channel. The border completes the
// last cells. A workgroup takes a part of one cell; 8-bit pixels of up to 16 channels are first counted in shared memory.
// Options: DATA_TYPE_U8|DATA_TYPE_U16 FILL_IMAGE_BORDERS_* CHANNELS=1 ROWS=8
#extension GL_GOOGLE_include_directive : require
#include "read.glsl"

layout(binding = 1) buffer Counts { uint counts[]; };
layout(binding = 4) uniform Params {
    uvec2 cell, parts;  // a cell's pixels, and its workgroups
    uint across;        // cells
} p;

const uvec2 PART = gl_WorkGroupSize.xy * uvec2(1, ROWS);  // in runs and rows
const uint LANES = gl_WorkGroupSize.x * gl_WorkGroupSize.y;

uint first_row;
void add_to_output(uint channel, uint bin, uint count) { atomicAdd(counts[4 * row_start(geometry.images[1], int(first_row + channel)) + bin], count); }

#if SRC_BITS == 8 && CHANNELS <= 16
#define COUNTERS (256 * CHANNELS)
shared uint counters[COUNTERS];
void count(uint channel, uint bits) { atomicAdd(counters[256 * channel + bits], 1); }
#else
void count(uint channel, uint bits) { add_to_output(channel, bits, 1); }
#endif

void main() {
    uvec2 group = uvec2(group_position()) / PART, cell = group / p.parts, size = p.cell * uvec2(CHANNELS, 1);
    uvec2 start = (group % p.parts * PART + gl_LocalInvocationID.xy) * uvec2(RUN, 1);
    first_row = (cell.y * p.across + cell.x) * CHANNELS;
#ifdef COUNTERS
    for (uint i = gl_LocalInvocationIndex; i < COUNTERS; i += LANES) counters[i] = 0;
    barrier();
#endif
    uint end = start.x < size.x ? min(start.y + PART.y, size.y) : 0;
    [[dont_unroll]] for (uint y = start.y; y < end; y += gl_WorkGroupSize.y) {
        uvec4 run = read_run(ivec2(cell * size + uvec2(start.x, y)));
        [[unroll]] for (int i = 0; i < RUN; i++)
            if (start.x + i < size.x) count((start.x + i) % CHANNELS, element_bits(run[i / SRC_PER_WORD], i));
    }
#ifdef COUNTERS
    barrier();
    for (uint i = gl_LocalInvocationIndex; i < COUNTERS; i += LANES)
        if (counters[i] > 0) add_to_output(i / 256, i % 256, counters[i]);
#endif
}
