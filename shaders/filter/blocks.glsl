// How a float32 image is cut into overlapping blocks for a correlation by FFT. Two blocks that lie side by side are the real and
// the imaginary part of one plane. Planes go by the image's plane, the row of blocks, the pair within that, and the channel.
#ifndef BLOCKS_GLSL
#define BLOCKS_GLSL
#include "complex.glsl"

layout(binding = 4) uniform Params {
    uvec2 step;   // from block to block, in pixels
    uvec2 pairs;  // across, and down
} p;

#endif
