#version 450
// The MINIMUM or the MAXIMUM under a footprint, once a structure has been added.
// The second input has four words for each of its elements: x, y, z and the structure's height.
// Options: DATA_TYPE_S32|DATA_TYPE_FP32 INPUTS=2 MINIMUM|MAXIMUM
#extension GL_GOOGLE_include_directive : require

layout(binding = 4) uniform Params {
    uint source_depth, result_depth;
    int count, mode;
    uint constant;
    int bits;  // of the type that the integers had
    bool is_signed;
} p;

#include "voxels.glsl"

uint neighbour(int number) {
    ivec3 at = own_place() + ivec3(input_unit(1, 4, row_start(geometry.images[1], 0, 0), number).xyz);
    [[unroll]] for (int axis = 0; axis < 3; axis++) at[axis] = extended(at[axis], source_size()[axis], p.mode);
    return voxel_or(p.constant, at);
}

// Keys sort as their values do, and have p.bits bits.
#if SRC_FLOAT
uint key_of(uint bits) { return int(bits) < 0 ? ~bits : bits | 1u << 31; }
uint bits_of(uint key) { return int(key) < 0 ? key ^ 1u << 31 : ~key; }
#else
uint key_of(uint bits) { return bits + (uint(p.is_signed) << p.bits - 1); }
uint bits_of(uint key) { return key - (uint(p.is_signed) << p.bits - 1); }
#endif

void main() {
    if (!inside_result(grid_position())) return;
    int count = p.count + int(OPAQUE_ZERO);
    uint best = 0;
    for (int n = 0; n < count; n++) {
        uint height = entry_of(1, 4 * n + 3);
#if SRC_FLOAT
        uint sum = floatBitsToUint(uintBitsToFloat(neighbour(n)) + uintBitsToFloat(height));
        bool is_less = key_of(sum) < key_of(best);
#else
        // As in scipy, every sum but the first wraps in the image's type.
        uint sum = neighbour(n) + height;
        if (n > 0) sum = bits_of(key_of(sum) & ~0u >> 32 - p.bits);
        bool is_less = int(sum) < int(best);
#endif
#ifdef MINIMUM
        if (n == 0 || is_less) best = sum;
#else
        if (n == 0 || !is_less) best = sum;
#endif
    }
    store_voxel(best);
}
