// Writing the outputs: OUTPUTS of them (1 or 2), bound after the INPUTS (1 to 3). Positions are (run, row).
#ifndef STORE_GLSL
#define STORE_GLSL
#include "grid.glsl"
#include "types.glsl"

#ifndef INPUTS
#define INPUTS 1
#endif
#ifndef OUTPUTS
#define OUTPUTS 1
#endif
#ifndef RESULT_CHANNELS
#define RESULT_CHANNELS CHANNELS
#endif

#if DST_WORDS == 4
#define Stored uvec4
#elif DST_WORDS == 2
#define Stored uvec2
#else
#define Stored uint
#endif

#ifdef PARTIAL_STORES
layout(binding = INPUTS) buffer Result0 { Stored result0[]; };
#else
layout(binding = INPUTS) writeonly restrict buffer Result0 { Stored result0[]; };
#endif
#if OUTPUTS > 1
layout(binding = INPUTS + 1) writeonly restrict buffer Result1 { Stored result1[]; };
#endif

ivec2 result_elements() { return ivec2(geometry.images[INPUTS].width * RESULT_CHANNELS, geometry.images[INPUTS].height); }
bool inside_result(ivec2 at) { return all(lessThan(at * ivec2(RUN, 1), result_elements())); }

void store_unit(int which, uint index, Stored unit) {
#if OUTPUTS > 1
    if (which == 1) result1[index] = unit;
    else
#endif
    result0[index] = unit;
}

// For a kernel whose footprint is checked: in a tile, its output's binding starts with a flag.
void report_stray_read() { store_unit(0, 0, Stored(1)); }

// Stores a run, unless it lies outside the output. The last run of a row may spill into the row's padding.
void store(int which, ivec2 at, uvec4 run) {
    if (!inside_result(at)) return;
    uint row = row_start(geometry.images[INPUTS + which], at.y);
#if DST_WORDS == 3
    [[unroll]] for (int i = 0; i < 3; i++)
        if ((3 * at.x + i) * DST_PER_WORD < result_elements().x) store_unit(which, 4 * row + 3 * at.x + i, run[i]);
#else
    store_unit(which, row * (4 / DST_WORDS) + at.x, Stored(run));
#endif
}

#ifdef PARTIAL_STORES
// For each word of a chunk, a mask of the bytes that come before byte `end` of the chunk.
uvec4 bytes_before(int end) {
    uvec4 half_bits = uvec4(4 * clamp(end - ivec4(0, 4, 8, 12), 0, 4));
    return ~(uvec4(~0u) << half_bits << half_bits);
}

// Stores those bytes of a 16-byte run that are among bytes first..end-1 of its row.
void store_bytes(ivec2 at, uvec4 run, int first, int end) {
    uint index = row_start(geometry.images[INPUTS], at.y) + at.x;
    first -= 16 * at.x;
    end -= 16 * at.x;
    if (first > 0 || end < 16) {
        uvec4 ours = bytes_before(end) & ~bytes_before(first);
        run = run & ours | result0[index] & ~ours;
    }
    store_unit(0, index, run);
}
#endif

#endif
