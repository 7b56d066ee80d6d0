// The public include: what the source given to vk.kernel can call. It is there whether included or not.
//
// Besides the functions below, each name in `inputs` is a function `vec4 name(ivec2 at)`, which returns
// that image's pixel at (x, y), anywhere, with the border applied. Values are not scaled: white is 255.0
// in a uint8 image. One channel is repeated in all four components; otherwise the missing ones are 0.
// Each name in `params` is a variable.
#ifndef VKVISION_GLSL
#define VKVISION_GLSL

// The result's (width, height).
ivec2 image_size();

// A kernel that has one of the following names for something of its own keeps that, and goes without the function.

// The (width, height) of an input, counted from 0 in the order of `inputs`.
ivec2 input_size(int number);

// How many channels the first input has, in any layout.
int channel_count();

// Which image of its batch is being computed, from 0.
int image_index();

#endif
