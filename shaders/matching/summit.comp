#version 450
// Finds the first of the highest real parts in a complex plane, in three passes over a record that starts as zeros. They leave its
// HEIGHT in word 2, the complement of its NUMBER in word 3, and at last its place as a shift, between pixels, in the first two.
// Options: HEIGHT|NUMBER ROWS=8
#extension GL_GOOGLE_include_directive : require
#include "atomic_load.glsl"
#include "inputs.glsl"

layout(binding = 1) coherent buffer Record { uint record[]; };

ivec2 size() { return ivec2(geometry.images[0].width, geometry.images[0].height); }
float height_at(ivec2 at) {
    at &= size() - 1;
    return uintBitsToFloat(input_element(0, FP32, ivec2(2 * at.x, at.y), plane_index()));
}

// That of the Gaussian through three heights.
float offset_along(ivec2 at, ivec2 step) {
    vec2 falls = log(max(vec2(height_at(at - step), height_at(at + step)) / height_at(at), 1e-3));
    return falls.x + falls.y < -1e-6 ? clamp(0.5 * (falls.x - falls.y) / (falls.x + falls.y), -0.5, 0.5) : 0;
}

void main() {
    uint first = 4 * row_start(geometry.images[1], 0), best = 0;
    ivec2 at = grid_position();
#if defined(HEIGHT) || defined(NUMBER)
    if (any(greaterThanEqual(at, size()))) return;
    [[unroll]] for (int y = 0; y < ROWS; y++) {
        uint bits = max(floatBitsToInt(height_at(at + ivec2(0, y))), 0);
#ifdef HEIGHT
        const uint WORD = 2;
        best = max(best, bits);
#else
        const uint WORD = 3;
        if (bits == record[first + 2]) best = max(best, ~uint((at.y + y) * size().x + at.x));
#endif
        if (y == ROWS - 1 && best > atomic_load(record[first + WORD])) atomicMax(record[first + WORD], best);
    }
#else
    // If one image is flat, only rounding errors have made a peak.
    if (at != ivec2(0) || uintBitsToFloat(record[first + 2]) < 1e-3 * sqrt(float(size().x * size().y))) return;
    at = ivec2(~record[first + 3] % size().x, ~record[first + 3] / size().x);
    vec2 shift = vec2((at + size() / 2 & size() - 1) - size() / 2) + vec2(offset_along(at, ivec2(1, 0)), offset_along(at, ivec2(0, 1)));
    record[first] = floatBitsToUint(shift.x), record[first + 1] = floatBitsToUint(shift.y);
#endif
}
