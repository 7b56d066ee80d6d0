#version 450
// Copies an image whose elements lie in one long row with any strides. Only the width of DATA_TYPE matters.
#extension GL_GOOGLE_include_directive : require
#include "inputs.glsl"
#include "store.glsl"

// In elements. Strides below zero wrap around. Planes lie along up to two axes, an outer and an inner one.
layout(binding = 4) uniform Params { uint per_outer, per_inner, inner_size, per_row, per_column, per_channel, first; } p;

void main() {
    ivec2 run = grid_position();
    if (!inside_result(run)) return;
    uint outer = plane_index() / p.inner_size, inner = plane_index() % p.inner_size;
    uint row = p.first + outer * p.per_outer + inner * p.per_inner + run.y * p.per_row;
    Unpacked result;
    [[unroll]] for (int i = 0; i < RUN; i++) {
        uint element = min(run.x * RUN + i, result_elements().x - 1);
        uint index = row + element / CHANNELS * p.per_column + element % CHANNELS * p.per_channel;
        result[i] = input_element(0, SRC_TYPE, ivec2(index, 0), 0);
    }
    store(run, result);
}
