#version 450
// Running sums along each row, or with DOWN along each column, as 32-bit words.
//
// The invocations that share a line are its lanes, and each takes ITEMS of it at a time. Along the line there is one
// workgroup, which always starts from the image's edge, but stores only from where the grid starts.
// Options: DATA_TYPE_* CHANNELS=1 DOWN
#extension GL_GOOGLE_include_directive : require
#define RESULT_TYPE_S32
#ifdef DOWN
#define RUN 4
#else
#define RUN (4 * GROUP)
#endif
#include "inputs.glsl"
#include "store.glsl"

#ifdef DOWN
const int LANES = int(gl_WorkGroupSize.y), LANE_STRIDE = int(gl_WorkGroupSize.x), ITEMS = 8;
int lane() { return int(gl_LocalInvocationID.y); }
ivec2 span() { return ivec2(geometry.first[1], geometry.images[1].height); }
bool wanted() { return inside_result(ivec2(grid_position().x, 0)); }

// An item is four elements of a row.
void load_items(int first, int channel, inout uvec4 items[ITEMS]) {
    [[unroll]] for (int i = 0; i < ITEMS; i++) {
        Unpacked run = input_run(0, SRC_TYPE, RUN, CHANNELS, 1, ivec2(grid_position().x, min(first + i, span().y - 1)));
        items[i] = uvec4(run[0], run[1], run[2], run[3]);
    }
}

void store_items(int first, int channel, uvec4 items[ITEMS]) {
    [[unroll]] for (int i = 0; i < ITEMS; i++)
        if (first + i >= span().x) store(ivec2(grid_position().x, first + i), Unpacked(items[i].x, items[i].y, items[i].z, items[i].w));
}
#define PASSES 1

#else
const int LANES = int(gl_WorkGroupSize.x), LANE_STRIDE = 1, ITEMS = 4;
int lane() { return int(gl_LocalInvocationID.x); }
ivec2 span() { return ivec2(geometry.first[0], geometry.images[1].width); }
bool wanted() { return grid_position().y < geometry.images[1].height; }

// An item is a pixel, or one channel of a pixel that has more than four.
void load_items(int first, int channel, inout uvec4 items[ITEMS]) {
#if CHANNELS <= 4
    Unpacked run = input_run(0, SRC_TYPE, RUN, CHANNELS, 1, ivec2(first / ITEMS, grid_position().y));
    [[unroll]] for (uint i = 0; i < RUN; i++) items[i / GROUP][i % GROUP] = run[i];
#else
    [[unroll]] for (int i = 0; i < ITEMS; i++) {
        ivec2 at = ivec2(min(first + i, span().y - 1) * CHANNELS + channel, grid_position().y);
        items[i].x = input_element(0, SRC_TYPE, at, plane_index());
    }
#endif
}

void store_items(int first, int channel, uvec4 items[ITEMS]) {
    if (first < span().x) return;
#if CHANNELS <= 4
    Unpacked run;
    [[unroll]] for (uint i = 0; i < RUN; i++) run[i] = items[i / GROUP][i % GROUP];
    store(ivec2(first / ITEMS, grid_position().y), run);
#else
    uint row = row_start(geometry.images[1], grid_position().y);
    [[unroll]] for (int i = 0; i < ITEMS; i++)
        if (first + i < span().y) store_unit(0, 1, row, (first + i) * CHANNELS + channel, items[i]);
#endif
}
#define PASSES (CHANNELS / GROUP)
#endif

// Two sets take turns, so that one barrier is enough for each step.
shared uvec4 totals[2][gl_WorkGroupSize.x * gl_WorkGroupSize.y];

void main() {
    uint own = gl_LocalInvocationIndex, turn = 0;
    for (int channel = 0; channel < PASSES; channel++) {
        uvec4 carried = uvec4(0);
        for (int start = 0; start < span().y; start += LANES * ITEMS, turn ^= 1) {
            int first = start + lane() * ITEMS;
            bool busy = wanted() && first < span().y;
            uvec4 items[ITEMS];
            [[unroll]] for (int i = 0; i < ITEMS; i++) items[i] = uvec4(0);
            if (busy) load_items(first, channel, items);
            [[unroll]] for (int i = 1; i < ITEMS; i++) items[i] += items[i - 1];
            totals[turn][own] = items[ITEMS - 1];
            barrier();

            uvec4 before;
            [[unroll]] for (int other = 0; other < LANES; other++) {
                if (other == lane()) before = carried;
                carried += totals[turn][own + (other - lane()) * LANE_STRIDE];
            }
            [[unroll]] for (int i = 0; i < ITEMS; i++) items[i] += before;
            if (busy) store_items(first, channel, items);
        }
    }
}
