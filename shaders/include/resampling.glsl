// Resizing and pyramids: each result is a weighted sum of pixels, with weights by column and by row.
//
// Input 1 has a column, and the last input a row, for each of the result's: where its taps start, and then their
// weights. COPY: there is one tap each way, and pixels keep their bits. WIDE_SUMS: sums take two words.
#ifndef RESAMPLING_GLSL
#define RESAMPLING_GLSL
#include "inputs.glsl"
#include "read.glsl"
#include "rounding.glsl"
#include "store.glsl"

layout(binding = 4) uniform Params { Rounding rounding; ivec2 taps; } p;

#ifdef COPY
#define Sum uint
Sum add_tap(Sum sum, uint bits, uint weight) { return bits; }
Sum add_sum(Sum sum, Sum row, uint weight) { return row; }
uint finished(Sum sum) { return sum; }
#else
#if FLOAT_MATH
#define Sum float
// A zero weight must not let a NaN or an infinity in.
Sum add_sum(Sum sum, Sum row, uint weight) {
    precise float next = fma(row, uintBitsToFloat(weight), sum);
    return weight == 0 ? sum : next;
}
Sum add_tap(Sum sum, uint bits, uint weight) { return add_sum(sum, float_of(bits, SRC_TYPE), weight); }
#elif defined(WIDE_SUMS)
#define Sum Wide
Sum add_sum(Sum sum, Sum row, uint weight) { return wide_add(sum, wide_multiply(row, wide(int(weight)))); }
Sum add_tap(Sum sum, uint bits, uint weight) { return wide_add(sum, wide_signed_product(integer_of(bits, SRC_TYPE), int(weight))); }
#else
#define Sum int
Sum add_sum(Sum sum, Sum row, uint weight) { return sum + row * int(weight); }
Sum add_tap(Sum sum, uint bits, uint weight) { return add_sum(sum, integer_of(bits, SRC_TYPE), weight); }
#endif
uint finished(Sum sum) { return rounded_bits(sum, p.rounding); }
#endif

const int SAMPLES = RUN / GROUP;

// Entry 0 is the first tap's position.
uint column_entry(int x, int entry) { return input_element(1, S32, ivec2(x, entry), 0); }
uint row_entry(int y, int entry) { return input_element(INPUTS - 1, S32, ivec2(entry, y), 0); }

// The pixel and the channel at which a sample starts. A run may end in padding.
ivec2 sample_start(int index) {
    uint element = uint(grid_position().x * RUN + index * GROUP);
    return ivec2(min(element / CHANNELS, geometry.images[INPUTS].width - 1), GROUP == CHANNELS ? 0 : element % CHANNELS);
}

void store_sums(ivec2 at, Sum sums[RUN]) {
    Unpacked result;
    [[unroll]] for (int i = 0; i < RUN; i++) result[i] = finished(sums[i]);
    store(at, result);
}

#endif
