// Writing the outputs, which are bound after the INPUTS. Positions are (run, row).
//
// A shader hands its runs, OUTPUTS of them (1 or 2), to `store`. With EXPRESSION they are not stored as they are,
// but go through the per-pixel steps that vkvision/compiler/expression.py supplies, which have STORES results.
//
// STAGED: runs of so many chunks change hands in shared memory, so that neighbouring invocations store
// neighbouring chunks, which can be twice as fast. All must then call `store`, at `stored_run()`.
#ifndef STORE_GLSL
#define STORE_GLSL
#include "grid.glsl"
#include "types.glsl"

#ifndef OUTPUTS
#define OUTPUTS 1
#endif
#ifndef STORES
#define STORES OUTPUTS
#endif
#ifndef RESULT_CHANNELS
#define RESULT_CHANNELS CHANNELS
#endif

ivec2 result_elements() { return ivec2(geometry.images[INPUTS].width * RESULT_CHANNELS, geometry.images[INPUTS].height); }
bool inside_result(ivec2 at) { return all(lessThan(at * ivec2(RUN, 1), result_elements())); }

#ifndef PARTIAL_STORES
#ifdef STAGED
ivec2 stored_run() { return min(grid_position(), (result_elements() - 1) / ivec2(RUN, 1)); }
#else
#define stored_run grid_position
#endif

#define RESULT_VIEWS(n) \
    layout(binding = INPUTS + n) writeonly restrict buffer vk_Words##n { uint vk_words##n[]; }; \
    layout(binding = INPUTS + n) writeonly restrict buffer vk_Pairs##n { uvec2 vk_pairs##n[]; }; \
    layout(binding = INPUTS + n) writeonly restrict buffer vk_Chunks##n { uvec4 vk_chunks##n[]; };
#define STORE_UNIT(n) \
    if (which == n) { \
        if (words == 4) vk_chunks##n[index] = unit; \
        else if (words == 2) vk_pairs##n[index] = unit.xy; \
        else vk_words##n[index] = unit.x; \
    }

RESULT_VIEWS(0)
#if STORES > 1
RESULT_VIEWS(1)
#endif
#if STORES > 2
RESULT_VIEWS(2)
#endif

// The counterpart of input_unit in inputs.glsl, and with the same need for constants.
void store_unit(int which, uint words, uint row, uint index, uvec4 unit) {
    index += row * (4 / words);
    STORE_UNIT(0)
#if STORES > 1
    STORE_UNIT(1)
#endif
#if STORES > 2
    STORE_UNIT(2)
#endif
}

// Packs element i of a run into its unit. With + in place of |, NVIDIA's compiler mixes up halves that change places.
void pack_element(inout uvec4 unit, int type, uint per_unit, uint i, uint bits) {
    uint per_word = 32 / (type & 63);
    unit[i % per_unit / per_word] |= bits << (i % per_word * (type & 63));
}

#ifdef STAGED
shared uvec4 vk_staged[gl_WorkGroupSize.x * gl_WorkGroupSize.y * STAGED];

void store_staged(int which, int type, uint channels, ivec2 at, Unpacked run) {
    uint per_chunk = 128 / (type & 63), end = (geometry.images[INPUTS].width * channels + per_chunk - 1) / per_chunk;
    uvec4 chunks[STAGED];
    [[unroll]] for (uint n = 0; n < STAGED; n++) chunks[n] = uvec4(0);
    [[unroll]] for (uint i = 0; i < LONGEST_RUN; i++)
        if (i < STAGED * per_chunk) pack_element(chunks[i / per_chunk], type, per_chunk, i, run[i]);
    if (which > 0) barrier();
    [[unroll]] for (uint n = 0; n < STAGED; n++) vk_staged[gl_LocalInvocationIndex * STAGED + n] = chunks[n];
    barrier();
    uint row = row_start(geometry.images[INPUTS + which], at.y), first = gl_LocalInvocationID.y * gl_WorkGroupSize.x * STAGED;
    [[unroll]] for (uint n = 0; n < STAGED; n++) {
        uint taken = n * gl_WorkGroupSize.x + gl_LocalInvocationID.x, index = group_position().x * STAGED + taken;
        if (index < end && at.y == grid_position().y) store_unit(which, 4, row, index, vk_staged[first + taken]);
    }
}
#endif

// The counterpart of input_run. The last run of a row may spill into the row's padding, but no further.
void store_run(int which, int type, uint count, uint channels, uint planes, ivec2 at, Unpacked run) {
#ifdef STAGED
    if (planes == 1 && count * (type & 63) == 128 * STAGED) {
        store_staged(which, type, channels, at, run);
        return;
    }
    if (at != grid_position()) return;
#endif
    uint words = unit_words(type, count), per_unit = words * 32 / (type & 63), units = count / per_unit;
    uint end = (geometry.images[INPUTS].width * channels + per_unit - 1) / per_unit;
    [[unroll]] for (uint n = 0; n < planes * units; n++) {
        uint plane = n / units, own = n % units, index = at.x * units + own;
        uint row = row_start(geometry.images[INPUTS + which], at.y, plane_index() * planes + plane);
        uvec4 unit = uvec4(0);
        [[unroll]] for (uint i = 0; i < per_unit; i++) pack_element(unit, type, per_unit, i, run[(own * per_unit + i) * planes + plane]);
        if (own == 0 || index < end) store_unit(which, words, row, index, unit);
    }
}

#ifdef EXPRESSION
#include <expression>
#endif

// Stores a run of each output, unless it lies outside them.
void store(ivec2 at, Unpacked first, Unpacked second) {
#ifndef STAGED
    if (!inside_result(at)) return;
#endif
#ifdef EXPRESSION
    evaluate(at, first, second);
#else
    store_run(0, DST_TYPE, RUN, RESULT_CHANNELS, 1, at, first);
    if (OUTPUTS > 1) store_run(1, DST_TYPE, RUN, RESULT_CHANNELS, 1, at, second);
#endif
}
void store(ivec2 at, Unpacked run) { store(at, run, run); }

#else
layout(binding = INPUTS) buffer Result { uvec4 result_chunks[]; };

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
        run = run & ours | result_chunks[index] & ~ours;
    }
    result_chunks[index] = run;
}
#endif

#endif
