// Element types, and their packing into 32-bit words.
//
// A row is a flat list of elements, CHANNELS to a pixel. Invocations read and write it in runs of RUN
// elements, which are whole words: no two invocations ever write to one word.
//
// Options: DATA_TYPE_x for the input and RESULT_TYPE_x for the outputs, where x is U8 (the default input),
// U16, S16, S32, FP16 or FP32. The result's type defaults to the input's.
#ifndef TYPES_GLSL
#define TYPES_GLSL
#include "grid.glsl"

// A type is its width in bits, plus a flag.
#define SIGNED 64
#define FLOATING 128
#define U8 8
#define U16 16
#define S16 (16 + SIGNED)
#define S32 (32 + SIGNED)
#define FP16 (16 + FLOATING)
#define FP32 (32 + FLOATING)

#if defined(DATA_TYPE_U8) + defined(DATA_TYPE_U16) + defined(DATA_TYPE_S16) + defined(DATA_TYPE_S32) + \
    defined(DATA_TYPE_FP16) + defined(DATA_TYPE_FP32) > 1
#error define only one DATA_TYPE option
#elif defined(DATA_TYPE_U16)
#define SRC_TYPE U16
#elif defined(DATA_TYPE_S16)
#define SRC_TYPE S16
#elif defined(DATA_TYPE_S32)
#define SRC_TYPE S32
#elif defined(DATA_TYPE_FP16)
#define SRC_TYPE FP16
#elif defined(DATA_TYPE_FP32)
#define SRC_TYPE FP32
#else
#define SRC_TYPE U8
#endif

#if defined(RESULT_TYPE_U8)
#define DST_TYPE U8
#elif defined(RESULT_TYPE_U16)
#define DST_TYPE U16
#elif defined(RESULT_TYPE_S16)
#define DST_TYPE S16
#elif defined(RESULT_TYPE_S32)
#define DST_TYPE S32
#elif defined(RESULT_TYPE_FP16)
#define DST_TYPE FP16
#elif defined(RESULT_TYPE_FP32)
#define DST_TYPE FP32
#else
#define DST_TYPE SRC_TYPE
#endif

#define SRC_BITS (SRC_TYPE & 63)
#define DST_BITS (DST_TYPE & 63)
#define SRC_PER_WORD (32 / SRC_BITS)
#define DST_PER_WORD (32 / DST_BITS)
#define SRC_FLOAT ((SRC_TYPE & FLOATING) != 0)
#define DST_FLOAT ((DST_TYPE & FLOATING) != 0)
#define SRC_SIGNED ((SRC_TYPE & SIGNED) != 0)
#define DST_SIGNED ((DST_TYPE & SIGNED) != 0)

#ifndef CHANNELS
#define CHANNELS 1
#endif

// By default a run is 16 bytes of the wider type.
#ifndef RUN
#if SRC_BITS > DST_BITS
#define RUN (128 / SRC_BITS)
#else
#define RUN (128 / DST_BITS)
#endif
#endif
#define SRC_WORDS (RUN / SRC_PER_WORD)
#define DST_WORDS (RUN / DST_PER_WORD)

// Channels that are computed together: all of a pixel's if it has up to four, else one.
#define GROUP (CHANNELS <= 4 ? CHANNELS : 1)

// Arithmetic is in integers unless the input or the result is float.
#if SRC_FLOAT || DST_FLOAT
#define FLOAT_MATH 1
#define Number float
#else
#define FLOAT_MATH 0
#define Number int
#endif

// What an unrolled sum starts with. A driver may leave out the addition of a 0 that it knows, and then give -0 for +0.
#if FLOAT_MATH
#define ZERO_SUM uintBitsToFloat(OPAQUE_ZERO)
#else
#define ZERO_SUM 0
#endif

// An element of any type, given the word that holds it and its index in a row or a run.
int integer_element(uint word, int index, int type) {
    int bits = type & 63, first = bits * (index & (32 / bits - 1));
    return (type & SIGNED) != 0 ? bitfieldExtract(int(word), first, bits) : int(bitfieldExtract(word, first, bits));
}

float float_element(uint word, int index, int type) {
    if (type == FP32) return uintBitsToFloat(word);
    return type == FP16 ? unpackHalf2x16(word)[index & 1] : float(integer_element(word, index, type));
}

// The bits of an input element, and its value.
uint element_bits(uint word, int index) { return uint(integer_element(word, index, SRC_BITS)); }

// A value, given its bits and nothing else.
int integer_of(uint bits, int type) { return type == S16 ? integer_element(bits, 0, type) : int(bits); }
float float_of(uint bits, int type) {
    // The compiler cannot know that this is 0, or it might skip rounding to FP16 a float that it has at hand.
    if (type == FP16) bits ^= geometry.first[2] >> 31;
    return (type & FLOATING) != 0 ? float_element(bits, 0, type) : float(integer_of(bits, type));
}

// An int that compares as the value does. -0 equals +0, and NaNs lie beyond the infinities.
int rank_of(uint bits, int type) {
    if ((type & FLOATING) == 0) return integer_of(bits, type);
    uint sign_bit = 1u << ((type & 63) - 1);
    return bits < sign_bit ? int(bits) : -int(bits - sign_bit);
}

bool is_nan(int ranked, int type) { return (type & FLOATING) != 0 && abs(ranked) > (type == FP16 ? 0x7C00 : 0x7F800000); }

Number element_value(uint word, int index) {
#if FLOAT_MATH
    return float_element(word, index, SRC_TYPE);
#else
    return integer_element(word, index, SRC_TYPE);
#endif
}

Number run_value(uvec4 run, int index) { return element_value(run[index / SRC_PER_WORD], index); }

// The nearest FP16, with ties to even. Without VK_PACKING_ROUNDS, packHalf2x16 may truncate, as it does on AMD.
uint half_bits(float value) {
#ifndef VK_PACKING_ROUNDS
    uint bits = floatBitsToUint(value), size = bits & 0x7FFFFFFFu;
    uint normal = min(size - (112u << 23) + 0xFFFu + (size >> 13 & 1u) >> 13, 0x7C00u);
    precise float aligned = uintBitsToFloat(size) + 0.5;  // whose last bit is worth FP16's least subnormal
    uint finite = size < 113u << 23 ? floatBitsToUint(aligned) - floatBitsToUint(0.5) : normal;
    return (size > 0x7F800000u ? 0x7E00u : finite) | bits >> 16 & 0x8000u;
#else
    return packHalf2x16(vec2(value, 0));
#endif
}

// The bits of a result element, from a value within its type's range.
uint result_bits(Number value) {
#if DST_TYPE == FP32
    return floatBitsToUint(value);
#elif DST_TYPE == FP16
    return half_bits(value);
#elif DST_TYPE == S16
    return uint(int(value)) & 0xFFFFu;
#else
    return uint(int(value));
#endif
}

// The bits of a run's elements, one to an entry.
#ifndef LONGEST_RUN
#define LONGEST_RUN RUN
#endif
#define Unpacked uint[LONGEST_RUN]

// The words that one access moves, in a run of `count` elements. Runs must be whole words.
uint unit_words(int type, uint count) {
    uint words = count * uint(type & 63) / 32;
    return words % 4 == 0 ? 4 : words % 2 == 0 ? 2 : 1;
}

#endif
