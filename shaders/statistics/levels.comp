#version 450
// From each row of counts, which has a bin for every value of DATA_TYPE, to the table that equalizes it;
// or with OTSU, to its level as one int, which is the least int if nothing was counted. Both are exact.
//
// One workgroup, of one row of invocations, takes a row of counts, and stores only from where the grid starts.
// Options: DATA_TYPE_U8|DATA_TYPE_U16|DATA_TYPE_S16 OTSU
#extension GL_GOOGLE_include_directive : require
#define RUN 4
#include "inputs.glsl"
#include "store.glsl"
#include "wide.glsl"

const uint BINS = 1u << SRC_BITS, LANES = gl_WorkGroupSize.x, CHUNKS = BINS / 4 / LANES;  // the last for each lane
const uint FIRST_VALUE = SRC_SIGNED ? -(BINS / 2) : 0;

struct Totals {
    uint count;
    Wide sum;                  // of the pixels' bins
    uint lowest, lowest_count;  // of the first bin that has any
};
shared Totals by_lane[LANES];

void extend(inout Totals totals, Totals next) {
    if (totals.count == 0) totals.lowest = next.lowest, totals.lowest_count = next.lowest_count;
    totals.count += next.count;
    totals.sum = wide_add(totals.sum, next.sum);
}
void extend(inout Totals totals, uint bin, uint count) { extend(totals, Totals(count, wide_product(bin, count), bin, count)); }

uvec4 counts_at(uint chunk) { return input_unit(0, 4, row_start(geometry.images[0], group_position().y), chunk); }

#ifdef OTSU
#define Big uint[7]  // least significant first

Big big(Wide low, uint high) { return Big(low.x, low.y, high, 0, 0, 0, 0); }

Big times(Big a, Big b) {
    Big product = big(Wide(0), 0);
    [[unroll]] for (int i = 0; i < 7; i++) {
        uint carry = 0;
        [[unroll]] for (int j = 0; j < 7; j++) {
            if (i + j >= 7) continue;
            Wide sum = wide_add(wide_add(wide_product(a[i], b[j]), Wide(product[i + j], 0)), Wide(carry, 0));
            product[i + j] = sum.x, carry = sum.y;
        }
    }
    return product;
}

// The variance between the two classes is proportional to gap^2 / sizes.
struct Split {
    uvec3 gap;
    Wide sizes;
    uint bin;
};
shared Split splits[LANES];

Split split_after(uint bin, Totals below, Totals whole) {
    Big more = times(big(whole.sum, 0), big(Wide(below.count, 0), 0)), less = times(big(below.sum, 0), big(Wide(whole.count, 0), 0));
    uint borrow = uint(more[1] < less[1] || more[1] == less[1] && more[0] < less[0]);
    Wide low = wide_add(Wide(more[0], more[1]), wide_negate(Wide(less[0], less[1])));
    return Split(uvec3(low, more[2] - less[2] - borrow), wide_product(below.count, whole.count - below.count), bin);
}

Big score(Split split, Split rival) {
    Big gap = big(split.gap.xy, split.gap.z);
    return times(times(gap, gap), big(rival.sizes, 0));
}

Split better(Split first, Split later) {
    Big ours = score(first, later), theirs = score(later, first);
    bool beaten = false;
    [[unroll]] for (int i = 0; i < 7; i++) beaten = theirs[i] == ours[i] ? beaten : theirs[i] > ours[i];
    if (beaten) return later;
    return first;
}
#else

// Exactly (below - lowest) * (BINS - 1) / (all - lowest), halves up. Floats only say where to look.
uint equalized(uint bin, Totals below, Totals whole) {
    uint part = below.count - below.lowest_count, others = whole.count - whole.lowest_count;
    uint estimate = uint(float(part) / float(max(others, 1)) * (BINS - 1) + 1);
    Wide excess = wide_add(wide_add(wide_product(part, BINS - 1), Wide(others / 2, 0)), wide_negate(wide_product(estimate, others)));
    return (others == 0 ? bin : estimate - uint(wide_is_negative(excess))) + FIRST_VALUE & BINS - 1;
}
#endif

void main() {
    uint lane = gl_LocalInvocationID.x, first = lane * CHUNKS;
    Totals own = Totals(0, Wide(0), 0, 0), whole = own, below;
    for (uint chunk = first; chunk < first + CHUNKS; chunk++) {
        uvec4 counts = counts_at(chunk);
        [[unroll]] for (uint i = 0; i < 4; i++) extend(own, 4 * chunk + i, counts[i]);
    }
    by_lane[lane] = own;
    barrier();
    for (uint other = 0; other < LANES; other++) {
        if (other == lane) below = whole;
        extend(whole, by_lane[other]);
    }

    uint row = row_start(geometry.images[1], group_position().y);
#ifdef OTSU
    Split best = Split(uvec3(0), Wide(1, 0), whole.lowest);
    for (uint chunk = first; chunk < first + CHUNKS && own.count > 0; chunk++) {
        uvec4 counts = counts_at(chunk);
        [[dont_unroll]] for (uint bin = 4 * chunk; counts != uvec4(0); bin++, counts = uvec4(counts.yzw, 0)) {
            extend(below, bin, counts.x);
            if (counts.x > 0) best = better(best, split_after(bin, below, whole));
        }
    }
    [[dont_unroll]] for (uint apart = 1; apart < LANES; apart *= 2) {
        if (lane % (2 * apart) == apart) splits[lane] = best;
        barrier();
        if (lane % (2 * apart) == 0) best = better(best, splits[lane + apart]);
    }
    if (lane == 0) store_unit(0, 1, row, 0, uvec4(whole.count == 0 ? 1u << 31 : best.bin + FIRST_VALUE));
#else
    for (uint chunk = first; chunk < first + CHUNKS; chunk++) {
        uvec4 counts = counts_at(chunk);
        Unpacked entries;
        [[unroll]] for (uint i = 0; i < 4; i++) {
            extend(below, 4 * chunk + i, counts[i]);
            entries[i] = equalized(4 * chunk + i, below, whole);
        }
        if (4 * chunk >= geometry.first[0]) store(ivec2(chunk, group_position().y), entries);
    }
#endif
}
