#version 450
// Samples the input at points that are found in integers alone.
//
// The points are matrix * (x, y, 1), with PERSPECTIVE divided by its third row; or with MAPS those of inputs 1 and 2.
// HORIZON: that row may give 0 or less. With STACK, input 1 has a matrix in each row, for so many planes each.
// Options: DATA_TYPE_* FILL_IMAGE_BORDERS_* CHANNELS=1 NEAREST|BILINEAR|BICUBIC|CATMULL_ROM
// Options: PERSPECTIVE|MAPS HORIZON INPUTS= STACK= SOURCE_PLANES=
#extension GL_GOOGLE_include_directive : require

// A run is four samples.
#if CHANNELS > 1 && CHANNELS <= 4
#define RUN (4 * CHANNELS)
#else
#define RUN 4
#endif
#include "inputs.glsl"
#include "reciprocal.glsl"
#include "sample.glsl"
#include "store.glsl"

layout(binding = 4) uniform Params {
    uvec4 matrix[5];  // as vkvision/ops/geometry/matrices.py packs it
    uint bias;        // for coordinates that do not have it yet
    bool nearest;
} p;

const int SAMPLES = RUN / GROUP;
const Wide FAR = Wide(0, -1 << 29);  // stands for infinite and undefined coordinates

uvec4 matrix_part(int index) {
#ifdef STACK
    return input_unit(1, 4, row_start(geometry.images[1], int(plane_index() / STACK), 0), index);
#else
    return p.matrix[index];
#endif
}

Wide quotient(Wide dividend, uint reciprocal, int shift) {
    Wide scaled = wide_add(wide_product(dividend.y, reciprocal), Wide(wide_product(dividend.x, reciprocal).y, 0));
    scaled.y -= wide_is_negative(dividend) ? reciprocal : 0;
    // The 1 keeps 3 * (1 / 3) from falling short of a whole pixel.
    return wide_add(Wide(wide_shift_right(scaled, shift & 31).x, int(scaled.y) >> (shift & 31)), Wide(p.bias + 1, 0));
}

// z is cut to its first 31 bits. The matrix's first two rows are `exponent` bits short of its third.
Point projected(Point at, Wide z, int exponent) {
#ifdef HORIZON
    if (wide_is_negative(z)) at = Point(wide_negate(at.x), wide_negate(at.y)), z = wide_negate(z);
    if (z.y < 2u << exponent) return Point(FAR, FAR);
#endif
    int excess = findMSB(z.y) + 2, shift = excess - 3 - exponent;
    uint inverse = reciprocal(wide_shift_right(z, excess & 31).x);
    return Point(quotient(at.x, inverse, shift), quotient(at.y, inverse, shift));
}

// Cut toward zero, from a float's bits.
Wide fixed_point(uint bits) {
    uint size = bits & 0x7FFFFFFFu, exponent = size >> 23;
    Wide magnitude = wide_shift_right(Wide(0, (size & 0x7FFFFFu | 0x800000u) << 7), min(157 - exponent, 63));
    if (exponent >= 127 + 29) magnitude = wide_negate(FAR);
    return wide_add(bits != size || size > 0x7F800000u ? wide_negate(magnitude) : magnitude, Wide(p.bias, 0));
}

void main() {
    ivec2 run = grid_position();
    if (!inside_result(run)) return;

    uint element = uint(run.x) * RUN;
    int channel = GROUP == CHANNELS ? 0 : int(element % CHANNELS);
    uvec2 pixel = uvec2(element / CHANNELS, run.y);
#ifndef MAPS
    uvec4 per_column = matrix_part(0), per_row = matrix_part(1), origin = matrix_part(2);
    Point at = affine_point(per_column, per_row, origin, pixel);
#endif
#ifdef PERSPECTIVE
    uvec4 steps = matrix_part(3), rest = matrix_part(4);
    Wide z = row_value(steps.xy, steps.zw, rest.xy, pixel);
#endif

    Point points[SAMPLES];
    int channels[SAMPLES];
    [[unroll]] for (int i = 0; i < SAMPLES; i++) {
#if defined(MAPS)
        // The chunk that holds this pixel's coordinate: with up to four channels, one chunk for the whole run.
        uint chunk = GROUP == CHANNELS ? run.x : min(pixel.x, geometry.images[1].width - 1) / 4;
        uint place = GROUP == CHANNELS ? i : pixel.x % 4;
        points[i].x = fixed_point(input_unit(1, 4, row_start(geometry.images[1], run.y, 0), chunk)[place]);
        points[i].y = fixed_point(input_unit(2, 4, row_start(geometry.images[2], run.y, 0), chunk)[place]);
#elif defined(PERSPECTIVE)
        points[i] = projected(at, z, int(rest.z));
#else
        points[i] = at;
#endif
        channels[i] = channel;
        channel = channel + GROUP < CHANNELS ? channel + GROUP : 0;
        if (channel != 0) continue;
        pixel.x++;
#ifndef MAPS
        at = moved(at, per_column);
#endif
#ifdef PERSPECTIVE
        z = wide_add(z, steps.xy);
#endif
    }

    bool inside = sample_is_inside(points[0]) && sample_is_inside(points[SAMPLES - 1]);  // enough for a line
#if defined(MAPS) || defined(PERSPECTIVE)
    inside = inside && sample_is_inside(points[1]) && sample_is_inside(points[2]);
#endif
    uvec4 samples[SAMPLES];
    if (inside) {
        [[unroll]] for (int i = 0; i < SAMPLES; i++) samples[i] = load_sample(points[i], channels[i], p.nearest);
    } else {
        [[unroll]] for (int i = 0; i < SAMPLES; i++) samples[i] = read_sample(points[i], channels[i], p.nearest);
    }
    Unpacked result;
    [[unroll]] for (uint i = 0; i < RUN; i++) result[i] = samples[i / GROUP][i % GROUP];
    store(run, result);
}
