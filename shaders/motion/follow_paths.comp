#version 450
// Adds to a volume what the paths along its rows pay, or with COLUMNS those along its columns. A row of invocations takes a path,
// and each of them eight disparities. Paths along columns start from the row in binding 1, and leave their end there.
// Options: LANES=16 COLUMNS
#extension GL_GOOGLE_include_directive : require
#include "cost_volume.glsl"

layout(binding = 0) restrict buffer Volume { uvec4 volume[]; };
#ifdef COLUMNS
layout(binding = 1) restrict buffer Ends { uvec4 ends[]; };
#endif
layout(binding = 4) uniform Params {
    uint small_step, large_step;  // the penalties
    uint disparities;
    int direction;
} p;

const uint ALL = gl_WorkGroupSize.x * gl_WorkGroupSize.y, NEVER = 1 << 14;
const int AHEAD = 6;  // chunks that are loaded before they are needed; an even number

// Each invocation's least sum, its first and its last. Two sets take turns, so one barrier for each pixel is enough.
shared uint least[2][ALL], firsts[2][ALL], lasts[2][ALL];

uint sums[8];

uvec4 advanced(uvec4 chunk, int turn) {
    uint own = gl_LocalInvocationIndex, lane = gl_LocalInvocationID.x, lowest = NEVER;
    [[unroll]] for (int i = 0; i < 8; i++) sums[i] |= 8 * lane + i < p.disparities ? 0 : NEVER, lowest = min(lowest, sums[i]);
    least[turn][own] = lowest, firsts[turn][own] = sums[0], lasts[turn][own] = sums[7];
    barrier();
    [[unroll]] for (uint n = 0; n < LANES; n++) lowest = min(lowest, least[turn][gl_LocalInvocationID.y * LANES + n]);
    uint before = lasts[turn][own - uint(lane > 0)] | (lane > 0 ? 0 : NEVER), after = firsts[turn][own + uint(lane < LANES - 1)] | (lane < LANES - 1 ? 0 : NEVER);
    [[unroll]] for (int i = 0; i < 8; i++) {
        uint beside = min(before, i < 7 ? sums[i + 1 & 7] : after), paid = min(min(sums[i], beside + p.small_step), lowest + p.large_step) - lowest;
        before = sums[i], sums[i] = (entry_of(chunk, i) >> SUM_BITS) + paid;
        chunk[i / 2] += paid << 16 * (i & 1);
    }
    return chunk;
}

void main() {
    Plane band = geometry.images[0];
    int line = grid_position().y;
#ifdef COLUMNS
    bool is_used = line < band.width;
    int count = band.height + int(OPAQUE_ZERO);
    uint at = row_start(band, 0) + line * LANES + gl_LocalInvocationID.x, step = band.pitch;
    uint end = row_start(geometry.images[1], 0) + line * LANES + gl_LocalInvocationID.x;
    uvec4 start = is_used ? ends[end] : uvec4(0);
#else
    bool is_used = line < band.height;
    int count = band.width + int(OPAQUE_ZERO);
    uint at = row_start(band, line) + gl_LocalInvocationID.x, step = LANES;
    uvec4 start = uvec4(0);
#endif
    [[unroll]] for (int i = 0; i < 8; i++) sums[i] = entry_of(start, i);
    at += p.direction < 0 ? (count - 1) * step : 0, step *= p.direction;

    uvec4 chunks[AHEAD];
    [[unroll]] for (int n = 0; n < AHEAD; n++) chunks[n] = is_used && n < count ? volume[at + n * step] : uvec4(0);
    [[dont_unroll]] for (int done = 0; done < count; done += AHEAD) {
        [[unroll]] for (int n = 0; n < AHEAD; n++, at += step) {
            uvec4 chunk = advanced(chunks[n], n & 1);
            if (is_used && done + n < count) volume[at] = chunk;
            if (is_used && done + n + AHEAD < count) chunks[n] = volume[at + AHEAD * step];
#ifdef COLUMNS
            if (is_used && done + n == count - 1) ends[end] = uvec4(sums[0], sums[2], sums[4], sums[6]) | uvec4(sums[1], sums[3], sums[5], sums[7]) << 16;
#endif
        }
    }
}
