#version 450
// For each pixel, a word whose bits say which of the 5×5 around it are less (Zabih and Woodfill, "Non-parametric local transforms
// for computing visual correspondence", 1994).
// Options: DATA_TYPE_*
#extension GL_GOOGLE_include_directive : require
#define RESULT_TYPE_S32
#include "inputs.glsl"
#include "store.glsl"

int ranked_at(ivec2 at) {
    at = clamp(at, ivec2(0), ivec2(geometry.images[0].width, geometry.images[0].height) - 1);
    return rank_of(input_element(0, SRC_TYPE, at, plane_index()), SRC_TYPE);
}

void main() {
    ivec2 run = grid_position(), first = run * ivec2(RUN, 1);
    if (!inside_result(run)) return;
    int own[RUN];
    Unpacked words;
    [[unroll]] for (int i = 0; i < RUN; i++) own[i] = ranked_at(first + ivec2(i, 0)), words[i] = 0;
    [[unroll]] for (int y = -2; y <= 2; y++) {
        int row[RUN + 4];
        [[unroll]] for (int x = 0; x < RUN + 4; x++) row[x] = ranked_at(first + ivec2(x - 2, y));
        [[unroll]] for (uint n = 0; n < 5 * RUN; n++) words[n / 5] = 2 * words[n / 5] + uint(row[n / 5 + n % 5] < own[n / 5]);
    }
    store(run, words);
}
