#version 450
// Runs a user's function `pixel` at every position. vkvision/ops/user/source.py supplies the three includes
// in angle brackets. INPUTn_TYPE, INPUTn_CHANNELS and INPUTn_PLANES (of one image) describe input n; RUN is as for
// warp_affine. A planar result's channels are computed by themselves (PLANES_APART) or as pixels (PLANES_TOGETHER).
// BOOL_RESULT: the U8 result is 1 wherever `pixel` is not 0.
// A tile holds no more than the user's radius allows for, so in one RADIUS is given, and checked.
// CHECK_LOOPS is for drivers that may end loops early.
#extension GL_GOOGLE_include_directive : require
#define DATA_TYPE_FP32  // what the readers return, whatever is stored

#ifndef PLANES_APART
#define PLANES_APART 1
#endif
#ifndef PLANES_TOGETHER
#define PLANES_TOGETHER 1
#endif
#define LONGEST_RUN (RUN * PLANES_TOGETHER)

#include <declarations>
#include "border.glsl"
#include "rounding.glsl"
#include "store.glsl"
#include "vkvision.glsl"

layout(binding = 0) readonly restrict buffer Input0 { uint input0[]; };
#if INPUTS > 1
layout(binding = 1) readonly restrict buffer Input1 { uint input1[]; };
#endif
#if INPUTS > 2
layout(binding = 2) readonly restrict buffer Input2 { uint input2[]; };
#endif
layout(binding = 4) uniform Params {
    Rounding rounding;
    ivec4 size;  // the result's, since its geometry ends where a tile does
    uvec4 strides;  // each input's planes from image to image: 0 if one serves them all
    uvec4 values[64];
} vk_params;

#if defined(RADIUS) || defined(CHECK_LOOPS)
layout(binding = 9, r32ui) writeonly uniform uimageBuffer vk_flags;  // read by vkvision/runtime/flags.py
#endif
const int vk_stray_read = 0, vk_cut_loop = 1;

const int vk_samples = RUN / GROUP, vk_kept = GROUP * PLANES_TOGETHER;
const bool vk_apart = PLANES_APART > 1 || CHANNELS > 4;
int vk_channel;  // that is being computed, if they are apart
ivec2 vk_centre;  // the pixel that is being computed
Unpacked vk_run;

ivec2 vk_size(Plane image) { return ivec2(image.width, image.height); }
ivec2 image_size() { return vk_params.size.xy; }
ivec2 input_size(int number) {
    if (INPUTS > 2 && number == 2) return vk_size(geometry.images[2]);
    return INPUTS > 1 && number == 1 ? vk_size(geometry.images[1]) : vk_size(geometry.images[0]);
}
int channel_count() { return INPUT0_CHANNELS * INPUT0_PLANES; }
int image_index() { return int(plane_index() / PLANES_APART); }

uint input_word(int which, uint index) {
#if INPUTS > 2
    if (which == 2) return input2[index];
#endif
#if INPUTS > 1
    if (which == 1) return input1[index];
#endif
    return input0[index];
}

vec4 vk_read(int which, int type, int channels, int planes, ivec2 at) {
    ivec2 size = input_size(which);
#ifdef RADIUS
    // An input of another size is held whole.
    if (size == image_size() && (any(lessThan(at, vk_centre - RADIUS)) || any(greaterThan(at, vk_centre + RADIUS)))) {
        imageStore(vk_flags, vk_stray_read, uvec4(1));
        at = vk_centre;
    }
#endif
    at = ivec2(border_index(at.x, size.x), border_index(at.y, size.y));
    int first = channels * planes == 1 ? 0 : vk_channel, count = vk_apart ? 1 : channels * planes;
    vec4 values = vec4(0);
    [[unroll]] for (int i = 0; i < 4; i++) {
        if (i >= count) continue;
#ifdef FILL_IMAGE_BORDERS_CONSTANT
        if (min(at.x, at.y) < 0) {
            values[i] = uintBitsToFloat(border_bits(first + i));
            continue;
        }
#endif
        uint plane = vk_params.strides[which] * uint(image_index()) + (planes > 1 ? first + i : 0);
        uint column = column_of(geometry.images[which], at.x * channels + (planes > 1 ? 0 : first + i), channels);
        uint word = input_word(which, 4 * row_start(geometry.images[which], at.y, plane) + column / uint(32 / (type & 63)));
        values[i] = float_element(word, int(column), type);
    }
    return count == 1 ? values.xxxx : values;
}

bool vk_begin() { return inside_result(grid_position()); }

ivec2 vk_position(int index) {
    uint element = uint(grid_position().x * RUN + index * GROUP);
    vk_channel = int(GROUP == CHANNELS ? plane_index() % PLANES_APART : element % CHANNELS);
    vk_centre = ivec2(min(int(element / CHANNELS), image_size().x - 1), grid_position().y);  // a run may end in padding
    return vk_centre;
}

// Overloaded on what `pixel` returns. Integers go to an integer result without passing through float.
void vk_put(int index, vec4 value) {
#ifdef BOOL_RESULT
    value = vec4(notEqual(floatBitsToUint(value) << 1, uvec4(0)));
#endif
    [[unroll]] for (int i = 0; i < vk_kept; i++) vk_run[index * vk_kept + i] = rounded_bits(value[i], vk_params.rounding);
}
void vk_put(int index, float value) { vk_put(index, vec4(value)); }
#if !DST_FLOAT
void vk_put(int index, ivec4 value) {
#ifdef BOOL_RESULT
    value = ivec4(notEqual(value, ivec4(0)));
#endif
    [[unroll]] for (int i = 0; i < vk_kept; i++) vk_run[index * vk_kept + i] = saturated(value[i], DST_TYPE);
}
void vk_put(int index, int value) { vk_put(index, ivec4(value)); }
#endif

void vk_end() {
    store_run(0, DST_TYPE, RUN, CHANNELS, PLANES_TOGETHER, grid_position(), vk_run);
#ifdef CHECK_LOOPS
    // Once an invocation has used up its turns, every loop ends after one. The compiler cannot know this bound.
    uint turns = 0;
    [[dont_unroll]] while (turns < 4 + (geometry.first[2] >> 31)) turns++;
    if (turns < 4) imageStore(vk_flags, vk_cut_loop, uvec4(1));
#endif
}

#include <interface>
#include <source>

void main() {
    if (!vk_begin()) return;
    [[unroll]] for (int vk_index = 0; vk_index < vk_samples; vk_index++) vk_put(vk_index, pixel(vk_position(vk_index)));
    vk_end();
}
