#version 450
// Sums a float image exactly (accumulator.glsl). A workgroup, which is one row of invocations, makes the digits of
// each channel's total for STRIP rows. With ROUNDED a total is stored as a float64, and with DOWN it is a column's.
// Options: DATA_TYPE_FP16|DATA_TYPE_FP32 CHANNELS=1 RUN=12 STRIP=4 MOMENTS ROUNDED DOWN INPUTS=1 MASKED IGNORE_NAN COUNTED UPRIGHT
#extension GL_GOOGLE_include_directive : require
#if !defined(DATA_TYPE_FP16) && !defined(DATA_TYPE_FP32)
#define DATA_TYPE_FP32
#endif
#include "selection.glsl"
#include "store.glsl"

// An invocation adds to SLOTS totals, and loads a batch of so many values for each at a time.
#ifdef DOWN
#define SLOTS RUN
#define TOTALS (gl_WorkGroupSize.x * SLOTS)
const int BATCH = 4;
#else
#define SLOTS GROUP
#define TOTALS SLOTS
const int PIXELS = RUN / GROUP, BATCH = GROUP == 1 ? 4 * PIXELS : PIXELS;
#endif
#include "accumulator.glsl"

const uint INVOCATIONS = gl_WorkGroupSize.x * gl_WorkGroupSize.y;

Accumulator accumulators[SLOTS];
uint batch[SLOTS][BATCH], counts[SLOTS];

void move_bands(uint first_total) {
    [[unroll]] for (int slot = 0; slot < SLOTS; slot++) {
        uint largest = 0;
        [[unroll]] for (int i = 0; i < BATCH; i++) {
            take_if_infinite(first_total + slot, batch[slot][i]);
            largest = max(largest, batch[slot][i] & ~SIGN);
        }
        if (largest != 0) move_band(accumulators[slot], first_total + slot, largest);
    }
}

// Each turn but the first takes at least the largest value that is left. Nearly always, one turn takes them all.
// The test is at the loop's top because software drivers lose values that leave a loop from its middle.
void take_batch(uint first_total) {
    [[dont_unroll]] for (uint left = 1, turn = 0; (left & ~SIGN) != 0; turn++) {
        if (turn > 0) move_bands(first_total);
        left = 0;
        [[unroll]] for (int slot = 0; slot < SLOTS; slot++) {
            take_near(accumulators[slot], batch[slot]);
            [[unroll]] for (int i = 0; i < BATCH; i++) left |= batch[slot][i];
        }
    }
}

// Below, `own_total` is the invocation's first among the workgroup's, and `first_result` is the workgroup's first in
// a row of the output. Loads are clamped and then masked, because a branch would hold up those that follow.
#ifdef DOWN
uint own_total() { return gl_LocalInvocationID.x * SLOTS; }
int first_result() { return group_position().x * SLOTS; }
int result_row() { return 0; }

void gather() {
    const int LANES = int(gl_WorkGroupSize.y);
    int height = geometry.images[0].height, run = grid_position().x;
    if (!inside_result(ivec2(run, 0))) return;
    for (int first = int(gl_LocalInvocationID.y); first < height; first += BATCH * LANES) {
        [[unroll]] for (int i = 0; i < BATCH; i++) {
            int y = first + i * LANES;
            ivec2 at = ivec2(run, min(y, height - 1));
            Unpacked values = input_run(0, SRC_TYPE, RUN, CHANNELS, 1, at), mask = mask_run(at);
            [[unroll]] for (int slot = 0; slot < SLOTS; slot++) {
                uint bits = is_selected(values[slot], mask[slot]) ? values[slot] : 0;
                batch[slot][i] = y < height && run * RUN + slot < result_elements().x ? bits : 0;
            }
        }
        take_batch(own_total());
    }
}

#else
uint own_total() { return 0; }
int first_result() { return group_position().x / int(INVOCATIONS); }
int result_row() { return group_position().y; }

// The pixels from x on, or one channel of them if there are more than four. What is not selected is 0.
Unpacked pixels_at(int x, int y, int width) {
#if CHANNELS <= 4
    ivec2 at = ivec2(uint(min(x, width - 1)) / PIXELS, y);
    Unpacked values = input_run(0, SRC_TYPE, RUN, CHANNELS, 1, at), mask = mask_run(at);
#else
    Unpacked values, mask;
    [[unroll]] for (int i = 0; i < PIXELS; i++) {
        ivec2 at = ivec2(min(x + i, width - 1) * CHANNELS + first_result(), y);
        values[i] = input_element(0, SRC_TYPE, at, plane_index()), mask[i] = mask_element(at);
    }
#endif
#ifdef SELECTS
    [[unroll]] for (uint i = 0; i < RUN; i++) {
        bool selected = is_selected(values[i], x + int(i / SLOTS) < width ? mask[i] : 0);
        values[i] = selected ? values[i] : 0, counts[i % SLOTS] += uint(selected);
    }
#endif
    return values;
}

void gather() {
    const uint LANES = INVOCATIONS / STRIP;
    int width = geometry.images[0].width, y = result_row() * STRIP + int(gl_LocalInvocationID.x / LANES);
    if (y >= geometry.images[0].height) return;
    for (int first = int(gl_LocalInvocationID.x % LANES) * PIXELS; first < width; first += BATCH * int(LANES)) {
        [[unroll]] for (int n = 0; n < BATCH; n += PIXELS) {
            Unpacked values = pixels_at(first + n * int(LANES), y, width);
            [[unroll]] for (uint i = 0; i < RUN; i++) batch[i % SLOTS][n + i / SLOTS] = values[i];
        }
        if (first + (BATCH - PIXELS) * int(LANES) + PIXELS > width)
            [[unroll]] for (uint i = 0; i < BATCH * SLOTS; i++)
                if (first + i / SLOTS / PIXELS * PIXELS * LANES + i / SLOTS % PIXELS >= width) batch[i % SLOTS][i / SLOTS] = 0;
        take_batch(0);
    }
}
#endif

void main() {
    if (first_result() >= result_elements().x) return;  // as all of the workgroup does
    for (uint i = gl_LocalInvocationIndex; i < TOTALS * DIGITS; i += INVOCATIONS) digits[i] = Wide(0);
    [[unroll]] for (int slot = 0; slot < SLOTS; slot++) accumulators[slot] = empty_accumulator(0), counts[slot] = 0;
    barrier();
    gather();
    [[unroll]] for (int slot = 0; slot < SLOTS; slot++) flush(accumulators[slot], own_total() + slot);
#ifdef COUNTED
    [[unroll]] for (int slot = 0; slot < SLOTS; slot++) add_to_digit((own_total() + slot + 1) * DIGITS - 1, Wide(counts[slot], 0));
#endif
    barrier();

    uint row = row_start(geometry.images[INPUTS], result_row());
#ifdef ROUNDED
    uint total = gl_LocalInvocationIndex, result = first_result() + total;
    if (total < TOTALS && result < result_elements().x) store_unit(0, 2, row, result, rounded_sum(total).xyxy);
#else
    for (uint i = gl_LocalInvocationIndex; i < TOTALS * DIGITS; i += INVOCATIONS)
        store_unit(0, 2, row, first_result() * DIGITS + i, digits[i].xyxy);
#endif
}
