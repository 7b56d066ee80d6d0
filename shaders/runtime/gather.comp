#version 450
// Copies an image whose elements lie in one long row with any strides. Only the width of DATA_TYPE matters.
#extension GL_GOOGLE_include_directive : require
#include "inputs.glsl"
#include "store.glsl"

// In elements. Strides below zero wrap around.
layout(binding = 4) uniform Params { uint per_image, per_channel, per_row, per_column, first, planar_channels; } p;

void main() {
    ivec2 run = grid_position();
    if (!inside_result(run)) return;
    uint image = plane_index() / p.planar_channels, plane = plane_index() % p.planar_channels;
    uint row = p.first + image * p.per_image + plane * p.per_channel + run.y * p.per_row;
    Unpacked result;
    [[unroll]] for (int i = 0; i < RUN; i++) {
        uint element = min(run.x * RUN + i, result_elements().x - 1);
        uint index = row + element / CHANNELS * p.per_column + element % CHANNELS * p.per_channel;
        result[i] = input_element(0, SRC_TYPE, ivec2(index, 0), 0);
    }
    store(run, result);
}
