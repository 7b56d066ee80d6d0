#version 450
// A round of gray reconstruction, in place, on unsigned keys. It is Borůvka's algorithm for the heaviest spanning tree, so
// the rounds are no more than the logarithm of the pixels, however far a seed spreads.
//
// Neighbours have an edge that weighs as much as the lower of them, and each pixel has one to the SINK that weighs its
// seed. A pixel's result is the least, over the rounds, of the heaviest edge that leaves its set, until it is in the SINK.
// OFFER finds that weight. HOOK lowers the levels to it, and joins each set along one such edge. The last pass notes each
// pixel's new set, and sets the forest's first word if any is left. Sets and forest start as zeros.
// Options: OFFER|HOOK CONNECTIVITY=1 ROWS=4 VOLUME
#extension GL_GOOGLE_include_directive : require
#include "atomic_load.glsl"
#include "neighbours.glsl"

layout(binding = 0) readonly restrict buffer Seeds { uint seeds[]; };
layout(binding = 1) restrict buffer Levels { uint levels[]; };
layout(binding = 2) restrict buffer Sets { uint sets[]; };
layout(binding = 3) coherent buffer Forest { uint forest[]; };

const uint HOOKED = 1u << 31, PARENT = HOOKED - 1;
#define NODE(number) forest[4 * TABLE_START(3) + 2 * (number)]
#define HEAVIEST(number) forest[4 * TABLE_START(3) + 2 * (number) + 1]
#include "forest.glsl"

#ifdef HOOK
// A level that is lowered meanwhile stays at least as high as any edge that leaves its set.
#define LEVEL(at) atomic_load(levels[WORD(1, at)])
#else
#define LEVEL(at) levels[WORD(1, at)]
#endif

uint number_of(ivec3 at) { return 1 + (slice_of(at) * image_size().y + at.y) * image_size().x + at.x; }

uint set_at(ivec3 at) {
    uint set = sets[WORD(2, at)];
    return set == 0 ? number_of(at) : set;
}

// The weight of the heaviest edge that leaves a set at this pixel, and the set at its other end.
uvec2 heaviest_edge(ivec3 at, uint own, uint level) {
    uvec2 edge = uvec2(min(seeds[WORD(0, at)], level), SINK);
    [[unroll]] for (int n = 0; n < NEIGHBOURS; n++) {
        ivec3 other = neighbour(at, n);
        uint set = set_at(other), weight = set == own ? 0 : min(level, LEVEL(other));
        if (weight > edge.x) edge = uvec2(weight, set);
    }
    return edge;
}

void visit(ivec3 at, uint own) {
#if defined(OFFER)
    uint weight = heaviest_edge(at, own, LEVEL(at)).x;
    if (weight > 0 && weight > atomic_load(HEAVIEST(own))) atomicMax(HEAVIEST(own), weight);
#elif defined(HOOK)
    uint level = LEVEL(at), heaviest = HEAVIEST(own);
    if (level < heaviest) return;
    uvec2 edge = heaviest_edge(at, own, level);
    if (level > heaviest) atomicMin(levels[WORD(1, at)], heaviest);
    if (edge.x == heaviest && atomic_load(NODE(own)) < HOOKED && atomicOr(NODE(own), HOOKED) < HOOKED) join(root_of(own), root_of(edge.y));
#else
    uint root = root_of(own);
    if (root != own) sets[WORD(2, at)] = root;
    if (root != number_of(at)) return;
    atomicExchange(NODE(root), 0), HEAVIEST(root) = 0;
    if (atomic_load(NODE(0)) == 0) atomicExchange(NODE(0), 1);
#endif
}

void main() {
    ivec3 first = ivec3(grid_position(), OWN_SLICE);
#ifdef OFFER
    if (first == ivec3(0)) NODE(0) = 0;
#endif
    // In late rounds most pixels are done, and their loads are in flight together.
    uint waiting = 0;
    [[unroll]] for (int y = 0; y < ROWS; y++)
        waiting |= uint(set_at(min(first + ivec3(0, y, 0), image_size() - 1)) != SINK && is_inside(first + ivec3(0, y, 0))) << y;
    for (; waiting != 0; waiting &= waiting - 1) {
        ivec3 at = first + ivec3(0, findLSB(waiting), 0);
        visit(at, set_at(at));
    }
}
