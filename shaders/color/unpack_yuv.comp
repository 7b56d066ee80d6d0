#version 450
// From a buffer in NV12, NV21, I420, YUYV or UYVY to three channels, Y, U and V. CHANNELS is 3, and RUN 12 or more.
// The buffer is bound once for each of its planes, so that a tile can hold a part of each.
// Options: NV12|NV21|I420|YUYV|UYVY CHANNELS=3 RUN=48 INPUTS=3 STAGED=
#extension GL_GOOGLE_include_directive : require
#include "inputs.glsl"
#include "store.glsl"

const uint PIXELS = RUN / 3;

// In I420, two rows of chroma fill a row of the buffer, so a run of it may start at any byte.
Unpacked half_row_run(int which, int half_row, int run) {
    uint width = geometry.images[which].width, first = (half_row & 1) * width / 2 + run * PIXELS / 2;
    uint row = row_start(geometry.images[which], half_row >> 1), shift = 8 * (first & 3u), words[PIXELS / 8 + 2];
    [[unroll]] for (uint i = 0; i < words.length(); i++) words[i] = input_unit(which, 1, row, min(first / 4 + i, (width - 1) / 4)).x;
    Unpacked samples;
    [[unroll]] for (uint i = 0; i < PIXELS / 2; i++)
        samples[i] = element_bits(words[i / 4] >> shift | words[i / 4 + 1] << 1 << (31 - shift), int(i));
    return samples;
}

void main() {
    ivec2 run = stored_run();
#ifndef STAGED
    if (!inside_result(run)) return;
#endif
    int height = geometry.images[0].height / 3 * 2;

#if defined(YUYV) || defined(UYVY)
    Unpacked bytes = input_run(0, U8, 2 * PIXELS, 2, 1, run);
#else
    Unpacked luma = input_run(0, U8, PIXELS, 1, 1, run);
#ifdef I420
    Unpacked u = half_row_run(1, 2 * height + run.y / 2, run.x), v = half_row_run(2, 2 * height + (height + run.y) / 2, run.x);
#else
    Unpacked chroma = input_run(1, U8, PIXELS, 1, 1, ivec2(run.x, height + run.y / 2));
#endif
#endif

    Unpacked result;
    [[unroll]] for (uint i = 0; i < PIXELS; i++) {
        uint pair = i & ~1u;
#if defined(YUYV)
        uvec3 yuv = uvec3(bytes[2 * i], bytes[2 * pair + 1], bytes[2 * pair + 3]);
#elif defined(UYVY)
        uvec3 yuv = uvec3(bytes[2 * i + 1], bytes[2 * pair], bytes[2 * pair + 2]);
#elif defined(I420)
        uvec3 yuv = uvec3(luma[i], u[i / 2], v[i / 2]);
#elif defined(NV21)
        uvec3 yuv = uvec3(luma[i], chroma[pair + 1], chroma[pair]);
#else
        uvec3 yuv = uvec3(luma[i], chroma[pair], chroma[pair + 1]);
#endif
        [[unroll]] for (uint c = 0; c < 3; c++) result[3 * i + c] = yuv[c];
    }
    store(run, result);
}
