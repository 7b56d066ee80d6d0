#version 450
// The minimum or the maximum of the pixels at a list of offsets, straight from memory: the portable path.
// With EARLIER, the same pixel of the second input takes part too.
// Options: DATA_TYPE_* FILL_IMAGE_BORDERS_* CHANNELS=1 MINIMUM|MAXIMUM EARLIER INPUTS= UPRIGHT VOLUME
#extension GL_GOOGLE_include_directive : require
#include "inputs.glsl"
#include "order.glsl"
#include "read.glsl"
#include "store.glsl"

layout(binding = 4) uniform Params { int count, depth; ivec2 shift; } p;  // the last is added to each offset
layout(binding = 6) uniform Mask { ivec4 offsets[1024]; };                // from the low bits up: x, y and z

uvec4 neighbors(ivec2 run, int number) {
    int both = offsets[number >> 2][number & 3];
#ifdef VOLUME
    choose_slice_beside(both >> 20, p.depth);
    ivec2 offset = ivec2(bitfieldExtract(both, 0, 10), bitfieldExtract(both, 10, 10));
#else
    ivec2 offset = ivec2(bitfieldExtract(both, 0, 16), both >> 16);
#endif
    return in_slice(read_run(run * ivec2(RUN, 1) + (offset + p.shift) * ivec2(CHANNELS, 1)));
}

void main() {
    ivec2 run = grid_position();
    if (!inside_result(run)) return;

    uint keys[RUN];
#ifdef EARLIER
    uvec4 earlier = input_unit(1, SRC_WORDS, row_start(geometry.images[1], run.y), run.x);
    [[unroll]] for (int i = 0; i < RUN; i++) keys[i] = key_of(earlier[i / SRC_PER_WORD], i);
#else
    [[unroll]] for (int i = 0; i < RUN; i++) keys[i] = NEVER_PICKED;
#endif
    for (int n = 0; n < p.count + int(OPAQUE_ZERO); n++) {
        uvec4 values = neighbors(run, n);
        [[unroll]] for (int i = 0; i < RUN; i++) keys[i] = pick(keys[i], key_of(values[i / SRC_PER_WORD], i));
    }

    Unpacked result;
    [[unroll]] for (int i = 0; i < RUN; i++) result[i] = bits_of(keys[i]);
    store(run, result);
}
