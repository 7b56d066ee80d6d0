#version 450
// Makes the levels of levels.glsl, as floats. Input 1 has the extremes.
// Options: DATA_TYPE_* CHANNELS=1
#extension GL_GOOGLE_include_directive : require
#define INPUTS 2
#define RESULT_TYPE_FP32
#include "levels.glsl"
#include "store.glsl"

void main() {
    ivec2 run = grid_position();
    if (!inside_result(run)) return;
    Scale scale = scale_of(1, plane_index());
    Unpacked result = input_run(0, SRC_TYPE, RUN, CHANNELS, 1, run);
    [[unroll]] for (uint i = 0; i < RUN; i++) {
        precise float level = (float_of(result[i], SRC_TYPE) - scale.middles[(run.x * RUN + i) % CHANNELS]) * two_to_the(-scale.power);
        result[i] = floatBitsToUint(roundEven(level));
    }
    store(run, result);
}
