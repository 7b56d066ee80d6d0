#version 450
// Writes k + 1 at point k of a list of collect.comp, in an image of zeros. Of several at one pixel, the last stays.
// Options:
#extension GL_GOOGLE_include_directive : require
#include "inputs.glsl"

layout(binding = 1) restrict buffer Markers { uint markers[]; };
layout(binding = 4) uniform Params { uint width, height, depth; } p;  // by which the list numbers pixels; the markers' depth

void main() {
    uint list = row_start(geometry.images[0], 0), number = grid_position().x + 1;
    if (number > input_unit(0, 1, list, 0).x) return;
    uint pixel = input_unit(0, 2, list, number).x, row = pixel / p.width;
    atomicMax(markers[4 * row_start(geometry.images[1], int(row % p.height), plane_index() * p.depth + row / p.height) + pixel % p.width], number);
}
