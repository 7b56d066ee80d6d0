#version 450
// Resampling along both axes, with any number of taps: the portable path. Rows are summed first.
// Options: DATA_TYPE_* FILL_IMAGE_BORDERS_* CHANNELS=1 RUN=4 INPUTS=3 WIDE_SUMS COPY UPRIGHT
#extension GL_GOOGLE_include_directive : require
#include "resampling.glsl"

void main() {
    ivec2 run = grid_position();
    if (!inside_result(run)) return;
    Sum sums[RUN], row[RUN];
    [[unroll]] for (int i = 0; i < RUN; i++) sums[i] = Sum(0);

    for (int down = 0; down < p.taps.y + int(OPAQUE_ZERO); down++) {
        int y = border_index(int(row_entry(run.y, 0)) + down, source_pixels().y);
        [[unroll]] for (int i = 0; i < RUN; i++) row[i] = Sum(0);
        for (int across = 0; across < p.taps.x + int(OPAQUE_ZERO); across++) {
            [[unroll]] for (int s = 0; s < SAMPLES; s++) {
                ivec2 start = sample_start(s);
                ivec2 pixel = ivec2(border_index(int(column_entry(start.x, 0)) + across, source_pixels().x), y);
                uint weight = column_entry(start.x, 1 + across);
                [[unroll]] for (int i = 0; i < GROUP; i++)
                    row[s * GROUP + i] = add_tap(row[s * GROUP + i], read_mapped(pixel, start.y + i), weight);
            }
        }
        uint weight = row_entry(run.y, 1 + down);
        [[unroll]] for (int i = 0; i < RUN; i++) sums[i] = add_sum(sums[i], row[i], weight);
    }
    store_sums(run, sums);
}
