#version 450
// Tomasi and Manduchi, "Bilateral filtering for gray and color images", 1998. An invocation takes four pixels.
//
// An integer weight is the product of two fractions, one for the distance and one for the difference in colour.
// WIDE_SUMS: weights have 30 bits, and sums two words. Otherwise pixels are U8, and the weights add up to less than 2^24.
// DISC: the radius is compiled in, and rows that lie inside the image are read once for all four pixels.
// Options: DATA_TYPE_* FILL_IMAGE_BORDERS_* CHANNELS=1 WIDE_SUMS DISC=
#extension GL_GOOGLE_include_directive : require
#define RUN (4 * CHANNELS)
#include "powers.glsl"
#include "read.glsl"
#include "store.glsl"

layout(binding = 4) uniform Params {
    uint closeness;  // a difference times this, squared, is the power of 1/2 that it weighs; it may be a float
    uint shift;      // which brings that product of integers to 4.28
    uint farthest;   // difference that weighs anything
    int radius;
} p;
layout(binding = 6) uniform Distances { uvec4 distance_weights[256]; };  // 32 rows of 32, for |y| and |x|

#if SRC_FLOAT
#define Pixel vec4
#define Sum float
#elif defined(WIDE_SUMS)
#define Pixel ivec4
#define Sum Wide
#else
#define Pixel ivec4
#define Sum uint
#endif

const int LOWEST = SRC_SIGNED ? -32768 : 0;
const uint DIFFERENCES = 255 * CHANNELS + 1;

Pixel centres[4];
Sum sums[4][CHANNELS + 1];  // and last, of the weights

uint colour_weight(uint difference) {
    uint root = wide_shift_right(wide_product(min(difference, p.farthest), p.closeness), p.shift).x;  // in 4.28
    return difference > p.farthest ? 0 : two_to_minus(wide_product(root, root).y);
}

#if SRC_BITS == 8
shared uint colour_weights[DIFFERENCES];
#define colour_weight_of(difference) colour_weights[difference]
#else
#define colour_weight_of colour_weight
#endif

void add(int i, Pixel pixel, ivec2 offset) {
    uint place = abs(offset.y) * 32 + abs(offset.x), by_distance = distance_weights[place / 4][place % 4];
    precise Number difference = 0;
    [[unroll]] for (int c = 0; c < CHANNELS; c++) difference += abs(pixel[c] - centres[i][c]);
#if SRC_FLOAT
    precise float root = difference * uintBitsToFloat(p.closeness), weight = exp2(-root * root) * uintBitsToFloat(by_distance);
    [[unroll]] for (int c = 0; c <= CHANNELS; c++) {
        precise float next = c < CHANNELS ? fma(pixel[c & 3] - centres[i][c & 3], weight, sums[i][c]) : sums[i][c] + weight;
        sums[i][c] = next;
    }
#else
    uint weight = wide_product(colour_weight_of(difference), by_distance).y;
    [[unroll]] for (int c = 0; c <= CHANNELS; c++) {
        uint value = c < CHANNELS ? pixel[c & 3] - LOWEST : 1;
#ifdef WIDE_SUMS
        sums[i][c] = wide_add(sums[i][c], wide_product(value, weight));
#else
        sums[i][c] += value * weight;
#endif
    }
#endif
}

// Integer halves go up. Floats only say where to look.
uint mean_of(int i, int c) {
    Sum sum = sums[i][c], total = sums[i][CHANNELS];
#if SRC_FLOAT
    precise float mean = centres[i][c] + sum / total;
    return result_bits(mean);
#elif defined(WIDE_SUMS)
    const vec2 WORDS = vec2(1, 4294967296.0);
    uint estimate = uint(dot(vec2(sum), WORDS) / dot(vec2(total), WORDS));
    Wide excess = wide_add(wide_add(sum, sum), wide_negate(wide_multiply(total, Wide(2 * estimate + 1, 0))));
    return result_bits(int(estimate) + int(!wide_is_negative(excess)) + LOWEST);
#else
    uint estimate = uint(float(sum) / float(total));
    return estimate + uint(int(2 * sum - total * (2 * estimate + 1)) >= 0);
#endif
}

// y has been through border_index.
Pixel read_pixel(int x, int y) {
    Pixel pixel = Pixel(0);
    x = border_index(x, source_pixels().x);
    [[unroll]] for (int c = 0; c < CHANNELS; c++) pixel[c] = element_value(read_mapped(ivec2(x, y), c), 0);
    return pixel;
}

void add_anywhere(ivec2 first) {
    int radius = p.radius + int(OPAQUE_ZERO);
    [[unroll]] for (int i = 0; i < 4; i++) centres[i] = read_pixel(first.x + i, first.y);
    [[dont_unroll]] for (int y = -radius; y <= radius; y++) {
        int row = border_index(first.y + y, source_pixels().y), reach = int(sqrt(radius * radius - y * y + 0.5));
        Pixel pixels[4];
        [[unroll]] for (int i = 1; i < 4; i++) pixels[i] = read_pixel(first.x - reach + i - 1, row);
        [[dont_unroll]] for (int x = -reach; x <= reach; x++) {
            [[unroll]] for (int i = 0; i < 3; i++) pixels[i] = pixels[i + 1];
            pixels[3] = read_pixel(first.x + x + 3, row);
            [[unroll]] for (int i = 0; i < 4; i++) add(i, pixels[i], ivec2(x, y));
        }
    }
}

#ifdef DISC
const int HALO = (DISC * CHANNELS + SRC_PER_WORD - 1) / SRC_PER_WORD;  // in words
uint words[SRC_WORDS + 2 * HALO];

void load_row(ivec2 first) {
    uint start = 4 * source_row(first.y) + source_column(first.x * CHANNELS) / SRC_PER_WORD - HALO;
    [[unroll]] for (int n = 0; n < words.length(); n++) words[n] = source_words[start + n];
}

Pixel loaded_pixel(int x) {
    Pixel pixel = Pixel(0);
    [[unroll]] for (int c = 0; c < CHANNELS; c++) pixel[c] = element_value(words[(HALO * SRC_PER_WORD + x * CHANNELS + c) / SRC_PER_WORD], x * CHANNELS + c);
    return pixel;
}

void add_inside(ivec2 first) {
    load_row(first);
    [[unroll]] for (int i = 0; i < 4; i++) centres[i] = loaded_pixel(i);
    [[unroll]] for (int y = -DISC; y <= DISC; y++) {
        load_row(first + ivec2(0, y));
        [[unroll]] for (int x = -DISC; x <= DISC; x++)
            [[unroll]] for (int i = 0; i < 4; i++)
                if (x * x + y * y <= DISC * DISC) add(i, loaded_pixel(x + i), ivec2(x, y));
    }
}
#endif

void main() {
#if SRC_BITS == 8
    for (uint i = gl_LocalInvocationIndex; i < DIFFERENCES; i += gl_WorkGroupSize.x * gl_WorkGroupSize.y) colour_weights[i] = colour_weight(i);
    barrier();
#endif
    ivec2 run = grid_position(), first = run * ivec2(4, 1);
    if (!inside_result(run)) return;
    [[unroll]] for (int i = 0; i < 4; i++)
        [[unroll]] for (int c = 0; c <= CHANNELS; c++) sums[i][c] = Sum(0);
#ifdef DISC
    if (inside_source((first - DISC) * ivec2(CHANNELS, 1), (first + DISC + ivec2(4, 1)) * ivec2(CHANNELS, 1))) add_inside(first);
    else
#endif
        add_anywhere(first);

    Unpacked result;
    [[unroll]] for (int i = 0; i < 4; i++)
        [[unroll]] for (int c = 0; c < CHANNELS; c++) result[i * CHANNELS + c] = mean_of(i, c);
    store(run, result);
}
