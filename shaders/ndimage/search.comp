#version 450
// Counts the keys that are no greater than each element, and writes the value that has this number.
// The second input has the keys, which are sorted, and the third has the values.
// Options: DATA_TYPE_S32|DATA_TYPE_FP32 RESULT_TYPE_S32 INPUTS=3
#extension GL_GOOGLE_include_directive : require

layout(binding = 4) uniform Params { uint source_depth, result_depth; } p;

#include "voxels.glsl"

void main() {
    if (!inside_result(grid_position())) return;
    int own = rank_of(voxel_at(own_place()), SRC_TYPE), low = 0, high = geometry.images[1].width;
    while (low < high) {
        int middle = (low + high) / 2;
        if (rank_of(entry_of(1, middle), SRC_TYPE) <= own) low = middle + 1;
        else high = middle;
    }
    store_voxel(entry_of(2, low));
}
