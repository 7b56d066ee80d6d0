#version 450
// Looks each pixel up in the tables of the four nearest cells, which are input 1, and blends those levels bilinearly.
// Options: DATA_TYPE_U8|DATA_TYPE_U16 CHANNELS=1 INPUTS=2
#extension GL_GOOGLE_include_directive : require
#define RUN 4
#include "inputs.glsl"
#include "store.glsl"
#include "wide.glsl"

layout(binding = 4) uniform Params {
    Wide per_column, per_row;  // cells, in 12.52
    ivec2 cells;
} p;

// The cells before and after a position, and the share of the second in 1.31.
ivec3 cells_around(uint position, Wide per_pixel, int count) {
    uint at = wide_multiply(per_pixel, Wide(position, 0)).y + (1 << 19);
    return ivec3(clamp(int(at >> 20) - ivec2(1, 0), 0, count - 1), at << 12 >> 1);
}

int blended(int first, int second, int share) { return first + 2 * int(wide_signed_product(second - first, share).y); }

// With 14 fraction bits.
int level_at(int row, ivec3 across, uint channel, uint bits) {
    ivec2 rows = (row * p.cells.x + across.xy) * CHANNELS + int(channel);
    uint first = input_element(1, SRC_TYPE, ivec2(bits, rows.x), plane_index()), second = input_element(1, SRC_TYPE, ivec2(bits, rows.y), plane_index());
    return blended(int(first << 14), int(second << 14), across.z);
}

void main() {
    ivec2 run = grid_position();
    if (!inside_result(run)) return;
    Unpacked result = input_run(0, SRC_TYPE, RUN, CHANNELS, 1, run);
    ivec3 down = cells_around(run.y, p.per_row, p.cells.y);
    [[unroll]] for (uint i = 0; i < RUN; i++) {
        uint element = run.x * RUN + i, channel = element % CHANNELS;
        ivec3 across = cells_around(element / CHANNELS, p.per_column, p.cells.x);
        result[i] = blended(level_at(down.x, across, channel, result[i]), level_at(down.y, across, channel, result[i]), down.z) + (1 << 13) >> 14;
    }
    store(run, result);
}
