#version 450
// Adds the input's counts to the output, which has a row of bins for each channel. ROWS is a multiple of 4.
// COUNTERS: a workgroup first counts in so many words of shared memory; 8-bit pixels by value, and others by bin.
//
// Integers go to bins by their value. Otherwise:
//   EDGES     the last input has a row of the bins' edges for each channel: float32 for floats, and else int32
//   TOP_BYTE  by the first byte of their keys, for a radix select (searches.glsl)
//   SEARCHES  by the byte at `shift`, in the bins of the searches that the last input holds
// Options: DATA_TYPE_* CHANNELS=1 ROWS=16 COUNTERS= INPUTS=1 MASKED IGNORE_NAN EDGES|TOP_BYTE|SEARCHES VOLUME
#extension GL_GOOGLE_include_directive : require
#include "volume.glsl"
#include "wide.glsl"

layout(binding = 4) uniform Params {
    uint bins, shift;
    Wide bins_per_value;  // in 32.32, rounded up
    int low;
    uint values, depth;
} p;

#include "order.glsl"
#include "searches.glsl"
#include "selection.glsl"

layout(binding = INPUTS) buffer Counts { uint counts[]; };

// Each bin_of is past the last bin for what is not counted.
#if defined(EDGES)
const int EDGE_TYPE = SRC_FLOAT ? FP32 : S32;

uint edge(uint channel, uint number) { return input_element(INPUTS - 1, S32, ivec2(number, channel), TABLE_PLANE); }
int edge_rank(uint channel, uint number) { return rank_of(edge(channel, number), EDGE_TYPE); }

// The last bin whose lower edge is not above the value. Floats only say where to look first.
uint bin_of(uint channel, uint bits) {
#if SRC_TYPE == FP16  // whose subnormal numbers a device may flush as it unpacks them
    uint subnormal = floatBitsToUint(float(bits & 0x3FFu) * (1.0 / 16777216)) | bits >> 15 << 31;
    bits = (bits & 0x7C00u) == 0 ? subnormal : floatBitsToUint(float_of(bits, FP16));
#endif
    uint low = edge(channel, 0), high = edge(channel, p.bins) - uint(!SRC_FLOAT);
    int ranked = rank_of(bits, EDGE_TYPE);
    if (ranked < rank_of(low, EDGE_TYPE) || ranked > rank_of(high, EDGE_TYPE)) return NO_BIN;
    float share = (float_of(bits, EDGE_TYPE) - float_of(low, EDGE_TYPE)) / (float_of(high, EDGE_TYPE) - float_of(low, EDGE_TYPE));
    uint bin = min(uint(clamp(share, 0, 1) * float(p.bins)), p.bins - 1);
    if (edge_rank(channel, bin) <= ranked && ranked < edge_rank(channel, bin + 1)) return bin;
    bin = 0;
    [[dont_unroll]] for (uint left = p.bins + OPAQUE_ZERO; left > 1; left -= left / 2)
        if (edge_rank(channel, bin + left / 2) <= ranked) bin += left / 2;
    return bin;
}

#elif defined(TOP_BYTE)
uint bin_of(uint channel, uint bits) { return is_nan(rank_of(bits, SRC_TYPE), SRC_TYPE) ? NAN_BIN : key_of(bits, 0) >> SRC_BITS - 8; }

#elif defined(SEARCHES)
uint bin_of(uint channel, uint bits) {
    uint start = key_of(bits, 0) >> p.shift;
    return first_bin(channel, start / RADIX) | start % RADIX;
}

#else
uint bin_of(uint channel, uint bits) {
    uint offset = uint(integer_of(bits, SRC_TYPE)) - uint(p.low);
    return offset < p.values ? offset * p.bins_per_value.y + wide_product(offset, p.bins_per_value.x).y : NO_BIN;
}
#endif

void add_to_output(uint channel, uint bin, uint count) {
    if (bin < p.bins) atomicAdd(counts[4 * row_start(geometry.images[INPUTS], int(channel), TABLE_PLANE) + bin], count);
}

#ifdef COUNTERS
shared uint counters[COUNTERS];
uint per_channel() { return SRC_BITS == 8 ? 256 : p.bins; }

void count(uint channel, uint bits) {
    uint counter = SRC_BITS == 8 ? bits : bin_of(channel, bits);
    if (SRC_BITS == 8 || counter < p.bins) atomicAdd(counters[channel * per_channel() + counter], 1);
}
#else
void count(uint channel, uint bits) { add_to_output(channel, bin_of(channel, bits), 1); }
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
            Unpacked mask = mask_run(ivec2(run.x, min(y + n, end - 1)));
            [[unroll]] for (int i = 0; i < RUN; i++) {
                uint bits = element_bits(chunks[n][i / SRC_PER_WORD], i);
                if (i < valid && is_selected(bits, mask[i])) count((first_channel + uint(i) % CHANNELS) % CHANNELS, bits);
            }
        }
    }

#ifdef COUNTERS
    barrier();
    for (uint i = gl_LocalInvocationIndex; i < CHANNELS * per_channel(); i += GROUP_SIZE) {
        uint counter = i % per_channel();
        if (counters[i] > 0) add_to_output(i / per_channel(), SRC_BITS == 8 ? bin_of(0, counter) : counter, counters[i]);
    }
#endif
}
