#version 450
// From gradients gx and gy of GRADIENT_TYPE, to Harris's response over BLOCK × BLOCK pixels; with MIN_EIGEN, to the
// lesser eigenvalue. DATA_TYPE is that of the border's values. Only an image of one channel has a RUN above 1.
#extension GL_GOOGLE_include_directive : require
#define INPUTS 2
#define RESULT_TYPE_FP32
#include "border.glsl"
#include "inputs.glsl"
#include "store.glsl"

layout(binding = 4) uniform Params { float scale, k; } p;  // the first is that of the products

const int COLUMNS = RUN + BLOCK - 1;

// xx, xy and yy, for a pixel whose position has been through border_index.
vec3 products_at(ivec2 pixel, int channel) {
    ivec2 at = ivec2(0, pixel.y);
    vec2 g;
#ifdef FILL_IMAGE_BORDERS_CONSTANT
    if (min(pixel.x, pixel.y) < 0) g = vec2(float_of(border_bits(channel), SRC_TYPE));
    else
#endif
    [[unroll]] for (int i = 0; i < 2; i++) {
        at.x = int(column_of(geometry.images[i], pixel.x * CHANNELS + channel, CHANNELS));
        g[i] = float_of(input_element(i, GRADIENT_TYPE, at, plane_index()), GRADIENT_TYPE);
    }
    precise vec3 products = g.xxy * g.xyy;
    return products;
}

float response_of(vec3 sums) {
    precise vec3 m = sums * p.scale;
#ifdef MIN_EIGEN
    precise float gap = (m.x - m.z) * 0.5, square = gap * gap + m.y * m.y, response = (m.x + m.z) * 0.5 - sqrt(square);
#else
    precise float trace = m.x + m.z, response = m.x * m.z - m.y * m.y - p.k * trace * trace;
#endif
    return response;
}

void main() {
    ivec2 run = grid_position();
    if (!inside_result(run)) return;
    int first = int(uint(run.x * RUN) / CHANNELS), channel = run.x * RUN - first * CHANNELS, columns[COLUMNS];
    [[unroll]] for (int x = 0; x < COLUMNS; x++) columns[x] = border_index(first + x - BLOCK / 2, geometry.images[0].width);
    int last = result_elements().y + BLOCK - 2;

    precise vec3 sums[ROWS][RUN];
    [[unroll]] for (uint i = 0; i < ROWS * RUN; i++) sums[i / RUN][i % RUN] = vec3(0);
#ifdef UNROLL_ROWS
    [[unroll]]
#else
    [[dont_unroll]]
#endif
    for (int y = 0; y < ROWS + BLOCK - 1; y++) {
        int row = border_index(min(run.y + y, last) - BLOCK / 2, geometry.images[0].height);
        vec3 products[COLUMNS];
        [[unroll]] for (int x = 0; x < COLUMNS; x++) products[x] = products_at(ivec2(columns[x], row), channel);
        [[unroll]] for (int i = 0; i < RUN; i++) {
            precise vec3 across = products[i];
            [[unroll]] for (int x = 1; x < BLOCK; x++) across += products[i + x];
            [[unroll]] for (int r = 0; r < ROWS; r++)
                if (uint(y - r) < BLOCK) sums[r][i] += across;
        }
    }

    [[unroll]] for (int r = 0; r < ROWS; r++) {
        Unpacked result;
        [[unroll]] for (int i = 0; i < RUN; i++) result[i] = floatBitsToUint(response_of(sums[r][i]));
        store(run + ivec2(0, r), result);
    }
}
