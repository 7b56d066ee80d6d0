#version 450
// The largest threshold at which each pixel is a FAST corner, or 0. Within 3 pixels of an edge it is unspecified.
// Options: DATA_TYPE_U8|DATA_TYPE_U16|DATA_TYPE_S16
#extension GL_GOOGLE_include_directive : require
#define RUN 4
#include "inputs.glsl"
#include "store.glsl"

const ivec2 QUARTER[4] = {{0, -3}, {1, -3}, {2, -2}, {3, -1}};

// The runs around the invocation's own. Unpacked, they would be kept in main memory on Apple's GPUs.
uvec2 runs[7][3];

int pixel_at(int x, int y) { return integer_element(runs[3 + y][(RUN + x) / RUN][(x & 3) / SRC_PER_WORD], x, SRC_TYPE); }

// The greatest, over the arcs of 9, of an arc's least value. Each arc of 8 from an odd place is part of two.
int best_arc(int circle[16]) {
    int twos[8], fours[8], best = -0x10000;
    [[unroll]] for (int i = 0; i < 8; i++) twos[i] = min(circle[2 * i + 1], circle[2 * i + 2 & 15]);
    [[unroll]] for (int i = 0; i < 8; i++) fours[i] = min(twos[i], twos[i + 1 & 7]);
    [[unroll]] for (int i = 0; i < 8; i++)
        best = max(best, min(min(fours[i], fours[i + 2 & 7]), max(circle[2 * i], circle[2 * i + 9 & 15])));
    return best;
}

void main() {
    ivec2 run = grid_position(), last = (result_elements() - 1) / ivec2(RUN, 1);
    if (!inside_result(run)) return;
    [[unroll]] for (uint n = 0; n < 21; n++) {
        ivec2 at = clamp(run + ivec2(n % 3, n / 3) - ivec2(1, 3), ivec2(0), last);
        runs[n / 3][n % 3] = input_unit(0, SRC_WORDS, row_start(geometry.images[0], at.y), at.x).xy;
    }

    Unpacked strengths;
    [[unroll]] for (int i = 0; i < RUN; i++) {
        int circle[16], negated[16], own = pixel_at(i, 0);
        [[unroll]] for (int n = 0; n < 16; n++) {
            ivec2 step = QUARTER[n & 3], at = ((n & 4) == 0 ? step : ivec2(-step.y, step.x)) * (n < 8 ? 1 : -1);
            circle[n] = pixel_at(i + at.x, at.y), negated[n] = -circle[n];
        }
        strengths[i] = max(max(best_arc(circle) - own, best_arc(negated) + own) - 1, 0);
    }
    store(run, strengths);
}
