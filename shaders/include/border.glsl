// What lies outside an image.
// Options: FILL_IMAGE_BORDERS_ and REPLICATE (the default), CONSTANT, REFLECT, REFLECT101 or WRAP.
#ifndef BORDER_GLSL
#define BORDER_GLSL
#include "grid.glsl"
#include "types.glsl"

#if defined(FILL_IMAGE_BORDERS_REPLICATE) + defined(FILL_IMAGE_BORDERS_CONSTANT) + defined(FILL_IMAGE_BORDERS_WRAP) + \
    defined(FILL_IMAGE_BORDERS_REFLECT) + defined(FILL_IMAGE_BORDERS_REFLECT101) > 1
#error define only one FILL_IMAGE_BORDERS option
#endif

// Where in 0..size-1 position i leads, or -1 for the constant. Signed % is undefined below zero, hence uint.
int border_index(int i, int size) {
    if (uint(i) < uint(size)) return i;
#if defined(FILL_IMAGE_BORDERS_CONSTANT)
    return -1;
#elif defined(FILL_IMAGE_BORDERS_REFLECT)
    int phase = int(uint(i < 0 ? -1 - i : i) % uint(2 * size));
    return min(phase, 2 * size - 1 - phase);
#elif defined(FILL_IMAGE_BORDERS_REFLECT101)
    int period = max(2 * size - 2, 1), phase = int(uint(abs(i)) % uint(period));
    return min(phase, period - phase);
#elif defined(FILL_IMAGE_BORDERS_WRAP)
    int phase = int(uint(i < 0 ? -1 - i : i) % uint(size));
    return i < 0 ? size - 1 - phase : phase;
#else
    return clamp(i, 0, size - 1);
#endif
}

#ifdef FILL_IMAGE_BORDERS_CONSTANT
layout(binding = 5) uniform BorderValues {
    uint planar_channels;  // 1 unless each channel is a plane
    uvec4 bits[512];       // an element's bits per channel
} border_values;

uint border_bits(int channel) {
    uint index = plane_index() % border_values.planar_channels * CHANNELS + uint(channel);
    return border_values.bits[index >> 2][index & 3u];
}
#endif

#endif
