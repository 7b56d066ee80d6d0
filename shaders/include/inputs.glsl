// Reading any of the INPUTS (1 to 3), of any type, where no border applies.
// The input's number, its type and the lengths must be constants, so that the choices below are compiled away.
#ifndef INPUTS_GLSL
#define INPUTS_GLSL
#include "grid.glsl"
#include "types.glsl"

#define INPUT_VIEWS(n) \
    layout(binding = n) readonly restrict buffer InputWords##n { uint input_words##n[]; }; \
    layout(binding = n) readonly restrict buffer InputPairs##n { uvec2 input_pairs##n[]; }; \
    layout(binding = n) readonly restrict buffer InputChunks##n { uvec4 input_chunks##n[]; };
#define INPUT_UNIT(n) \
    (words == 4 ? input_chunks##n[index] : words == 2 ? input_pairs##n[index].xyxy : uvec4(input_words##n[index]))

INPUT_VIEWS(0)
#if INPUTS > 1
INPUT_VIEWS(1)
#endif
#if INPUTS > 2
INPUT_VIEWS(2)
#endif

// Unit number `index`, of 1, 2 or 4 words, counted from the chunk `row`.
uvec4 input_unit(int which, uint words, uint row, uint index) {
    index += row * (4 / words);
#if INPUTS > 2
    if (which == 2) return INPUT_UNIT(2);
#endif
#if INPUTS > 1
    if (which == 1) return INPUT_UNIT(1);
#endif
    return INPUT_UNIT(0);
}

// The bits of the element `at` (column, row).
uint input_element(int which, int type, ivec2 at, uint plane) {
    uint row = row_start(geometry.images[which], at.y, plane);
    return uint(integer_element(input_unit(which, 1, row, uint(at.x) / uint(32 / (type & 63))).x, at.x, type & 63));
}

// The same from any byte on. Nothing is read past the word of the last byte.
uvec4 unaligned_unit(int which, uint words, uint row, uint byte, uint last_byte) {
    uint last = min(last_byte, byte + 4 * words - 1) / 4, shift = 8 * (byte % 4), loaded[5];
    [[unroll]] for (uint i = 0; i < 5; i++) loaded[i] = i <= words ? input_unit(which, 1, row, min(byte / 4 + i, last)).x : 0;
    uvec4 low = uvec4(loaded[0], loaded[1], loaded[2], loaded[3]), high = uvec4(low.yzw, loaded[4]);
    return low >> shift | high << 1 << (31 - shift);
}

uint skew_of(int which) { return geometry.skews >> 8 * which & 15u; }

// A run of `count` elements, in rows with `channels` to a pixel. `start` is (plane, row, byte) of the row's first run,
// and that byte is the first of a chunk if it is `aligned`. With several `planes`, they are as many channels, and are
// interleaved. What lies past the end of the row is unspecified.
Unpacked input_span(int which, int type, uint count, uint channels, uint planes, int number, uvec3 start, bool aligned, uint skew) {
    uint words = unit_words(type, count), per_word = 32 / (type & 63), per_unit = words * per_word, units = count / per_unit;
    uint last_byte = skew + geometry.images[which].width * channels * (4 / per_word) - 1;
    Unpacked run;
    // One loop over the elements would do, but NVIDIA's driver takes twice as long to build it.
    [[unroll]] for (uint n = 0; n < planes * units; n++) {
        uint plane = n / units, own = n % units, index = number * units + own, first = index + start.z / (4 * words);
        uint row = row_start(geometry.images[which], int(start.y), start.x + plane);
        uvec4 unit;
        if (aligned) unit = input_unit(which, words, row, own == 0 ? first : min(first, last_byte / (4 * words)));
        else unit = unaligned_unit(which, words, row, 4 * words * index + start.z, last_byte);
        [[unroll]] for (uint i = 0; i < per_unit; i++)
            run[(own * per_unit + i) * planes + plane] = uint(integer_element(unit[i / per_word], int(i), type & 63));
    }
    return run;
}

// The run `at` (run, row) of this invocation's plane.
Unpacked input_run(int which, int type, uint count, uint channels, uint planes, ivec2 at) {
    return input_span(which, type, count, channels, planes, at.x, uvec3(plane_index() * planes, at.y, 0), true, 0);
}

#endif
