#version 450
// The first pass of a distance transform. Makes a word of every 32 rows of each column, with a bit for each site.
// Sites are the pixels that are set, or with INVERTED those that are 0.
// Options: DATA_TYPE_* INVERTED
#extension GL_GOOGLE_include_directive : require
#define RESULT_TYPE_S32
#define RUN 4
#include "inputs.glsl"
#include "store.glsl"

void main() {
    ivec2 run = grid_position();
    if (!inside_result(run)) return;
    int rows = min(geometry.images[0].height - 32 * run.y, 32);
    Unpacked words = Unpacked(0, 0, 0, 0);
    [[unroll]] for (int y = 0; y < 32; y++) {
        Unpacked pixels = input_run(0, SRC_TYPE, RUN, 1, 1, ivec2(run.x, 32 * run.y + min(y, rows - 1)));
        [[unroll]] for (int i = 0; i < RUN; i++) words[i] |= uint(pixels[i] != 0) << y;
    }
#ifdef INVERTED
    [[unroll]] for (int i = 0; i < RUN; i++) words[i] = ~words[i];
#endif
    [[unroll]] for (int i = 0; i < RUN; i++) words[i] &= ~0u >> 32 - rows;
    store(run, words);
}
