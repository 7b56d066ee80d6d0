#version 450
// Normalizes each block of hog_cells.comp's cells by L2-Hys: to unit length, cut off at 0.2, and to unit length again. The result is
// one row that has all the blocks. An invocation takes a block.
// Options:
#extension GL_GOOGLE_include_directive : require
#include "inputs.glsl"
#include "scaling.glsl"

layout(binding = 1) writeonly restrict buffer Blocks { float blocks[]; };
layout(binding = 4) uniform Params {
    uvec2 count;        // of blocks
    uint orientations;
    uint across, size;  // the values in a row of a block, and in all of it
} p;

const float EPSILON = 1e-5;  // as in scikit-image; cells have half the size that they have there

float value_at(uint number) {
    ivec2 at = grid_position() * ivec2(p.orientations, 1) + ivec2(number % p.across, number / p.across);
    return uintBitsToFloat(input_element(0, FP32, at, plane_index()));
}

void main() {
    uvec2 own = grid_position();
    if (any(greaterThanEqual(own, p.count))) return;
    uint size = p.size + OPAQUE_ZERO, first = 4 * row_start(geometry.images[1], 0, 0);
    float largest = EPSILON / 2;
    for (uint n = 0; n < size; n++) largest = max(largest, value_at(n));
    float scale = two_to_the(-power_near(size_bits(largest))), squares = EPSILON / 2 * scale * (EPSILON / 2 * scale);
    for (uint n = 0; n < size; n++) {
        precise float scaled = value_at(n) * scale;
        squares += scaled * scaled;
    }
    float gain = inversesqrt(squares), again = EPSILON * EPSILON;
    for (uint n = 0; n < size; n++) {
        precise float cut = min(value_at(n) * scale * gain, 0.2);
        again += cut * cut;
    }
    first += ((plane_index() * p.count.y + own.y) * p.count.x + own.x) * size;
    for (uint n = 0; n < size; n++) {
        precise float cut = min(value_at(n) * scale * gain, 0.2);
        blocks[first + n] = cut * inversesqrt(again);
    }
}
