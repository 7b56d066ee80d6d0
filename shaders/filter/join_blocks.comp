#version 450
// Makes an image of the first p.step pixels of each block of blocks.glsl, whose planes are the conjugates of what is wanted.
// Options: DATA_TYPE_FP32 CHANNELS=1
#extension GL_GOOGLE_include_directive : require
#include "blocks.glsl"

void main() {
    ivec2 run = grid_position();
    if (!inside_result(run)) return;
    Unpacked result;
    [[unroll]] for (uint i = 0; i < RUN; i++) {
        uint element = min(run.x * RUN + i, result_elements().x - 1);
        uvec2 at = uvec2(element / CHANNELS, run.y), block = at / p.step;
        uint plane = ((plane_index() * p.pairs.y + block.y) * p.pairs.x + block.x / 2) * CHANNELS + element % CHANNELS;
        vec2 both = complex_at(0, ivec2(at - block * p.step), plane);
        result[i] = floatBitsToUint(block.x % 2 == 0 ? both.x : 0 - both.y);
    }
    store(run, result);
}
