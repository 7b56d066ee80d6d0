#version 450
// Both passes of a separable correlation in floats, with the rows' sums in shared memory. It gives the bits of two passes of
// correlate.comp. A constant border must be 0, because for other values those take its row sums from the host.
// Options: DATA_TYPE_* FILL_IMAGE_BORDERS_* CHANNELS=1 RESULT_TYPE_* WINDOW_WIDTH=3 WINDOW_HEIGHT= ANCHOR_X= ROWS=4
#extension GL_GOOGLE_include_directive : require
#define RUN 4
#include "read.glsl"
#include "rounding.glsl"
#include "store.glsl"
#include "window.glsl"

layout(binding = 4) uniform Params { float up_from; int rows_above; } p;
layout(binding = 6) uniform RowTaps { vec4 row_taps[1024]; };
layout(binding = 7) uniform ColumnTaps { vec4 column_taps[1024]; };

const int LANES_X = int(gl_WorkGroupSize.x), LANES_Y = int(gl_WorkGroupSize.y), LINES = LANES_Y * ROWS + HALO_ROWS;

shared vec4 row_sums[LINES][LANES_X];

// The sums along x of a run, whose windows start in `first_run`. y has been through border_index.
vec4 row_sum(int first_run, int y, bool inside) {
    float values[RUN + REACH];
    [[unroll]] for (uint i = 0; i < RUN + REACH; i++) {
        int element = START + int(i);
        if (inside) {
            values[i] = float_element(load_run(ivec2(first_run + element / RUN, max(y, 0)))[(element & RUN - 1) / SRC_PER_WORD], element, SRC_TYPE);
        } else {
            ivec2 at = pixel_and_channel(first_run * RUN + element);
            values[i] = float_of(read_mapped(ivec2(border_index(at.x, source_pixels().x), y), at.y), SRC_TYPE);
        }
    }
    precise vec4 sums = vec4(0);
    [[unroll]] for (int tap = 0; tap < WINDOW_WIDTH; tap++)
        [[unroll]] for (int i = 0; i < RUN; i++) sums[i] = fma(row_taps[tap / 4][tap & 3], values[i + tap * CHANNELS], sums[i]);
#ifdef FILL_IMAGE_BORDERS_CONSTANT
    if (y < 0) return vec4(0);
#endif
    return sums;
}

int row_of(int line) { return border_index(group_position().y - p.rows_above + line, source_pixels().y); }

void main() {
    ivec2 lane = ivec2(gl_LocalInvocationID.xy);
    int first_run = grid_position().x - HALO_LEFT;
    ivec2 runs = group_position().x - HALO_LEFT + ivec2(0, LANES_X - 1 + SPAN);  // the workgroup's first, and their end
    if (inside_source(ivec2(runs.x * RUN, 0), ivec2(runs.y * RUN, 1))) {
        // No branch comes between the turns, so their loads are in flight together.
        [[unroll]] for (uint turn = 0; turn < (LINES + LANES_Y - 1) / LANES_Y; turn++) {
            int line = lane.y + int(turn * LANES_Y);
            vec4 sum = row_sum(first_run, row_of(min(line, LINES - 1)), true);
            if ((turn + 1) * LANES_Y <= LINES || line < LINES) row_sums[line][lane.x] = sum;
        }
    } else {
        [[dont_unroll]] for (int line = lane.y; line < LINES; line += LANES_Y) row_sums[line][lane.x] = row_sum(first_run, row_of(line), false);
    }
    barrier();

    precise vec4 sums[ROWS];
    [[unroll]] for (int r = 0; r < ROWS; r++) sums[r] = vec4(ZERO_SUM);
    [[unroll]] for (int line = 0; line < ROWS + HALO_ROWS; line++) {
        vec4 values = row_sums[lane.y * ROWS + line][lane.x];
        [[unroll]] for (int r = 0; r < ROWS; r++)
            if (line >= r && line - r < WINDOW_HEIGHT) sums[r] = fma(vec4(column_taps[(line - r) / 4][line - r & 3]), values, sums[r]);
    }
    [[unroll]] for (int r = 0; r < ROWS; r++) {
        Unpacked result;
        [[unroll]] for (int i = 0; i < RUN; i++) result[i] = rounded(sums[r][i], p.up_from, DST_TYPE);
        store(grid_position() + ivec2(0, r), result);
    }
}
