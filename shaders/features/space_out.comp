#version 450
// Keeps the points of a sorted list that are not near one which was kept before them.
//
// That is sequential, so one workgroup takes a plane, with a point for each invocation at a time. It stops after TURNS
// of those, and the head of `chains` is then (the points that are left, those that are done).
// Kept points are chained by the hash of their cell in a grid. Entry n of `chains` is (the latest point of bucket n,
// the point before point n in its own bucket, x, its row), where points count from 1 and rows through all slices.
// Options: TURNS=64 VK_WORKGROUP_X=128 VK_WORKGROUP_Y=1 VOLUME
#extension GL_GOOGLE_include_directive : require
#include "grid.glsl"
#include "wide.glsl"

layout(binding = 0) readonly restrict buffer Sorted { uvec2 sorted[]; };
layout(binding = 1) restrict buffer Kept { uvec2 kept[]; };
layout(binding = 2) coherent restrict buffer Chains { uint chains[]; };
layout(binding = 4) uniform Params {
    ivec2 reach;  // near points are less than this apart along every axis...
    Wide square;  // ...and their squared distance along x and y is below this
    uint most, width;
    uint height;
    int deep;  // the reach along z
} p;

#ifdef VOLUME
#define Place ivec3
#define REACH ivec3(p.reach, p.deep)
Place place_of(uint x, uint row) { return Place(x, row % p.height, row / p.height); }
#else
#define Place ivec2
#define REACH p.reach
Place place_of(uint x, uint row) { return Place(x, row); }
#endif

const uint LANES = 128;

shared Place points[LANES];
shared uvec4 rivals[LANES];        // a bit for each earlier point of the turn that is near
shared uint sure[4], contested[4];  // a bit for each that has no rival, or some

#define CHAIN(entry, word) chains[4 * (row_start(geometry.images[2], 0) + (entry)) + (word)]

bool are_near(Place a, Place b) {
    Place apart = abs(a - b);
    if (any(greaterThanEqual(apart, REACH))) return false;
    return wide_is_negative(wide_add(wide_add(wide_product(apart.x, apart.x), wide_product(apart.y, apart.y)), wide_negate(p.square)));
}

Place cell_of(Place at) { return (at + 2 * REACH) / (2 * REACH); }

uint bucket_of(Place cell) {
    uint mixed = cell.x * 0x9E3779B1u + cell.y * 0x85EBCA6Bu;
#ifdef VOLUME
    mixed += cell.z * 0xC2B2AE35u;
#endif
    return 1 + wide_product((mixed ^ mixed >> 15) * 0x85EBCA6Bu, geometry.images[2].width - 1).y;
}

// Follows the chains of a square of four cells side by side.
bool has_near(Place at, Place cell) {
    uvec4 links;
    [[unroll]] for (uint i = 0; i < 4; i++) links[i] = CHAIN(bucket_of(cell + Place(ivec3(i & 1, i >> 1, 0))), 0);
    bool crowded = false;
    while (!crowded && links != uvec4(0)) {
        [[unroll]] for (uint i = 0; i < 4; i++) {
            uint link = links[i];
            if (link != 0) links[i] = CHAIN(link, 1), crowded = are_near(at, place_of(CHAIN(link, 2), CHAIN(link, 3))) || crowded;
        }
    }
    return crowded;
}

// Two cells along each axis hold all that is near.
bool is_crowded(Place at) {
    Place cell = cell_of(at - REACH + 1);
#ifdef VOLUME
    if (has_near(at, cell + ivec3(0, 0, 1))) return true;
#endif
    return has_near(at, cell);
}

// A bit for each of 32 points of the turn that is near and earlier. Most fail a test that has no branch.
uint rivals_among(uint first, uint lane, Place at) {
    uint near = 0;
    [[unroll]] for (uint i = 0; i < 32; i++) near |= uint(all(lessThan(abs(at - points[first + i]), REACH))) << i;
    if (lane - first < 32) near &= (1u << lane - first) - 1;
    for (uint left = near; left != 0; left &= left - 1)
        if (!are_near(at, points[first + findLSB(left)])) near ^= left & -left;
    return near;
}

// Returns a bit for each point of the turn that is kept.
uvec4 settle(uint lane, Place at, bool alone) {
    points[lane] = alone ? at : -REACH;
    if (lane < 4) sure[lane] = contested[lane] = 0;
    barrier();
    if (alone) {
        uvec4 near = uvec4(0);
        [[dont_unroll]] for (uint word = 0; word <= lane / 32; word++)
            near = mix(near, uvec4(rivals_among(32 * word, lane, at)), equal(uvec4(word), uvec4(0, 1, 2, 3)));
        rivals[lane] = near;
        if (near == uvec4(0)) atomicOr(sure[lane / 32], 1u << lane % 32);
        else atomicOr(contested[lane / 32], 1u << lane % 32);
    }
    barrier();
    uvec4 taken = uvec4(sure[0], sure[1], sure[2], sure[3]);
    [[unroll]] for (uint word = 0; word < 4; word++)
        for (uint left = contested[word]; left != 0; left &= left - 1)
            if ((rivals[32 * word + findLSB(left)] & taken) == uvec4(0)) taken[word] |= left & -left;
    return taken;
}

uint count_before(uvec4 bits, uint lane) {
    uvec4 widths = uvec4(clamp(int(lane) - ivec4(0, 32, 64, 96), 0, 32));
    ivec4 counts = bitCount(bits & ~(uvec4(~0u) << widths / 2 << (widths + 1) / 2));
    return counts.x + counts.y + counts.z + counts.w;
}

void main() {
    uint from = 2 * row_start(geometry.images[0], 0), to = 2 * row_start(geometry.images[1], 0), lane = gl_LocalInvocationIndex;
    uint count = sorted[from].x, done = CHAIN(0, 1), total = kept[to].x;
    [[dont_unroll]] for (uint turn = 0; turn < TURNS && done < count && total < p.most; turn++, done += LANES) {
        uvec2 entry = sorted[from + 1 + min(done + lane, count - 1)];
        Place at = place_of(entry.x % p.width, entry.x / p.width);
        uvec4 taken = settle(lane, at, done + lane < count && !is_crowded(at));
        uint number = total + count_before(taken, lane + 1);
        if (number > total + count_before(taken, lane) && number <= p.most) {
            kept[to + number] = entry;
            CHAIN(number, 1) = atomicExchange(CHAIN(bucket_of(cell_of(at)), 0), number);
            CHAIN(number, 2) = at.x, CHAIN(number, 3) = entry.x / p.width;
        }
        total = min(total + count_before(taken, LANES), p.most);
        memoryBarrierBuffer();
        barrier();
    }
    memoryBarrierBuffer();
    barrier();
    if (lane == 0) kept[to].x = total, CHAIN(0, 0) = total < p.most ? count - min(done, count) : 0, CHAIN(0, 1) = done;
}
