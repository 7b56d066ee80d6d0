// Disjoint sets, which any number of invocations join at once. None waits for another.
//
// A node is a word, NODE(number), and numbers start at 1. Its bits PARENT are its parent's number, or 0 in a root; the
// others are left as they are. Define both first. SINK is a root that needs no node, and that always stays a root.
// A parent ranks higher than its child, so a value that is out of date is still an ancestor. Ranks are scrambled numbers,
// which keeps trees shallow whatever the shape of a set.
#ifndef FOREST_GLSL
#define FOREST_GLSL
#include "atomic_load.glsl"

const uint SINK = PARENT;

uint rank_of_node(uint number) {
    uint scrambled = (number ^ SINK) * 0x9E3779B1u;  // one to one, and 0 for SINK
    return ~((scrambled ^ scrambled >> 15) * 0x85EBCA6Bu);
}

// Starts at a node, given a word that it has or had, and shortens the way behind it.
uint root_of(uint number, uint node) {
    uint parent = node & PARENT;
    while (parent != 0 && parent != SINK) {
        uint next = atomic_load(NODE(parent));
        if ((next & PARENT) != 0) atomicCompSwap(NODE(number), node, node & ~PARENT | next & PARENT);
        number = parent, node = next, parent = next & PARENT;
    }
    return parent == 0 ? number : SINK;
}

uint root_of(uint number) { return number == SINK ? SINK : root_of(number, atomic_load(NODE(number))); }

// Takes nodes that are roots, or were.
void join(uint a, uint b) {
    while (a != b) {
        uint low = rank_of_node(a) < rank_of_node(b) ? a : b, high = a ^ b ^ low;
        uint node = atomic_load(NODE(low)) & ~PARENT, found = atomicCompSwap(NODE(low), node, node | high);
        if (found == node) return;
        a = root_of(low, found), b = root_of(high);
    }
}

#endif
