// Reading the input, which is binding 0. Positions are (element, row) unless said otherwise.
// `load_` functions take positions inside the image; `read_` functions take any, and apply the border.
// Define SOURCE_REGION as an ivec4 (x, y, w, h) to make that rectangle the image, and SOURCE_PLANES
// if the input has only so many planes, which the output's take in turn. With VOLUME, `choose_slice` says what is read.
#ifndef READ_GLSL
#define READ_GLSL
#include "border.glsl"
#include "wide.glsl"

#ifndef SOURCE_REGION
#define SOURCE_REGION ivec4(0, 0, geometry.images[0].width, geometry.images[0].height)
#endif

#ifndef SOURCE_ACCESS
#define SOURCE_ACCESS readonly restrict
#endif
layout(binding = 0) SOURCE_ACCESS buffer SourceWords { uint source_words[]; };
layout(binding = 0) SOURCE_ACCESS buffer SourcePairs { uvec2 source_pairs[]; };
layout(binding = 0) SOURCE_ACCESS buffer SourceChunks { uvec4 source_chunks[]; };

ivec2 source_pixels() { return SOURCE_REGION.zw; }
ivec2 source_elements() { return source_pixels() * ivec2(CHANNELS, 1); }
#if defined(VOLUME)
uint source_plane;
bool is_past_the_ends;

// Slice z of a volume, in a batch whose volumes have this depth.
void choose_slice(uint volume, int z, int depth) {
#ifdef FILL_IMAGE_BORDERS_CONSTANT
    source_plane = volume * depth + clamp(z, 0, depth - 1), is_past_the_ends = uint(z) >= uint(depth);
#else
    source_plane = volume * depth + border_index(z, depth), is_past_the_ends = false;
#endif
}
void choose_slice_beside(int step, int depth) { choose_slice(plane_index() / depth, int(plane_index() % depth) + step, depth); }

uint source_row(int y) { return row_start(geometry.images[0], y + SOURCE_REGION.y, source_plane); }
#elif defined(SOURCE_PLANES)
uint source_row(int y) { return row_start(geometry.images[0], y + SOURCE_REGION.y, plane_index() % SOURCE_PLANES); }
#else
uint source_row(int y) { return row_start(geometry.images[0], y + SOURCE_REGION.y); }
#endif
uint source_column(int element) { return column_of(geometry.images[0], element + SOURCE_REGION.x * CHANNELS, CHANNELS); }

// Takes a run that has been read, and returns it with the border at a volume's ends applied.
uvec4 in_slice(uvec4 run) {
#if defined(VOLUME) && defined(FILL_IMAGE_BORDERS_CONSTANT)
    if (is_past_the_ends) return uvec4(border_bits(0) * (~0u / (~0u >> 32 - SRC_BITS)));
#endif
    return run;
}

// Whether the rectangle with these corners, the last one excluded, lies inside the image.
bool inside_source(ivec2 first, ivec2 last) {
    return all(greaterThanEqual(first, ivec2(0))) && all(lessThanEqual(last, source_elements()));
}

// Run number at.x of a row, counted from the image's edge and not the region's. It may end in padding.
uvec4 load_run(ivec2 at) {
    uint row = source_row(at.y), run = at.x;
#ifdef SEAMS
    run = column_of(geometry.images[0], run * RUN, CHANNELS) / RUN;
#endif
#if SRC_WORDS == 4
    return source_chunks[row + run];
#elif SRC_WORDS == 2
    return uvec4(source_pairs[2 * row + run], 0, 0);
#else
    return uvec4(source_words[4 * row + run], 0, 0, 0);
#endif
}

// `count` elements from anywhere, at most 16 bytes of them. What follows them in the result is unspecified.
uvec4 load_span(ivec2 at, int count) {
    uint row = 4 * source_row(at.y), column = source_column(at.x);
    uint first = row + column / SRC_PER_WORD, shift = column % SRC_PER_WORD * SRC_BITS;
    int words = (count + SRC_PER_WORD - 1) / SRC_PER_WORD;
    uvec4 span = uvec4(0);
    uint word = source_words[first];
    if (count == 1) return uvec4(word >> shift, 0, 0, 0);
    [[unroll]] for (int i = 0; i < 4; i++) {
        if (i < words) {
            // The last load is of the last element's word, which may be this one again: none goes past the row.
            uint next = source_words[i + 1 < words ? first + i + 1 : row + (column + count - 1) / SRC_PER_WORD];
            span[i] = word_from(Wide(word, next), shift);
            word = next;
        }
    }
    return span;
}

// The bits of one channel of a pixel, whose position has been through border_index.
uint read_mapped(ivec2 pixel, int channel) {
#ifdef FILL_IMAGE_BORDERS_CONSTANT
    if (min(pixel.x, pixel.y) < 0) return border_bits(channel);
#endif
    uint column = source_column(pixel.x * CHANNELS + channel);
    return element_bits(source_words[4 * source_row(pixel.y) + column / SRC_PER_WORD], int(column));
}

// The pixel and the channel of an element of a row.
ivec2 pixel_and_channel(int element) {
    int x = element < 0 ? -1 - int(uint(-1 - element) / CHANNELS) : int(uint(element) / CHANNELS);
    return ivec2(x, element - x * CHANNELS);
}

// A word of elements from `next`, a pixel and a channel, which moves past them. y has been through border_index.
uint read_word(inout ivec2 next, int y) {
    uint word = 0;
    [[unroll]] for (int j = 0; j < SRC_PER_WORD; j++) {
#ifdef UPRIGHT
        int x = min(next.x, source_pixels().x - 1);  // only padding is made of what lies past a row's end
#else
        int x = border_index(next.x, source_pixels().x);
#endif
        word |= read_mapped(ivec2(x, y), next.y) << (j * SRC_BITS);
        next = next.y == CHANNELS - 1 ? ivec2(next.x + 1, 0) : next + ivec2(0, 1);
    }
    return word;
}

uvec4 read_run(ivec2 at) {
    int y = border_index(at.y, source_pixels().y);
    if (inside_source(ivec2(at.x, y), ivec2(at.x + RUN, y + 1))) {
        uint column = source_column(at.x);
        return column % RUN == 0 ? load_run(ivec2(column / RUN, y)) : load_span(ivec2(at.x, y), RUN);
    }

    ivec2 next = pixel_and_channel(at.x);
    uvec4 run = uvec4(0);
    // Rolled up, this keeps the shader small. But 32-bit elements would bring 4096 taps near lavapipe's loop cap.
#if SRC_PER_WORD == 1
    [[unroll]]
#else
    [[dont_unroll]]
#endif
    for (int i = 0; i < SRC_WORDS; i++) run = mix(run, uvec4(read_word(next, y)), equal(ivec4(i), ivec4(0, 1, 2, 3)));
    return run;
}

#endif
