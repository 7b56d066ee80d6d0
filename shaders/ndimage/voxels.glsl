// What the shaders of vkvision.ndimage share. Their images have 32-bit elements, floats if the type is FP32, and an image
// counts as a volume of one slice. Define Params first: it starts with the depth of the first input, and that of the result.
#ifndef VOXELS_GLSL
#define VOXELS_GLSL
#define RUN 1
#include "inputs.glsl"
#include "store.glsl"

// As vkvision/ndimage/_arguments.py numbers scipy's modes.
const int REFLECT = 0, MIRROR = 1, NEAREST = 2, GRID_WRAP = 3, GRID_CONSTANT = 4, WRAP = 5, CONSTANT = 6;

ivec3 source_size() { return ivec3(geometry.images[0].width, geometry.images[0].height, p.source_depth); }
ivec3 own_place() { return ivec3(grid_position(), plane_index() % p.result_depth); }

uint voxel_at(ivec3 at) { return input_element(0, S32, at.xy, plane_index() / p.result_depth * p.source_depth + at.z); }
uint entry_of(int table, int number) { return input_element(table, S32, ivec2(number, 0), 0); }

int modulo(int at, int period) { return at < 0 ? period - 1 - int(uint(-1 - at) % uint(period)) : int(uint(at) % uint(period)); }

// The place along an axis that a mode takes a value from, or -1 for the constant.
int extended(int at, int size, int mode) {
    if (uint(at) < uint(size)) return at;
    if (mode == GRID_CONSTANT) return -1;
    if (mode == NEAREST || size == 1) return clamp(at, 0, size - 1);
    if (mode == GRID_WRAP) return modulo(at, size);
    int period = mode == REFLECT ? 2 * size : 2 * size - 2, phase = modulo(at, period);
    return phase < size ? phase : period - phase - int(mode == REFLECT);
}

uint voxel_or(uint constant, ivec3 at) { return min(min(at.x, at.y), at.z) < 0 ? constant : voxel_at(at); }

void store_voxel(uint bits) { store(grid_position(), Unpacked(bits)); }

#endif
