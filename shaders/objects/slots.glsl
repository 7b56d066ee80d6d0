// A hash table from labels to their places in a list of regions. It is itself a list, whose head counts the labels, and
// whose entries have two slots each, so that it is at most half full. A slot is (a label or 0, its place from 1).
// LABEL_BITS is the width of the labels, which are the first input.
#ifndef SLOTS_GLSL
#define SLOTS_GLSL
#include "inputs.glsl"
#include "volume.glsl"
#include "wide.glsl"

#ifdef VOLUME
layout(binding = 4) uniform Params { uint depth; } p;
#endif

#define SLOT_WORD(binding, slot) (4 * (TABLE_START(binding) + 1) + 2 * (slot))

uint slots_in(Plane table) { return 2 * (table.width - 1); }

uint first_slot(Plane table, uint label) {
    uint mixed = label * 0x9E3779B1u;
    return wide_product((mixed ^ mixed >> 15) * 0x85EBCA6Bu, slots_in(table)).y;
}

uint next_slot(Plane table, uint slot) { return slot + 1 < slots_in(table) ? slot + 1 : 0; }

// The labels of a run of four pixels. Outside the image they are 0.
uvec4 labels_at(ivec2 run) {
    Plane labels = geometry.images[0];
    if (4 * run.x >= labels.width || uint(run.y) >= labels.height) return uvec4(0);
    Unpacked bits = input_run(0, LABEL_BITS, 4, 1, 1, run);
    return uvec4(bits[0], bits[1], bits[2], bits[3]) * uvec4(lessThan(4 * run.x + ivec4(0, 1, 2, 3), ivec4(labels.width)));
}

#endif
