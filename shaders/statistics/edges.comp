#version 450
// From a float image's extremes, as reduce.comp records them, to a row of float32 for each channel: the edges of the
// bins between them, rounded as numpy's are. With WIDENED, those of a flat image lie within 0.5 of its value.
// Options: DATA_TYPE_FP16|DATA_TYPE_FP32 WIDENED
#extension GL_GOOGLE_include_directive : require
#define RUN 1
#include "inputs.glsl"
#include "reals.glsl"
#include "store.glsl"

layout(binding = 4) uniform Params { uint bins; } p;

Real value_of(int ranked) {
    Real size = real_of(uint(abs(ranked)), SRC_TYPE);
    if (ranked < 0) return negated(size);
    return size;
}

void main() {
    ivec2 at = grid_position();
    if (!inside_result(at)) return;
    ivec2 ranks = ivec2(input_unit(0, 2, row_start(geometry.images[0], 0), 3 * at.y));
    if (ranks.x > ranks.y) ranks = ivec2(0);  // of no pixels
    Real low = value_of(ranks.x), high = value_of(ranks.y);
#ifdef WIDENED
    Real margin = scaled(real_of(uint(ranks.x == ranks.y)), -1);
    low = nearest(sum_of(low, negated(margin)), 24), high = nearest(sum_of(high, margin), 24);
#endif
    Real width = nearest(quotient_of(nearest(sum_of(high, negated(low)), 24), real_of(p.bins)), 24);
    Real edge = nearest(sum_of(nearest(product_of(real_of(uint(at.x)), width), 24), low), 24);
    store_unit(0, 1, row_start(geometry.images[1], at.y), at.x, uvec4(at.x == p.bins ? float_bits(high) : float_bits(edge)));
}
