#version 450
// Keeps the votes that are above those to the left and above, and at least those to the right and below. The others become 0.
// Options: DATA_TYPE_S32
#extension GL_GOOGLE_include_directive : require
#define FILL_IMAGE_BORDERS_REPLICATE
#include "read.glsl"
#include "store.glsl"

void main() {
    ivec2 run = grid_position(), at = run * ivec2(RUN, 1);
    if (!inside_result(run)) return;
    // No line reaches the first bin of a row, or its last.
    uvec4 own = load_run(run), left = read_run(at - ivec2(1, 0)), right = read_run(at + ivec2(1, 0));
    uvec4 above = run.y > 0 ? load_run(run - ivec2(0, 1)) : uvec4(0), below = read_run(at + ivec2(0, 1));
    Unpacked kept;
    [[unroll]] for (int i = 0; i < RUN; i++) kept[i] = own[i] > max(left[i], above[i]) && own[i] >= max(right[i], below[i]) ? own[i] : 0;
    store(run, kept);
}
