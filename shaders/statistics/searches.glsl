// The state of a radix select, which finds the two keys around each percentile a byte at a time, from the top.
//
// A table has a row for each channel, and in that two chunks for each percentile, in ascending order:
//   what is known of its two keys, and the rank of each among the keys that start so;
//   the float64 weight of the second key, and whether the result is NaN.
#ifndef SEARCHES_GLSL
#define SEARCHES_GLSL
#include "inputs.glsl"
#include "volume.glsl"

const uint RADIX = 256, NAN_BIN = RADIX, NO_BIN = ~0u;

// The table is the last input.
uvec4 search_chunk(uint channel, uint search, uint chunk) {
    return input_unit(INPUTS - 1, 4, row_start(geometry.images[INPUTS - 1], int(channel), TABLE_PLANE), 2 * search + chunk);
}

// The first of the bins for the next byte of keys that start so, if any search wants them. All that do share them.
// The two ranks of a search are at most 1 apart, so the first whose second key is not lower has the start if any has.
uint first_bin(uint channel, uint start) {
    uint search = 0;
    [[dont_unroll]] for (uint left = uint(geometry.images[INPUTS - 1].width); left > 1; left -= left / 2)
        if (search_chunk(channel, search + left / 2 - 1, 0).y < start) search += left / 2;
    uvec2 starts = search_chunk(channel, search, 0).xy;
    return starts.x == start ? 2 * search * RADIX : starts.y == start ? (2 * search + 1) * RADIX : NO_BIN;
}

#endif
