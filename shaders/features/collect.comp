#version 450
// Appends the pixels that are strong enough to a list, in any order; with PEAKS, only local maxima.
// With MASKED, only those that are set in a second input, of bytes.
//
// An entry is (the pixel's number in raster order, the strength as `rank_of` gives it). With COUNT there are none, but only
// a head: (enough room, the greatest strength if `quality` needs that). Without, that head is the last input.
// Options: DATA_TYPE_* PEAKS MASKED COUNT VOLUME
#extension GL_GOOGLE_include_directive : require
#define RUN 4
#if defined(MASKED) && !defined(COUNT)
#define INPUTS 3
#elif defined(MASKED) || !defined(COUNT)
#define INPUTS 2
#endif
#include "atomic_load.glsl"
#include "inputs.glsl"
#include "peaks.glsl"
#include "volume.glsl"

layout(binding = INPUTS) coherent buffer List { uvec2 list[]; };
layout(binding = 4) uniform Params {
    ivec2 first, end;  // of the pixels that count
    int least;
    float quality;     // if it is not 0, the strengths are positive floats...
    bool keys;         // ...or the keys of vkvision/ops/features/strength_keys.py
    uint depth, first_slice, end_slice;
} p;

shared uint taken, greatest;

// With PEAKS, what lies outside, or is not finite, counts as 0.
int strength_at(ivec2 at) {
    ivec2 inside = clamp(at, ivec2(0), ivec2(geometry.images[0].width, geometry.images[0].height) - 1);
    int ranked = rank_of(input_element(0, SRC_TYPE, inside, plane_index()), SRC_TYPE);
#ifdef PEAKS
    if (at != inside || ranked >= 0x7F800000) return 0;
#endif
    return ranked;
}

// The last strength that is no more than `quality` times this one.
int share_of(int best) {
    if (!p.keys) return floatBitsToInt(intBitsToFloat(best) * p.quality);
    const int LOW = 64 << 23, HIGH = 192 << 23;
    int outer = best < LOW ? best - (575 << 20) : best - HIGH + (65 << 20);
    bool is_float = best >= LOW && best < HIGH;
    int product = floatBitsToInt(intBitsToFloat(0x3F800000 | (is_float ? best : outer << 3) & 0x7FFFFF) * p.quality);
    int power = (is_float ? (best >> 23) - 127 : outer >> 20) + (product >> 23) - 127, fraction = product & 0x7FFFFF;
    if (power < -575 || product < 1 << 23) return 0;
    if (power >= -63 && power < 65) return power + 127 << 23 | fraction;
    return (power < 0 ? power + 575 << 20 : HIGH + (power - 65 << 20)) | fraction >> 3;
}

void main() {
    ivec2 corner = grid_position() * ivec2(RUN, 1);
    int strengths[ROWS + 2][RUN + 2], best = 0;
    [[unroll]] for (int y = 0; y < ROWS + 2; y++)
        [[unroll]] for (int x = 0; x < RUN + 2; x++) strengths[y][x] = strength_at(corner + ivec2(x, y) - 1);

    uint head = 2 * TABLE_START(INPUTS), chosen = 0;
#ifdef COUNT
    uint strongest = p.quality > 0 ? atomic_load(list[head].y) : 0;  // so far
#else
    uint strongest = input_element(INPUTS - 1, S32, ivec2(1, 0), TABLE_PLANE);
#endif
    int least = p.quality > 0 ? max(p.least, share_of(int(strongest)) + 1) : p.least;
    [[unroll]] for (uint n = 0; n < ROWS * RUN; n++) {
        ivec2 at = ivec2(n % RUN, n / RUN);
        int own = strengths[at.y + 1][at.x + 1];
        bool wanted = own >= least && all(greaterThanEqual(corner + at, p.first)) && all(lessThan(corner + at, p.end));
#ifdef VOLUME
        wanted = wanted && OWN_SLICE >= p.first_slice && OWN_SLICE < p.end_slice;
#endif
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
    if (gl_LocalInvocationIndex == 0 && taken > 0) {
        taken = atomicAdd(list[head].x, taken);
        if (p.quality > 0 && greatest > strongest) atomicMax(list[head].y, greatest);
    }
#ifndef COUNT
    barrier();
    place += head + 1 + taken;
    [[unroll]] for (uint n = 0; n < ROWS * RUN; n++) {
        ivec2 at = ivec2(n % RUN, n / RUN), pixel = corner + at + ivec2(0, OWN_SLICE * geometry.images[0].height);
        if ((chosen >> n & 1u) != 0) list[place++] = uvec2(pixel.y * geometry.images[0].width + pixel.x, strengths[at.y + 1][at.x + 1]);
    }
#endif
}
