#version 450
// Adds the input's counts to the output, which has a row of bins for each channel. ROWS is a multiple of 4.
// COUNTERS: a workgroup first counts in so many words of shared memory; 8-bit pixels by value, and others by bin.
// Options: DATA_TYPE_U8|DATA_TYPE_U16|DATA_TYPE_S16 CHANNELS=1 ROWS=16 COUNTERS=
#extension GL_GOOGLE_include_directive : require
#include "inputs.glsl"
#include "wide.glsl"

layout(binding = 1) buffer Counts { uint counts[]; };
layout(binding = 4) uniform Params {
    Wide bins_per_value;  // in 32.32, rounded up
    int low;
    uint values, bins;
} p;

// Past the last bin, if the value is out of range.
uint bin_of(int value) {
    uint offset = value - p.low;
    return offset < p.values ? offset * p.bins_per_value.y + wide_product(offset, p.bins_per_value.x).y : p.bins;
}

void add_to_output(uint channel, uint bin, uint count) {
    if (bin < p.bins) atomicAdd(counts[4 * row_start(geometry.images[1], int(channel)) + bin], count);
}

#ifdef COUNTERS
shared uint counters[COUNTERS];
uint per_channel() { return SRC_BITS == 8 ? 256 : p.bins; }

void count(uint channel, int value) {
    uint counter = SRC_BITS == 8 ? value : bin_of(value);
    if (SRC_BITS == 8 || counter < p.bins) atomicAdd(counters[channel * per_channel() + counter], 1);
}
#else
void count(uint channel, int value) { add_to_output(channel, bin_of(value), 1); }
#endif

void main() {
#ifdef COUNTERS
    const uint GROUP_SIZE = gl_WorkGroupSize.x * gl_WorkGroupSize.y;
    for (uint i = gl_LocalInvocationIndex; i < CHANNELS * per_channel(); i += GROUP_SIZE) counters[i] = 0;
    barrier();
#endif

    ivec2 run = grid_position();
    int left = geometry.images[0].width * CHANNELS - run.x * RUN, end = min(run.y + ROWS, geometry.images[0].height);
    uint first_channel = uint(run.x) * RUN % CHANNELS;
    for (int y = run.y; y < end && left > 0; y += 4) {
        uvec4 chunks[4];  // whose loads are in flight together
        [[unroll]] for (int n = 0; n < 4; n++) chunks[n] = input_unit(0, 4, row_start(geometry.images[0], min(y + n, end - 1)), run.x);
        [[unroll]] for (int n = 0; n < 4; n++) {
            int valid = y + n < end ? left : 0;
            [[unroll]] for (int i = 0; i < RUN; i++)
                if (i < valid) count((first_channel + uint(i) % CHANNELS) % CHANNELS, run_value(chunks[n], i));
        }
    }

#ifdef COUNTERS
    barrier();
    for (uint i = gl_LocalInvocationIndex; i < CHANNELS * per_channel(); i += GROUP_SIZE) {
        uint counter = i % per_channel();
        if (counters[i] > 0) add_to_output(i / per_channel(), SRC_BITS == 8 ? bin_of(int(counter)) : counter, counters[i]);
    }
#endif
}
