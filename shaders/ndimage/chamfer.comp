#version 450
// A round of a taxicab or chessboard distance transform. Each voxel has the number of a site, counted from 1, or 0.
// It takes the nearest of its own and those that are `step` away. With DISTANCES, it writes how far that is, or -1.
// Options: DATA_TYPE_S32 DISTANCES
#extension GL_GOOGLE_include_directive : require

layout(binding = 4) uniform Params {
    uint source_depth, result_depth;
    int step;
    bool diagonals;
} p;

#include "voxels.glsl"

uint distance_to(uint site) {
    uvec3 size = uvec3(source_size()), at = uvec3((site - 1) % size.x, (site - 1) / size.x % size.y, (site - 1) / size.x / size.y);
    ivec3 apart = abs(ivec3(at) - own_place());
    return site == 0 ? ~0u : p.diagonals ? max(max(apart.x, apart.y), apart.z) : apart.x + apart.y + apart.z;
}

void main() {
    if (!inside_result(grid_position())) return;
    uint nearest = voxel_at(own_place()), least = distance_to(nearest);
#ifdef DISTANCES
    store_voxel(least);
#else
    [[dont_unroll]] for (uint n = 0; n < 27; n++) {
        ivec3 way = ivec3(n % 3, n / 3 % 3, n / 9) - 1, at = own_place() + p.step * way;
        if (any(greaterThanEqual(uvec3(at), uvec3(source_size()))) || !p.diagonals && abs(way.x) + abs(way.y) + abs(way.z) > 1) continue;
        uint site = voxel_at(at), apart = distance_to(site);
        if (apart < least) nearest = site, least = apart;
    }
    store_voxel(nearest);
#endif
}
