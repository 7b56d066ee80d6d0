#version 450
// From each row of counts to the table that equalizes it. What a bin has above the limit is first shared among all, and the
// remainder goes to bins at equal steps. One workgroup, of one row of invocations, takes a row.
// Options: DATA_TYPE_U8|DATA_TYPE_U16
#extension GL_GOOGLE_include_directive : require
#define RUN 4
#include "inputs.glsl"
#include "store.glsl"
#include "wide.glsl"

layout(binding = 4) uniform Params { uint limit, pixels; } p;

const uint BINS = 1u << SRC_BITS, LANES = gl_WorkGroupSize.x, CHUNKS = BINS / 4 / LANES;  // the last for each lane

shared uint kept_by_lane[LANES];

uvec4 kept_at(uint chunk) { return min(input_unit(0, 4, row_start(geometry.images[0], group_position().y), chunk), p.limit); }

// Exactly part * (BINS - 1) / pixels, halves up. Floats only say where to look.
uint level_of(uint part) {
    uint estimate = uint(float(part) / float(p.pixels) * (BINS - 1) + 1);
    Wide excess = wide_add(wide_add(wide_product(part, BINS - 1), Wide(p.pixels / 2, 0)), wide_negate(wide_product(estimate, p.pixels)));
    return estimate - uint(wide_is_negative(excess));
}

void main() {
    uint lane = gl_LocalInvocationID.x, first = lane * CHUNKS, own = 0, below = 0, excess = p.pixels;
    for (uint chunk = first; chunk < first + CHUNKS; chunk++) {
        uvec4 kept = kept_at(chunk);
        own += kept.x + kept.y + kept.z + kept.w;
    }
    kept_by_lane[lane] = own;
    barrier();
    for (uint other = 0; other < LANES; other++) below += other < lane ? kept_by_lane[other] : 0, excess -= kept_by_lane[other];

    uint remainder = excess % BINS, step = BINS / max(remainder, 1);
    for (uint chunk = first; chunk < first + CHUNKS; chunk++) {
        uvec4 kept = kept_at(chunk);
        Unpacked levels;
        [[unroll]] for (uint i = 0; i < 4; i++) {
            uint bin = 4 * chunk + i;
            below += kept[i];
            levels[i] = level_of(below + excess / BINS * (bin + 1) + min(bin / step + 1, remainder));
        }
        store(ivec2(chunk, group_position().y), levels);
    }
}
