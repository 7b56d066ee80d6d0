#version 450
// Finds the site that is nearest to each pixel, given the columns of site_columns.comp. Of several, it takes the leftmost,
// and then the highest.
//
// Along a row, the nearest site never moves left. So a pass takes every `stride`-th pixel and the last, and searches only
// between the sites that a pass with eight times the stride has found. That is the second input, unless this is the COARSEST.
// It writes a site's column, or -1 if none is within the limit. The last pass writes one of these instead:
// DISTANCES; their SQUARES; or NEAREST, the site's pixel in the last input.
// Options: DATA_TYPE_* FLOAT_COSTS COARSEST DISTANCES|SQUARES|NEAREST
#extension GL_GOOGLE_include_directive : require
#if defined(DISTANCES) || defined(SQUARES) || defined(NEAREST)
#define RUN 8
#else
#define RUN 1
#endif
#include "costs.glsl"

layout(binding = 4) uniform Params {
    Cost across, down;  // the spacing
    Cost limit;         // the least that is too far
    int stride;
} p;

const int MAX_HEIGHT = 1 << 17, TOGETHER = 4;

int xs[RUN], nearest[RUN];
Cost best[RUN];

// How far below a pixel the nearest site of its column is.
int drop_at(ivec2 at) {
    uvec4 column = input_unit(0, 4, row_start(geometry.images[0], at.y >> 5), at.x);
    uint upward = column.x << 31 - (at.y & 31), downward = column.x >> (at.y & 31);
    int up = upward != 0 ? 31 - findMSB(upward) : at.y - int(column.y);
    int down = downward != 0 ? findLSB(downward) : int(column.z) - at.y;
    return up <= down ? -up : down;
}

// Tries some columns in one direction. Their loads are in flight together.
void try_columns(int first, int step, ivec2 range, int y) {
    [[unroll]] for (int n = 0; n < TOGETHER; n++) {
        int x = clamp(first + n * step, range.x, range.y), drop = drop_at(ivec2(x, y));
        Cost down = abs(drop) < MAX_HEIGHT ? squared(drop, p.down) : NO_SITE;
        [[unroll]] for (int i = 0; i < RUN; i++) {
            precise Cost cost = down + squared(x - xs[i], p.across);
            if (step < 0 ? cost <= best[i] : cost < best[i]) best[i] = cost, nearest[i] = x;
        }
    }
}

// The first and the last column in which to search, for the pixels of a pass from this one on.
ivec2 range_for(ivec2 at) {
    ivec2 range = ivec2(0, geometry.images[0].width - 1);
#ifndef COARSEST
    range.x = int(input_element(1, S32, ivec2(at.x / 8, at.y), plane_index()));
    if (RUN == 1 && at.x / 8 * 8 == at.x) return range.xx;
    range.y = int(input_element(1, S32, ivec2(at.x / 8 + 1, at.y), plane_index()));
#endif
    return ivec2(min(range.x, range.y), max(range.x, range.y));  // floats may have swapped two that are as near
}

uint result_at(int i, int y) {
    bool found = best[i] < p.limit;
#if defined(NEAREST)
    return found ? input_element(LABELS, SRC_TYPE, ivec2(nearest[i], y + drop_at(ivec2(nearest[i], y))), plane_index()) : 0;
#elif defined(SQUARES) || defined(DISTANCES)
    return result_of(best[i], p.limit);
#else
    return found ? nearest[i] : -1;
#endif
}

void main() {
    ivec2 run = grid_position();
    if (!inside_result(run)) return;
    [[unroll]] for (int i = 0; i < RUN; i++)
        xs[i] = min((run.x * RUN + i) * p.stride, geometry.images[0].width - 1), best[i] = p.limit, nearest[i] = 0;

    // The search goes outward, and ends on each side where a site in the pixels' own row would be too far.
    ivec2 range = range_for(run * ivec2(RUN, 1));
    int right = clamp(xs[0], range.x, range.y), left = right - 1;
    for (bvec2 going = bvec2(range.x >= 0); any(going); right += TOGETHER, left -= TOGETHER) {
        going.y = going.y && right <= range.y && squared(max(right - xs[RUN - 1], 0), p.across) < best[RUN - 1];
        if (going.y) try_columns(right, 1, range, run.y);
        going.x = going.x && left >= range.x && squared(max(xs[0] - left, 0), p.across) <= best[0];
        if (going.x) try_columns(left, -1, range, run.y);
    }

    Unpacked results;
    [[unroll]] for (int i = 0; i < RUN; i++) results[i] = result_at(i, run.y);
    store(run, results);
}
