#version 450
// The least, the greatest or the median of the pixels under any mask, straight from memory: the portable path.
// Options: DATA_TYPE_* FILL_IMAGE_BORDERS_* CHANNELS=1 MINIMUM|MAXIMUM|MEDIAN RUN= UPRIGHT VOLUME
#extension GL_GOOGLE_include_directive : require
#include "order.glsl"
#include "read.glsl"
#include "store.glsl"

layout(binding = 4) uniform Params { int count, depth; } p;
layout(binding = 6) uniform Mask { ivec4 offsets[1024]; };  // of each of its pixels, from the low bits up: x, y and z

uvec4 neighbors(ivec2 run, int number) {
    int both = offsets[number >> 2][number & 3];
#ifdef VOLUME
    choose_slice_beside(both >> 20, p.depth);
    return in_slice(read_run(run * ivec2(RUN, 1) + ivec2(bitfieldExtract(both, 0, 10), bitfieldExtract(both, 10, 10))));
#else
    return read_run(run * ivec2(RUN, 1) + ivec2(bitfieldExtract(both, 0, 16) * CHANNELS, both >> 16));
#endif
}

void main() {
    ivec2 run = grid_position();
    if (!inside_result(run)) return;

    int count = p.count + int(OPAQUE_ZERO);
    uint keys[RUN];
    [[unroll]] for (int i = 0; i < RUN; i++) keys[i] = NEVER_PICKED;
#ifdef MEDIAN
    uvec4 window[49];
    for (int n = 0; n < count; n++) window[n] = neighbors(run, n);
    // The median is the greatest key that no more than half of them are below. It is found a bit at a time.
    [[dont_unroll]] for (uint bit = SIGN_BIT; bit != 0; bit >>= 1) {
        int below[RUN];
        [[unroll]] for (int i = 0; i < RUN; i++) below[i] = 0;
        for (int n = 0; n < count; n++) {
            uvec4 values = window[n];
            [[unroll]] for (int i = 0; i < RUN; i++) below[i] += int(key_of(values[i / SRC_PER_WORD], i) < (keys[i] | bit));
        }
        [[unroll]] for (int i = 0; i < RUN; i++) keys[i] |= below[i] <= p.count / 2 ? bit : 0;
    }
#else
    for (int n = 0; n < count; n++) {
        uvec4 values = neighbors(run, n);
        [[unroll]] for (int i = 0; i < RUN; i++) keys[i] = pick(keys[i], key_of(values[i / SRC_PER_WORD], i));
    }
#endif

    Unpacked result;
    [[unroll]] for (int i = 0; i < RUN; i++) result[i] = bits_of(keys[i]);
    store(run, result);
}
