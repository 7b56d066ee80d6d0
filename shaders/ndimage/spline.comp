#version 450
// Evaluates a B-spline whose coefficients are the first input. With order 0 along every axis, it copies bits.
// The points are a matrix's; or with MAPS, those of the second input, which has a volume of float32 for each of x, y and z.
// Options: DATA_TYPE_S32|DATA_TYPE_FP32 ORDER_X=0 ORDER_Y=0 ORDER_Z=0 MAPS INPUTS=1
#extension GL_GOOGLE_include_directive : require
#include "wide.glsl"

layout(binding = 4) uniform Params {
    uint source_depth, result_depth;
    int mode;
    uint constant;
    uvec4 matrix[6];  // for each of x, y and z: its steps along those three, and its origin, in 24.40
} p;

#include "voxels.glsl"

#ifndef ORDER_X
#define ORDER_X 0
#endif
#ifndef ORDER_Y
#define ORDER_Y 0
#endif
#ifndef ORDER_Z
#define ORDER_Z 0
#endif

// A coordinate is (its floor, its fraction). That is rounded to fewer bits than it is summed in, so that one which is
// meant to lie on the edge does.
const int FRACTION_BITS = 22, ONE = 1 << FRACTION_BITS, MOST_TAPS = 6;

ivec2 coordinate(int axis) {
    Wide sum = p.matrix[2 * axis + 1].zw;
#ifdef MAPS
    float given = uintBitsToFloat(input_element(1, S32, grid_position(), axis * p.result_depth + plane_index()));
    given = abs(given) < 1 << 22 ? given : given > 0 ? 1 << 22 : -1 << 22;
    int whole = int(floor(given)), fraction = int(roundEven((given - whole) * ONE));
    return ivec2(whole + (int(sum.y) >> 8) + fraction / ONE, fraction & ONE - 1);
#else
    uvec3 at = uvec3(own_place());
    sum = wide_add(sum, wide_multiply(p.matrix[2 * axis].xy, Wide(at.x, 0)));
    sum = wide_add(sum, wide_multiply(p.matrix[2 * axis].zw, Wide(at.y, 0)));
    sum = wide_add(sum, wide_multiply(p.matrix[2 * axis + 1].xy, Wide(at.z, 0)));
    sum = wide_add(sum, Wide(1 << 39 - FRACTION_BITS, 0));
    return ivec2(int(sum.y) >> 8, (sum.y & 255u) << FRACTION_BITS - 8 | sum.x >> 40 - FRACTION_BITS);
#endif
}

bool is_outside(ivec2 at, int size) { return at.x < 0 || at.x + int(at.y > 0) >= size; }

ivec2 counted_back(ivec2 at, int from) { return at.y == 0 ? ivec2(from - at.x, 0) : ivec2(from - at.x - 1, ONE - at.y); }

// scipy first brings a point near the image, which decides ties and the two modes that have no grid.
ivec2 brought_in(ivec2 at, int size) {
    if (!is_outside(at, size) || p.mode == GRID_CONSTANT || p.mode == GRID_WRAP || p.mode == NEAREST) return at;
    if (size == 1) return ivec2(0);
    if (p.mode == WRAP) return at.x < 0 && at.y == 0 && modulo(at.x, size - 1) == 0 ? ivec2(size - 1, 0) : ivec2(modulo(at.x, size - 1), at.y);
    int period = p.mode == REFLECT ? 2 * size : 2 * size - 2;
    bool was_before = at.x < 0;
    at.x = modulo(at.x, period);
    if (p.mode == REFLECT) return at.x >= size ? counted_back(at, period - 1) : at;
    return at.x >= size || was_before && is_outside(at, size) ? counted_back(at, period) : at;
}

struct Taps {
    int places[MOST_TAPS];
    float weights[MOST_TAPS];
};

// The weights come of the recurrence of Cox and de Boor.
Taps taps_at(ivec2 at, int size, int order) {
    if ((order & 1) == 0) at = ivec2(at.x + int(at.y >= ONE / 2), at.y ^ ONE / 2);
    float t = float(at.y) / ONE;
    Taps taps;
    [[unroll]] for (int n = 0; n < MOST_TAPS; n++) {
        taps.weights[n] = float(n == 0);
        taps.places[n] = n > order ? 0 : extended(at.x - order / 2 + n, size, p.mode >= WRAP ? MIRROR : p.mode);
    }
    [[unroll]] for (int degree = 1; degree < MOST_TAPS; degree++)
        [[unroll]] for (int n = MOST_TAPS - 1; n >= 0; n--)
            if (degree <= order && n <= degree)
                taps.weights[n] = ((n + 1 - t) * taps.weights[n] + (n > 0 ? (t + (degree - n)) * taps.weights[max(n - 1, 0)] : 0)) / degree;
    return taps;
}

void main() {
    if (!inside_result(grid_position())) return;
    ivec2 x = coordinate(0), y = coordinate(1), z = coordinate(2);
    ivec3 size = source_size();
    if (p.mode == CONSTANT && (is_outside(x, size.x) || is_outside(y, size.y) || is_outside(z, size.z))) {
        store_voxel(p.constant);
        return;
    }
    Taps across = taps_at(brought_in(x, size.x), size.x, ORDER_X), down = taps_at(brought_in(y, size.y), size.y, ORDER_Y);
    Taps deep = taps_at(brought_in(z, size.z), size.z, ORDER_Z);
#if ORDER_X + ORDER_Y + ORDER_Z == 0
    store_voxel(voxel_or(p.constant, ivec3(across.places[0], down.places[0], deep.places[0])));
#else
    float total = 0;
    [[unroll]] for (int k = 0; k <= ORDER_Z; k++) {
        float in_slice = 0;
        [[unroll]] for (int j = 0; j <= ORDER_Y; j++) {
            float in_row = 0;
            [[unroll]] for (int i = 0; i <= ORDER_X; i++)
                in_row += across.weights[i] * uintBitsToFloat(voxel_or(p.constant, ivec3(across.places[i], down.places[j], deep.places[k])));
            in_slice += down.weights[j] * in_row;
        }
        total += deep.weights[k] * in_slice;
    }
    store_voxel(floatBitsToUint(total));
#endif
}
