#version 450
// The last part of a volume's distance transform. Given the squared distances within each slice, it finds the slice that
// has each voxel's nearest site: of several, the first.
//
// Passes narrow the search along z as those of site_rows.comp do along x, and the last one writes the same results. For
// NEAREST, the last input has each voxel's nearest label within its own slice.
// Options: DATA_TYPE_* RUN=1 FLOAT_COSTS COARSEST DISTANCES|SQUARES|NEAREST
#extension GL_GOOGLE_include_directive : require
#include "costs.glsl"

layout(binding = 4) uniform Params {
    Cost deep;   // the spacing
    Cost limit;  // the least that is too far
    int stride, depth;
    int layers, coarser_layers;  // of a volume in this pass's result, and in that of the pass before
} p;

uint result_at(ivec2 at, int volume, int layer) {
    int z = min(layer * p.stride, p.depth - 1);
    ivec2 range = ivec2(0, p.depth - 1);
#ifndef COARSEST
    int before = volume * p.coarser_layers + layer / 8;
    range = ivec2(input_element(1, S32, at, before), input_element(1, S32, at, before + int((layer & 7) != 0)));
    range = ivec2(min(range.x, range.y), max(range.x, range.y));  // floats may have swapped two that are as near
#endif

    // The search goes outward, and ends on each side where a site in line with the voxel would be too far.
    Cost best = p.limit;
    int behind = clamp(z, range.x, range.y), ahead = behind - 1, nearest = behind;
    for (bvec2 going = bvec2(true); any(going); behind++, ahead--) {
        Cost to_behind = squared(behind - z, p.deep), to_ahead = squared(ahead - z, p.deep);
        going = bvec2(going.x && behind <= range.y && to_behind < best, going.y && ahead >= range.x && to_ahead <= best);
        // Both loads are in flight together.
        precise Cost first = cost_of(input_element(0, S32, at, volume * p.depth + (going.x ? behind : z))) + to_behind;
        precise Cost second = cost_of(input_element(0, S32, at, volume * p.depth + (going.y ? ahead : z))) + to_ahead;
        if (going.x && first < best) best = first, nearest = behind;
        if (going.y && second <= best) best = second, nearest = ahead;
    }
#if defined(NEAREST)
    return best < p.limit ? input_element(LABELS, SRC_TYPE, at, volume * p.depth + nearest) : 0;
#elif defined(SQUARES) || defined(DISTANCES)
    return result_of(best, p.limit);
#else
    return nearest;
#endif
}

void main() {
    ivec2 run = grid_position();
    if (!inside_result(run)) return;
    Unpacked results;
    [[unroll]] for (int i = 0; i < RUN; i++) {
        ivec2 at = ivec2(min(run.x * RUN + i, geometry.images[0].width - 1), run.y);
        results[i] = result_at(at, int(plane_index() / p.layers), int(plane_index() % p.layers));
    }
    store(run, results);
}
