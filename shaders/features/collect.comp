#version 450
// Appends the pixels that are strong enough to a list, in any order; with PEAKS, only local maxima.
// With MASKED, only those that are set in a second input, of bytes.
//
// An entry is (y * width + x, the strength's bits). Entry 0 starts as zeros, and is (the count, the greatest strength).
// What is below `quality` times that may or may not be left out, since the greatest is not yet known.
// Options: DATA_TYPE_* PEAKS MASKED
#extension GL_GOOGLE_include_directive : require
#define RUN 4
#ifdef MASKED
#define INPUTS 2
#endif
#include "atomic_load.glsl"
#include "inputs.glsl"
#include "peaks.glsl"

layout(binding = INPUTS) coherent buffer List { uvec2 list[]; };
layout(binding = 4) uniform Params {
    ivec2 first, end;  // of the pixels that count
    int least;         // a strength's bits, above 0
    float quality;
} p;

shared uint taken, greatest;

// Positive strengths compare as their bits do. What lies outside, or is not finite, counts as 0.
int strength_at(ivec2 at) {
    ivec2 inside = clamp(at, ivec2(0), ivec2(geometry.images[0].width, geometry.images[0].height) - 1);
    int bits = int(input_element(0, SRC_TYPE, inside, plane_index()));
    return at == inside && bits < 0x7F800000 ? bits : 0;
}

void main() {
    ivec2 corner = grid_position() * ivec2(RUN, 1);
    int strengths[ROWS + 2][RUN + 2], best = 0;
    [[unroll]] for (int y = 0; y < ROWS + 2; y++)
        [[unroll]] for (int x = 0; x < RUN + 2; x++) strengths[y][x] = strength_at(corner + ivec2(x, y) - 1);

    uint head = 2 * row_start(geometry.images[INPUTS], 0), chosen = 0;
    int least = max(p.least, floatBitsToInt(uintBitsToFloat(atomic_load(list[head].y)) * p.quality) - 1);
    [[unroll]] for (uint n = 0; n < ROWS * RUN; n++) {
        ivec2 at = ivec2(n % RUN, n / RUN);
        int own = strengths[at.y + 1][at.x + 1];
        bool wanted = own >= least && all(greaterThanEqual(corner + at, p.first)) && all(lessThan(corner + at, p.end));
#ifdef PEAKS
        [[unroll]] for (uint i = 0; i < 9; i++) wanted = wanted && stands(own, strengths[at.y + i / 3][at.x + i % 3], ivec2(i % 3, i / 3) - 1);
#endif
#ifdef MASKED
        if (wanted) wanted = input_element(1, U8, corner + at, plane_index()) != 0;
#endif
        if (wanted) chosen |= 1u << n, best = max(best, own);
    }

    // The workgroup takes its room in one step.
    if (gl_LocalInvocationIndex == 0) taken = greatest = 0;
    barrier();
    uint place = 0;
    if (chosen != 0) place = atomicAdd(taken, bitCount(chosen)), atomicMax(greatest, uint(best));
    barrier();
    if (gl_LocalInvocationIndex == 0 && taken > 0) taken = atomicAdd(list[head].x, taken), atomicMax(list[head].y, greatest);
    barrier();
    place += head + 1 + taken;
    [[unroll]] for (uint n = 0; n < ROWS * RUN; n++) {
        ivec2 at = ivec2(n % RUN, n / RUN), pixel = corner + at;
        if ((chosen >> n & 1u) != 0) list[place++] = uvec2(pixel.y * geometry.images[0].width + pixel.x, strengths[at.y + 1][at.x + 1]);
    }
}
