#version 450
// Samples a volume at matrix * (x, y, z, 1). A sample is a weighted sum of those that warp.comp takes of some slices.
// Options: DATA_TYPE_* FILL_IMAGE_BORDERS_* CHANNELS=1 NEAREST|BILINEAR|BICUBIC|CATMULL_ROM
#extension GL_GOOGLE_include_directive : require

#define VOLUME
#define RUN 4
#include "sample.glsl"
#include "store.glsl"

layout(binding = 4) uniform Params {
    uvec4 across[4];  // the matrix's columns: x and y, in 32.32
    uvec4 deep[2];    // its row for z
    int source_depth, result_depth;
    bool nearest;
} p;

// An integer slice gives up the bits that the third weight adds.
Total add_slice(Total total, Total slice, int weight) {
#if TAPS == 1
    return slice;
#elif SRC_FLOAT
    return add_weighted(total, slice, weight);
#elif SRC_BITS == 8
    return total + (slice >> WEIGHT_BITS) * weight;
#else
    Wide shortened = Wide(slice.x >> WEIGHT_BITS | slice.y << 32 - WEIGHT_BITS, int(slice.y) >> WEIGHT_BITS);
    return wide_add(total, wide_multiply(shortened, wide(weight)));
#endif
}

uint sample_at(Point at, Wide z, uint volume, bool inside) {
    ivec4 weights = weights_at(z.x);
    Total total = Total(0), slice[1];
#if TAPS == 4
    [[dont_unroll]]
#else
    [[unroll]]
#endif
    for (int tap = 0; tap < TAPS; tap++) {
        choose_slice(volume, int(z.y) - (TAPS - 1) / 2 + tap, p.source_depth);
        if (inside) {
            load_totals(at, 0, slice);
        } else {  // past a volume's ends, a constant border is as it is far above a slice
            read_totals(Point(at.x, Wide(at.y.x, is_past_the_ends ? -1 << 29 : at.y.y)), 0, slice);
        }
        total = add_slice(total, slice[0], weights.x), weights = weights.yzwx;
    }
    return interpolated(total, p.nearest);
}

bool is_inside(Point at, Wide z) {
    return sample_is_inside(at) && z.y - (TAPS - 1) / 2 < uint(max(p.source_depth - (TAPS - 1), 0));
}

void main() {
    ivec2 run = grid_position();
    if (!inside_result(run)) return;

    uint volume = plane_index() / p.result_depth, slice = plane_index() % p.result_depth;
    uvec2 pixel = uvec2(run.x * RUN, run.y);
    Point corner = affine_point(p.across[2], uvec4(0), p.across[3], uvec2(slice, 0));
    Point points[RUN];
    Wide zs[RUN];
    points[0] = affine_point(p.across[0], p.across[1], uvec4(corner.x, corner.y), pixel);
    zs[0] = row_value(p.deep[0].xy, p.deep[0].zw, row_value(p.deep[1].xy, Wide(0), p.deep[1].zw, uvec2(slice, 0)), pixel);
    [[unroll]] for (int i = 1; i < RUN; i++) points[i] = moved(points[i - 1], p.across[0]), zs[i] = wide_add(zs[i - 1], p.deep[0].xy);

    Unpacked result = Unpacked(0, 0, 0, 0);  // NVIDIA's compiler loses values that move through an array of undefined ones
    if (is_inside(points[0], zs[0]) && is_inside(points[RUN - 1], zs[RUN - 1])) {  // enough for a line
        [[unroll]] for (int i = 0; i < RUN; i++) result[i] = sample_at(points[i], zs[i], volume, true);
    } else {
        // Each turn moves the earlier results down, so that no index depends on it.
        Point at = points[0];
        Wide z = zs[0];
        [[dont_unroll]] for (int turn = 0; turn < RUN; turn++) {
            [[unroll]] for (int i = 1; i < RUN; i++) result[i - 1] = result[i];
            result[RUN - 1] = sample_at(at, z, volume, false);
            at = moved(at, p.across[0]), z = wide_add(z, p.deep[0].xy);
        }
    }
    store(run, result);
}
