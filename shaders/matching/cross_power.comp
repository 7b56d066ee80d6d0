#version 450
// From the transform of taper.comp's plane to the conjugate of the two images' normalized cross-power spectrum (Kuglin and Hines,
// "The phase correlation image alignment method", 1975). It falls off as a Gaussian, so that the peak is one too.
// Options:
#extension GL_GOOGLE_include_directive : require
#include "complex.glsl"

const float NOISE = 0.003;   // the power, in variances of the images, below which a frequency counts less
const float FALL = -44.413;  // -2 pi^2 sigma^2, for a peak whose sigma is 1.5 pixels

void main() {
    ivec2 at = grid_position(), size = ivec2(geometry.images[0].width, geometry.images[0].height);
    if (any(greaterThanEqual(at, size))) return;
    vec2 own = complex_at(0, at, plane_index()), opposite = conjugate(complex_at(0, size - at & size - 1, plane_index()));
    vec2 first = 0.5 * (own + opposite), second = 0.5 * vec2(own.y - opposite.y, opposite.x - own.x);
    vec2 power = product(first, conjugate(second)), frequency = vec2(min(at, size - at)) / size;
    store_complex(at, power * (exp(FALL * dot(frequency, frequency)) / (length(power) + NOISE)));
}
