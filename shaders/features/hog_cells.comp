#version 450
// For each cell, the mean size of the gradients in each of ORIENTATIONS equal parts of a half turn (Dalal and Triggs, "Histograms of
// oriented gradients for human detection", 2005). A pixel's gradient is that of its steepest channel. An invocation takes a cell.
// Options: DATA_TYPE_* CHANNELS=1 ORIENTATIONS=9
#extension GL_GOOGLE_include_directive : require
#include "inputs.glsl"
#include "scaling.glsl"

layout(binding = 1) writeonly restrict buffer Cells { float cells[]; };
layout(binding = 4) uniform Params {
    ivec2 cell;                  // its pixels
    vec4 starts[ORIENTATIONS];  // the cosine and the sine of each part's first angle
} p;

float value_at(ivec2 at, int channel) { return float_of(input_element(0, SRC_TYPE, ivec2(at.x * CHANNELS + channel, at.y), plane_index()), SRC_TYPE); }

// Half of the central difference, which is 0 across an edge of the image.
float slope_at(ivec2 at, ivec2 step, int channel) {
    bool is_inside = all(greaterThanEqual(at, step)) && all(lessThan(at + step, ivec2(geometry.images[0].width, geometry.images[0].height)));
    step *= int(is_inside);
    precise float slope = 0.5 * value_at(at + step, channel) - 0.5 * value_at(at - step, channel);
    return is_inside ? slope : 0;
}

void main() {
    ivec2 own = grid_position();
    if (own.x >= geometry.images[1].width || own.y >= geometry.images[1].height) return;
    float sums[ORIENTATIONS], share = 1 / float(p.cell.x * p.cell.y);
    [[unroll]] for (int n = 0; n < ORIENTATIONS; n++) sums[n] = 0;

    for (int y = 0; y < p.cell.y + int(OPAQUE_ZERO); y++) {
        for (int x = 0; x < p.cell.x + int(OPAQUE_ZERO); x++) {
            vec2 slopes[CHANNELS], steepest = vec2(0);
            uint largest = 0;
            [[unroll]] for (int c = 0; c < CHANNELS; c++) {
                ivec2 at = own * p.cell + ivec2(x, y);
                slopes[c] = vec2(slope_at(at, ivec2(1, 0), c), slope_at(at, ivec2(0, 1), c));
                largest = max(largest, max(size_bits(slopes[c].x), size_bits(slopes[c].y)));
            }
            int power = power_near(largest);
            float square = 0;
            [[unroll]] for (int c = 0; c < CHANNELS; c++) {
                precise vec2 scaled = slopes[c] * two_to_the(-power);
                precise float next = scaled.x * scaled.x + scaled.y * scaled.y;
                if (next > square) square = next, steepest = scaled;
            }
            if (steepest.y < 0 || steepest.y == 0 && steepest.x < 0) steepest = -steepest;
            float size = largest < INFINITY_BITS ? sqrt(square) * share * two_to_the(power) : 0;
            bool is_placed = false;
            [[unroll]] for (int n = ORIENTATIONS - 1; n >= 0; n--) {
                precise bool is_past = n == 0 || steepest.y * p.starts[n].x >= steepest.x * p.starts[n].y;
                sums[n] += is_past && !is_placed ? size : 0, is_placed = is_placed || is_past;
            }
        }
    }
    [[unroll]] for (int n = 0; n < ORIENTATIONS; n++) cells[4 * row_start(geometry.images[1], own.y) + own.x * ORIENTATIONS + n] = sums[n];
}
