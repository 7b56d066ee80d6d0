#version 450
// Reduces each row to a record for each channel; with DOWN each column; and with RECORDS a column of such records.
// Floats are summed by sum_floats.comp, whose digits are merged here like any other sums.
//
// A record is one to four pairs of words:
//   by default  the sum of integers
//   MOMENTS     that, and the sums of the squares' low and high words; with COUNTED, then the number of pixels
//   EXTREMES    the least and the greatest rank, and where each first is: (-1, -1) if no pixel is selected
// Options: DATA_TYPE_* CHANNELS=1 RUN=12 SUM|MOMENTS|EXTREMES DOWN|RECORDS INPUTS=1 MASKED IGNORE_NAN|FINITE COUNTED UPRIGHT
#extension GL_GOOGLE_include_directive : require
#include "selection.glsl"
#include "store.glsl"
#include "wide.glsl"

#if defined(COUNTED)
#define PARTS 4
#elif defined(MOMENTS) || defined(EXTREMES)
#define PARTS 3
#else
#define PARTS 1
#endif
#define Record Wide[PARTS]

#if defined(RECORDS)
#define SLOTS 1
#elif defined(DOWN)
#define SLOTS RUN
#else
#define SLOTS GROUP
#endif

const int LEAST = -0x7FFFFFFF - 1, MOST = 0x7FFFFFFF;

Record records[SLOTS];
shared Record exchange[SLOTS][gl_WorkGroupSize.x * gl_WorkGroupSize.y];

// Whether one (rank, x, y) comes before another. A branch here would hold up the loads that follow.
bool precedes(bool by_rank, bool tie, Wide a, Wide b) {
    uint tied = uint(a.y < b.y) | uint(a.y == b.y) & uint(a.x < b.x);
    return bool(uint(by_rank) | uint(tie) & tied);
}

void merge(inout Record record, Record other) {
#ifdef EXTREMES
    ivec2 ours = ivec2(record[0]), theirs = ivec2(other[0]);
    record[0] = Wide(min(ours.x, theirs.x), max(ours.y, theirs.y));
    record[1] = mix(record[1], other[1], bvec2(precedes(theirs.x < ours.x, theirs.x == ours.x, other[1], record[1])));
    record[2] = mix(record[2], other[2], bvec2(precedes(theirs.y > ours.y, theirs.y == ours.y, other[2], record[2])));
#else
    [[unroll]] for (int i = 0; i < PARTS; i++) record[i] = wide_add(record[i], other[i]);
#endif
}

#ifdef EXTREMES
// What never replaces the starting rank is the extreme only if all pixels are, (0, 0) first.
// With a selection, the first pixel that is taken gives both places.
void take_ranks(uint slot, ivec2 ranks, ivec2 xs) {
#ifdef SELECTS
    if (records[slot][1].x == ~0u) records[slot][1] = records[slot][2] = Wide(xs.x, grid_position().y);
#endif
    if (ranks.x < int(records[slot][0].x)) records[slot][0].x = ranks.x, records[slot][1].x = xs.x;
    if (ranks.y > int(records[slot][0].y)) records[slot][0].y = ranks.y, records[slot][2].x = xs.y;
}
#endif

void take(uint slot, uint bits, uint mask, int x) {
    bool selected = is_selected(bits, mask);
#if defined(EXTREMES)
    ivec2 ranks = ivec2(rank_of(bits, SRC_TYPE));
    if (selected) take_ranks(slot, is_nan(ranks.x, SRC_TYPE) ? ivec2(LEAST, MOST) : ranks, ivec2(x));  // a NaN is both
#else
    int value = selected ? integer_of(bits, SRC_TYPE) : 0;
    records[slot][0] = wide_add(records[slot][0], SRC_SIGNED ? wide(value) : Wide(value, 0));
#ifdef MOMENTS
    records[slot][1] = wide_add(records[slot][1], Wide(uint(value) * value, 0));
    if (SRC_BITS == 32) records[slot][2] = wide_add(records[slot][2], Wide(wide_signed_product(value, value).y, 0));
#endif
#ifdef COUNTED
    records[slot][3].x += uint(selected);
#endif
#endif
}

// The invocations that share a row or a column are its lanes.
#if defined(DOWN) || defined(RECORDS)
const uint LANES = gl_WorkGroupSize.y, LANE_STRIDE = gl_WorkGroupSize.x;
uint lane() { return gl_LocalInvocationID.y; }
int first_record() { return grid_position().x * SLOTS; }
int result_row() { return 0; }

void gather() {
    const int AT_ONCE = 8;  // so many loads are in flight together, if no branch comes between them
    int height = geometry.images[0].height;
    for (int first = int(lane()); first < height; first += AT_ONCE * int(LANES)) {
#ifdef RECORDS
        Record others[AT_ONCE];
        [[unroll]] for (int n = 0; n < AT_ONCE; n++) {
            uint row = row_start(geometry.images[0], min(first + n * int(LANES), height - 1));
            [[unroll]] for (int i = 0; i < PARTS; i++) others[n][i] = input_unit(0, 2, row, first_record() * PARTS + i).xy;
        }
#endif
        [[unroll]] for (int n = 0; n < AT_ONCE; n++) {
            int y = first + n * int(LANES);
#ifdef RECORDS
            Record other = others[n];
#if defined(EXTREMES) && defined(UPRIGHT)  // a place in a volume is one number, with 20 bits for each of z, y and x
            [[unroll]] for (int i = 1; i < 3; i++)
                if (other[i].x != ~0u) other[i] = Wide(other[i].x | other[i].y << 20, other[i].y >> 12 | min(y, height - 1) << 8);
#endif
#ifndef EXTREMES  // which the last row cannot change twice
            [[unroll]] for (int i = 0; i < PARTS; i++) other[i] &= uint(y - height >> 31);
#endif
            merge(records[0], other);
#else
            ivec2 at = ivec2(grid_position().x, min(y, height - 1));
            Unpacked values = input_run(0, SRC_TYPE, RUN, CHANNELS, 1, at), mask = mask_run(at);
            [[unroll]] for (uint i = 0; i < RUN; i++) take(i, values[i] & uint(y - height >> 31), mask[i], 0);
#endif
        }
    }
}

#else
const uint LANES = gl_WorkGroupSize.x, LANE_STRIDE = 1;
uint lane() { return gl_LocalInvocationID.x; }
int first_record() { return group_position().x / int(LANES); }
int result_row() { return grid_position().y; }

void take_run(Unpacked values, int run) {
    int x = run * (RUN / GROUP);
#if defined(SELECTS) || SRC_BITS > 8
    Unpacked mask = mask_run(ivec2(run, result_row()));
    [[unroll]] for (uint i = 0; i < RUN; i++) take(i % SLOTS, values[i], mask[i], x + int(i / SLOTS));
#elif defined(EXTREMES)
    // With its place in the run below it, the extreme key is also the first of its value.
    [[unroll]] for (uint slot = 0; slot < SLOTS; slot++) {
        uvec2 keys = uvec2(~0u, 0);
        [[unroll]] for (uint i = 0; i < RUN / SLOTS; i++) {
            uint key = values[i * SLOTS + slot] << 8 | i;
            keys = uvec2(min(keys.x, key), max(keys.y, key ^ 255u));
        }
        take_ranks(slot, ivec2(keys >> 8), x + ivec2((keys ^ uvec2(0, 255)) & 255u));
    }
#else
    [[unroll]] for (uint slot = 0; slot < SLOTS; slot++) {
        uvec2 sums = uvec2(0);
        // With a bound that depends on `slot`, lavapipe would keep this loop, and count its turns against its cap.
        [[unroll]] for (uint i = 0; i < RUN / SLOTS; i++) sums += values[i * SLOTS + slot] * uvec2(1, values[i * SLOTS + slot]);
        [[unroll]] for (int i = 0; i < min(PARTS, 2); i++) records[slot][i] = wide_add(records[slot][i], Wide(sums[i], 0));
    }
#endif
}

void gather() {
    int width = geometry.images[0].width, y = result_row();
    // Whole runs, if they hold whole pixels, and then single pixels.
    const int PIXELS = RUN / GROUP;
    int runs = GROUP == CHANNELS ? width / PIXELS : 0;
    const int AHEAD = GROUP == 1 ? 4 : 1;
    int run = int(lane());
    for (; run + (AHEAD - 1) * int(LANES) < runs; run += AHEAD * int(LANES)) {
        Unpacked values[AHEAD];  // whose loads are in flight together
        [[unroll]] for (int n = 0; n < AHEAD; n++) values[n] = input_run(0, SRC_TYPE, RUN, CHANNELS, 1, ivec2(run + n * LANES, y));
        [[unroll]] for (int n = 0; n < AHEAD; n++) take_run(values[n], run + n * int(LANES));
    }
    for (; run < runs; run += int(LANES)) take_run(input_run(0, SRC_TYPE, RUN, CHANNELS, 1, ivec2(run, y)), run);
    for (int x = runs * PIXELS + int(lane()); x < width; x += int(LANES))
        [[unroll]] for (int i = 0; i < SLOTS; i++) {
            ivec2 at = ivec2(x * CHANNELS + first_record() + i, y);
            take(i, input_element(0, SRC_TYPE, at, plane_index()), mask_element(at), x);
        }
}
#endif

void main() {
    ivec2 size = result_elements();
    bool wanted = first_record() < size.x && result_row() < size.y;
    [[unroll]] for (int slot = 0; slot < SLOTS; slot++) {
        [[unroll]] for (int i = 0; i < PARTS; i++) records[slot][i] = Wide(0);
#if defined(EXTREMES) && (defined(SELECTS) || defined(RECORDS))
        records[slot] = Record(Wide(MOST, LEAST), Wide(~0u), Wide(~0u));
#elif defined(EXTREMES)
        records[slot] = Record(Wide(MOST, LEAST), Wide(0, result_row()), Wide(0, result_row()));
#endif
    }
    if (wanted) gather();

    uint own = gl_LocalInvocationIndex;
    [[dont_unroll]] for (uint apart = LANES / 2; apart > 0; apart /= 2) {
        if (lane() / apart == 1) [[unroll]] for (int slot = 0; slot < SLOTS; slot++) exchange[slot][own] = records[slot];
        barrier();
        if (lane() < apart)
            [[unroll]] for (int slot = 0; slot < SLOTS; slot++) merge(records[slot], exchange[slot][own + apart * LANE_STRIDE]);
    }

    if (!wanted || lane() != 0) return;
    uint row = row_start(geometry.images[INPUTS], result_row());
    [[unroll]] for (int slot = 0; slot < SLOTS; slot++)
        [[unroll]] for (int i = 0; i < PARTS; i++)
            if (first_record() + slot < size.x) store_unit(0, 2, row, (first_record() + slot) * PARTS + i, records[slot][i].xyxy);
}
