#version 450
// Resampling along one axis, with any number of taps: DOWN, or else across.
// Options: DATA_TYPE_* FILL_IMAGE_BORDERS_* CHANNELS=1 RUN=4 INPUTS=2 WIDE_SUMS DOWN UPRIGHT
#extension GL_GOOGLE_include_directive : require
#include "resampling.glsl"

void main() {
    ivec2 run = grid_position();
    if (!inside_result(run)) return;
    Sum sums[RUN];
    [[unroll]] for (int i = 0; i < RUN; i++) sums[i] = Sum(0);
    // Taps that the tables put outside the image have no weight.
    for (int tap = 0; tap < p.taps.x * p.taps.y + int(OPAQUE_ZERO); tap++) {
#ifdef DOWN
        uvec4 values = load_run(ivec2(run.x, clamp(int(row_entry(run.y, 0)) + tap, 0, source_pixels().y - 1)));
        uint weight = row_entry(run.y, 1 + tap);
        [[unroll]] for (int i = 0; i < RUN; i++) sums[i] = add_tap(sums[i], element_bits(values[i / SRC_PER_WORD], i), weight);
#else
        [[unroll]] for (uint i = 0; i < RUN; i++) {
            ivec2 start = sample_start(int(i / GROUP));
            ivec2 pixel = ivec2(clamp(int(column_entry(start.x, 0)) + tap, 0, source_pixels().x - 1), run.y);
            sums[i] = add_tap(sums[i], read_mapped(pixel, start.y + int(i % GROUP)), column_entry(start.x, 1 + tap));
        }
#endif
    }
    store_sums(run, sums);
}
