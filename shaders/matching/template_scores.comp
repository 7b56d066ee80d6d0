#version 450
// The scores of a template (Lewis, "Fast normalized cross-correlation", 1995), or with SSD the sums of squared differences. The
// inputs are the records of sum_columns.comp, the levels' correlation with the template less its mean, and template_terms.comp's.
// Options: DATA_TYPE_FP32 CHANNELS=1 SSD
#extension GL_GOOGLE_include_directive : require
#define INPUTS 3
#define RUN 16
#define RESULT_CHANNELS 1
#include "levels.glsl"
#include "store.glsl"

layout(binding = 4) uniform Params { int width, pixels; } p;

vec4 term(int number) { return uintBitsToFloat(input_unit(2, 4, row_start(geometry.images[2], 0), number)); }

void main() {
    ivec2 run = grid_position();
    if (!inside_result(run)) return;
    int first = run.x * RUN, last = result_elements().x - 1;
    uint row = row_start(geometry.images[0], run.y);
    vec2 units = term(CHANNELS).xy, sums[RUN];
    float of_template = 0, unit = max(units.x, units.y);
    [[unroll]] for (int i = 0; i < RUN; i++) sums[i] = vec2(0);

    [[dont_unroll]] for (int c = 0; c < CHANNELS; c++) {
        vec4 own = term(c);
        of_template += own.y;
        uvec4 record = uvec4(0);
        for (int x = first; x < first + p.width - 1; x++) record = plus(record, input_unit(0, 4, row, x * CHANNELS + c));
        [[unroll]] for (int i = 0; i < RUN; i++) {
            int x = min(first + i, last);
            record = plus(record, input_unit(0, 4, row, (x + p.width - 1) * CHANNELS + c));
            vec2 moments = moments_of(record, p.pixels);
            record = minus(record, input_unit(0, 4, row, x * CHANNELS + c));
            float common_part = uintBitsToFloat(input_element(1, FP32, ivec2(x * CHANNELS + c, run.y), plane_index()));
#ifdef SSD
            vec2 shares = units / unit;
            precise float apart = moments.x * units.x - own.z;
            precise float around = shares.x * (shares.x * moments.y - 2 * shares.y * common_part) + shares.y * shares.y * own.y;
            sums[i] += vec2(around, apart * apart);
#else
            sums[i] += vec2(common_part, moments.y);
#endif
        }
    }

    Unpacked result;
    [[unroll]] for (int i = 0; i < RUN; i++) {
#ifdef SSD
        precise float score = max(sums[i].x, 0) * unit * unit + sums[i].y * p.pixels;
#else
        precise float spread = sqrt(sums[i].y) * sqrt(of_template), score = spread > 0 ? clamp(sums[i].x / spread, -1, 1) : 0;
#endif
        result[i] = max(size_bits(sums[i].y), size_bits(of_template)) > INFINITY_BITS ? 0x7FC00000u : floatBitsToUint(score);
    }
    store(run, result);
}
