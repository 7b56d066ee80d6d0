#version 450
// From choose_disparity.comp's result to sixteenths, or to -16 where the right image's choice is more than 1 off or does not exist.
// Options: DATA_TYPE_S16
#extension GL_GOOGLE_include_directive : require
#include "cost_volume.glsl"
#include "inputs.glsl"
#include "store.glsl"

void main() {
    ivec2 run = grid_position();
    if (!inside_result(run)) return;
    Unpacked result;
    [[unroll]] for (int i = 0; i < RUN; i++) {
        int x = min(run.x * RUN + i, geometry.images[0].width - 1), own = int(input_element(0, S32, ivec2(2 * x, run.y), plane_index()));
        int seen = x - (own >> 16), theirs = int(~input_element(0, S32, ivec2(2 * max(seen, 0) + 1, run.y), plane_index())) & (1 << NUMBER_BITS) - 1;
        result[i] = (seen >= 0 && abs(theirs - (own >> 16)) <= 1 ? own : -16) & 0xFFFF;
    }
    store(run, result);
}
