#version 450
// Adds each pixel to the record of its label, in a list that starts as zeros. With IMAGE, the second input has values.
//
// Records hold only sums of integers and maxima, so the order of the pixels does not matter. A minimum is kept as the
// maximum of the complements. Floats are summed in a second pass, FLOAT_SUMS, in units that give a region's largest 31 bits.
// Options: LABEL_BITS=32 DATA_TYPE_* IMAGE FLOAT_SUMS VOLUME
#extension GL_GOOGLE_include_directive : require
#define RUN 4
#ifdef IMAGE
#define INPUTS 3
#else
#define INPUTS 2
#endif
#include "slots.glsl"

layout(binding = INPUTS) coherent buffer Records { uint records[]; };

// The words of a record, as vkvision/ops/objects/regions.py reads them.
const uint LABEL = 0, AREA = 1, BOX = 2, SUM_X = 6, SUM_Y = 8, EXTREMES = 10, SUM = 12, SLICES = INPUTS == 3 ? 14 : 10;
#ifdef VOLUME
const uint SUM_Z = SLICES + 2, WORDS = SLICES + 4;
#else
const uint WORDS = SLICES;
#endif
const uint TABLE = INPUTS - 1, SIGN = 1u << 31, FRACTION_BITS = SRC_BITS == 16 ? 10 : 23;

// What this invocation has gathered of the label that it saw last.
uint label = 0, record, area, exponent;
uvec2 sums, extremes;
uvec4 box;
Wide sum;

uint exponent_of(int ranked) { return max(uint(abs(ranked)) >> FRACTION_BITS, 1); }

uvec2 slot_at(uint slot) { return input_unit(int(TABLE), 2, 0, SLOT_WORD(TABLE, slot) / 2).xy; }

void start(uint other) {
    uint slot = first_slot(geometry.images[TABLE], other);
    uvec2 found = slot_at(slot);
    while (found.x != other) slot = next_slot(geometry.images[TABLE], slot), found = slot_at(slot);
    label = other, record = 4 * TABLE_START(INPUTS) + found.y * WORDS;
    area = 0, sums = extremes = sum = uvec2(0), box = uvec4(0);
#ifdef FLOAT_SUMS
    exponent = max(exponent_of(int(~records[record + EXTREMES] ^ SIGN)), exponent_of(int(records[record + EXTREMES + 1] ^ SIGN)));
#endif
}

void add_wide(uint word, Wide value) {
    uint high = value.y + uint(atomicAdd(records[record + word], value.x) > ~value.x);
    if (high != 0) atomicAdd(records[record + word + 1], high);
}

void finish() {
    if (label == 0) return;
#ifndef FLOAT_SUMS
    [[unroll]] for (uint i = 0; i < 4; i++) atomicMax(records[record + BOX + i], box[i]);
#ifdef IMAGE
    [[unroll]] for (uint i = 0; i < 2; i++) atomicMax(records[record + EXTREMES + i], extremes[i]);
#endif
    if (atomicAdd(records[record + AREA], area) == 0) records[record + LABEL] = label;
    add_wide(SUM_X, Wide(sums.x, 0)), add_wide(SUM_Y, Wide(sums.y, 0));
#ifdef VOLUME
    atomicMax(records[record + SLICES], ~OWN_SLICE), atomicMax(records[record + SLICES + 1], OWN_SLICE + 1);
    add_wide(SUM_Z, Wide(area * OWN_SLICE, 0));
#endif
#endif
#if defined(FLOAT_SUMS) || defined(IMAGE) && !SRC_FLOAT
    add_wide(SUM, sum);
#endif
}

void add(uvec2 at, int ranked) {
    area++, sums += at, box = max(box, uvec4(~at, at + 1));
    extremes = max(extremes, uvec2(~ranked, ranked) ^ SIGN);
#ifdef FLOAT_SUMS
    uint own = exponent_of(ranked), significand = uint(abs(ranked)) - (own - 1 << FRACTION_BITS);
    ranked = sign(ranked) * int(significand << 30 - FRACTION_BITS >> min(exponent - own, 31));
#endif
    sum = wide_add(sum, wide(ranked));
}

void main() {
    ivec2 run = grid_position();
    if (run == ivec2(0)) records[4 * TABLE_START(INPUTS)] = input_element(int(TABLE), S32, ivec2(0), TABLE_PLANE);
    [[dont_unroll]] for (int y = run.y; y < run.y + ROWS; y++) {
        uvec4 labels = labels_at(ivec2(run.x, y)), values = uvec4(0);
#ifdef IMAGE
        if (labels != uvec4(0)) {
            Unpacked bits = input_run(1, SRC_TYPE, 4, 1, 1, ivec2(run.x, y));
            values = uvec4(bits[0], bits[1], bits[2], bits[3]);
        }
#endif
        for (uint x = 4 * run.x; labels != uvec4(0); x++, labels = uvec4(labels.yzw, 0), values = values.yzwx) {
            if (labels.x != 0 && labels.x != label) finish(), start(labels.x);
            if (labels.x != 0) add(uvec2(x, y), rank_of(values.x, SRC_TYPE));
        }
    }
    finish();
}
