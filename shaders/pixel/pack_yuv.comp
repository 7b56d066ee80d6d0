#version 450
// From pixels of CHANNELS, through a colour matrix, to a buffer in NV12, NV21, I420, YUYV or UYVY. RUN is 16.
// Chroma is averaged as ACL does it: across with halves up, and then down with halves down.
// WHOLE_RUNS: the width is a multiple of 32, so that no run of I420 spans two rows of chroma.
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
    if (run.y < height) {
        Unpacked pixels = pixels_at(run);
        [[unroll]] for (uint i = 0; i < RUN; i++) result[i] = component(pixels, i, p.matrix[0]);
    } else {
#if !defined(I420)
        Unpacked above = pixels_at(ivec2(run.x, 2 * (run.y - height))), below = pixels_at(ivec2(run.x, 2 * (run.y - height) + 1));
#ifdef NV21
        [[unroll]] for (uint i = 0; i < RUN; i++) result[i] = averaged(above, below, i & ~1u, p.matrix[2 - i % 2]);
#else
        [[unroll]] for (uint i = 0; i < RUN; i++) result[i] = averaged(above, below, i & ~1u, p.matrix[1 + i % 2]);
#endif
#elif defined(WHOLE_RUNS)
        ivec3 origin = origin_of(run * ivec2(RUN, 1));
        [[unroll]] for (int part = 0; part < 2; part++) {
            ivec2 at = ivec2(origin.x / PIXELS + part, origin.y);
            Unpacked above = pixels_at(at), below = pixels_at(at + ivec2(0, 1));
            [[unroll]] for (uint i = 0; i < RUN / 2; i++) result[part * RUN / 2 + i] = averaged(above, below, 2 * i, p.matrix[origin.z]);
        }
#else
        [[unroll]] for (int i = 0; i < RUN; i++) {
            ivec3 origin = origin_of(ivec2(min(run.x * RUN + i, geometry.images[0].width - 1), run.y));
            result[i] = averaged(pair_at(origin.x, origin.y), pair_at(origin.x, origin.y + 1), 0, p.matrix[origin.z]);
        }
#endif
    }
#endif
    store(run, result);
}
