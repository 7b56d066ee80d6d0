#version 450
// From pixels of CHANNELS, through a colour matrix, to a buffer in NV12, NV21, I420, YUYV or UYVY. RUN is 16.
// Chroma is averaged as ACL does it: across with halves up, and then down with halves down.
// TOGETHER, for 4:2:0: an invocation reads two rows once, and stores their luma and their chroma. For I420 the width
// must be a multiple of 16. A tile (IN_TILE) holds one part of the buffer, so there each still stores one run.
// Options: NV12|NV21|I420|YUYV|UYVY CHANNELS=3 RUN=16 TOGETHER
#extension GL_GOOGLE_include_directive : require

#if defined(YUYV) || defined(UYVY)
#define RESULT_CHANNELS 2
#else
#define RESULT_CHANNELS 1
#endif
#define PIXELS (16 / RESULT_CHANNELS)
#define LONGEST_RUN (16 * CHANNELS)
#include "color.glsl"
#include "inputs.glsl"
#include "store.glsl"

layout(binding = 4) uniform Params { uvec4 matrix[3]; } p;

const ivec3 COLORS = min(ivec3(0, 1, 2), CHANNELS - 1);

Unpacked pixels_at(ivec2 run) { return input_run(0, U8, PIXELS * CHANNELS, CHANNELS, 1, run); }

// Y, U or V of a pixel, and of that pixel and the next.
uint component(Unpacked pixels, uint i, uvec4 row) {
    return mixed(ivec3(pixels[i * CHANNELS], pixels[i * CHANNELS + COLORS.y], pixels[i * CHANNELS + COLORS.z]), row, U8);
}
uint across(Unpacked pixels, uint i, uvec4 row) { return component(pixels, i, row) + component(pixels, i + 1, row) + 1 >> 1; }
uint averaged(Unpacked above, Unpacked below, uint i, uvec4 row) { return across(above, i, row) + across(below, i, row) >> 1; }

Unpacked pair_at(int x, int y) {
    Unpacked pixels;
    [[unroll]] for (int i = 0; i < 2 * CHANNELS; i++) pixels[i] = input_element(0, U8, ivec2(x * CHANNELS + i, y), plane_index());
    return pixels;
}

#ifdef NV21
#define FIRST_CHROMA 2
#else
#define FIRST_CHROMA 1
#endif

Unpacked luma_of(Unpacked pixels) {
    Unpacked run;
    [[unroll]] for (uint i = 0; i < PIXELS; i++) run[i] = component(pixels, i, p.matrix[0]);
    return run;
}

Unpacked interleaved_chroma(Unpacked above, Unpacked below) {
    Unpacked run;
    [[unroll]] for (uint i = 0; i < PIXELS; i++) run[i] = averaged(above, below, i & ~1u, p.matrix[FIRST_CHROMA ^ 3 * (i % 2)]);
    return run;
}

// Where a byte of I420's chroma comes from: the top left of its four pixels, and which of U and V it is.
ivec3 origin_of(ivec2 byte) {
    ivec2 size = ivec2(geometry.images[0].width, geometry.images[0].height);
    bool right = 2 * byte.x >= size.x;
    ivec2 pixel = 2 * ivec2(byte.x, 2 * (byte.y - size.y)) + (right ? ivec2(-size.x, 2) : ivec2(0));
    return pixel.y < size.y ? ivec3(pixel, 1) : ivec3(pixel.x, pixel.y - size.y, 2);
}

void main() {
    ivec2 run = grid_position();
    if (!inside_result(run)) return;
    Unpacked result;

#if RESULT_CHANNELS == 2
    Unpacked pixels = pixels_at(run);
    [[unroll]] for (uint i = 0; i < PIXELS; i++) {
        uvec2 bytes = uvec2(component(pixels, i, p.matrix[0]), across(pixels, i & ~1u, p.matrix[1 + i % 2]));
#ifdef UYVY
        bytes = bytes.yx;
#endif
        result[2 * i] = bytes.x, result[2 * i + 1] = bytes.y;
    }
#else
    int height = geometry.images[0].height;
#if defined(TOGETHER) && !defined(IN_TILE)
    if (2 * run.y >= height) return;
    Unpacked above = pixels_at(run * ivec2(1, 2)), below = pixels_at(run * ivec2(1, 2) + ivec2(0, 1));
    store(run * ivec2(1, 2), luma_of(above));
    store(run * ivec2(1, 2) + ivec2(0, 1), luma_of(below));
#ifdef I420
    [[unroll]] for (int plane = 0; plane < 2; plane++) {
        int half_row = 2 * height + plane * height / 2 + run.y;
        [[unroll]] for (uint i = 0; i < RUN / 2; i++) result[i] = averaged(above, below, 2 * i, p.matrix[1 + plane]);
        store_run(0, U8, RUN / 2, 1, 1, ivec2((half_row & 1) * geometry.images[0].width / RUN + run.x, half_row >> 1), result);
    }
    return;
#else
    run.y += height;
    result = interleaved_chroma(above, below);
#endif

#else
    if (run.y < height) {
        result = luma_of(pixels_at(run));
    } else {
#ifdef I420
        [[unroll]] for (int i = 0; i < RUN; i++) {
            ivec3 origin = origin_of(ivec2(min(run.x * RUN + i, geometry.images[0].width - 1), run.y));
            result[i] = averaged(pair_at(origin.x, origin.y), pair_at(origin.x, origin.y + 1), 0, p.matrix[origin.z]);
        }
#else
        ivec2 top = ivec2(run.x, 2 * (run.y - height));
        result = interleaved_chroma(pixels_at(top), pixels_at(top + ivec2(0, 1)));
#endif
    }
#endif
#endif
    store(run, result);
}
