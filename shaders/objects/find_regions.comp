#version 450
// Enters each label in a table of slots.glsl. Only pixels that differ from their four earlier neighbours need to try.
// With COUNT those are only counted, which tells how much room is enough.
// Options: LABEL_BITS=32 ROWS=4 COUNT VOLUME
#extension GL_GOOGLE_include_directive : require
#define RUN 4
#include "atomic_load.glsl"
#include "slots.glsl"

#ifdef COUNT
#define TABLE 1
#else
#define TABLE 2
#endif
layout(binding = TABLE) coherent buffer Table { uint table[]; };

#define HEAD table[4 * TABLE_START(TABLE)]

shared uint counted;

uint label_at(ivec2 at) {
    return uint(at.x) < geometry.images[0].width && at.y >= 0 ? input_element(0, LABEL_BITS, at, plane_index()) : 0;
}

void enter(uint label) {
    for (uint slot = first_slot(geometry.images[TABLE], label);; slot = next_slot(geometry.images[TABLE], slot)) {
        uint word = SLOT_WORD(TABLE, slot), found = atomic_load(table[word]);
        if (found == 0) found = atomicCompSwap(table[word], 0, label);
        if (found == 0) table[word + 1] = atomicAdd(HEAD, 1) + 1;
        if (found == 0 || found == label) return;
    }
}

void main() {
    ivec2 run = grid_position();
    uvec4 rows[ROWS + 1];
    [[unroll]] for (int y = 0; y <= ROWS; y++) rows[y] = labels_at(run + ivec2(0, y - 1));
    uint chosen = 0, count = 0;
    [[unroll]] for (uint n = 0; n < 4 * ROWS; n++) {
        uint x = n % 4, label = rows[n / 4 + 1][x];
        uvec4 above = rows[n / 4];
        bool is_new = label != above[x] && label != above[min(x + 1, 3)] && (x == 0 || label != rows[n / 4 + 1][max(x, 1) - 1]);
        chosen |= uint(label != 0 && is_new) << n;
    }
    for (; chosen != 0; chosen &= chosen - 1) {
        uint n = findLSB(chosen);
        ivec2 at = run * ivec2(4, 1) + ivec2(n % 4, n / 4);
        uvec4 near = uvec4(label_at(at), label_at(at + ivec2(-1, 0)), label_at(at + ivec2(-1, -1)), label_at(at + ivec2(1, -1)));
        if (any(equal(near.xxx, near.yzw))) continue;
        count++;
#ifndef COUNT
        enter(near.x);
#endif
    }
#ifdef COUNT
    if (gl_LocalInvocationIndex == 0) counted = 0;
    barrier();
    if (count > 0) atomicAdd(counted, count);
    barrier();
    if (gl_LocalInvocationIndex == 0 && counted > 0) atomicAdd(HEAD, counted);
#endif
}
