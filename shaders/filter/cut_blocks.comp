#version 450
// Cuts an image into the planes of blocks.glsl. What lies outside it, or is not finite, becomes 0.
// Options: CHANNELS=1
#extension GL_GOOGLE_include_directive : require
#include "blocks.glsl"
#include "scaling.glsl"

float finite_at(uvec2 at, uint channel, uint plane) {
    if (at.x >= geometry.images[0].width || at.y >= geometry.images[0].height) return 0;
    float value = uintBitsToFloat(input_element(0, FP32, ivec2(at.x * CHANNELS + channel, at.y), plane));
    return size_bits(value) < INFINITY_BITS ? value : 0;
}

void main() {
    ivec2 at = grid_position();
    if (at.x >= geometry.images[1].width || at.y >= geometry.images[1].height) return;
    uint channel = plane_index() % CHANNELS, pair = plane_index() / CHANNELS, row = pair / p.pairs.x, plane = row / p.pairs.y;
    uvec2 first = uvec2(2 * (pair % p.pairs.x), row % p.pairs.y) * p.step + at;
    store_complex(at, vec2(finite_at(first, channel, plane), finite_at(first + uvec2(p.step.x, 0), channel, plane)));
}
