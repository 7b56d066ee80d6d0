#version 450
// Makes a complex plane of two images, which are the channels of input 0, with zeros beyond them. Each fades out toward the edges
// of what they have in common at the shift that input 1 holds, so that the fading moves with the picture.
// Options: INPUTS=2
#extension GL_GOOGLE_include_directive : require
#include "complex.glsl"

float weight_at(vec2 at, vec2 size, vec2 shift) {
    vec2 place = (2 * at + 1 - size - shift) / max(size - abs(shift), 1), weights = max(1 - place * place, 0);
    return weights.x * weights.y;
}

void main() {
    ivec2 at = grid_position(), size = ivec2(geometry.images[0].width, geometry.images[0].height);
    if (at.x >= geometry.images[2].width || at.y >= geometry.images[2].height) return;
    vec2 shift = complex_at(1, ivec2(0), plane_index()), both = complex_at(0, min(at, size - 1), plane_index());
    vec2 weights = vec2(weight_at(at, size, -shift), weight_at(at, size, shift));
    store_complex(at, all(lessThan(at, size)) ? both * weights * inversesqrt(float(size.x) * size.y) : vec2(0));
}
