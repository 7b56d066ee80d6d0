#version 450
// Correlation of U8 to U8 by cooperative matrices: the fast path of correlate.comp for large windows.
// Taps have TAP_BYTES, 1 or 2. ROWS is 4, a workgroup is 32 wide, and so is a subgroup.
//
// A matrix of pixels has 32 bytes from under each of 16 runs that lie side by side. Times a matrix whose columns
// are a row of the taps, each a place lower than the last, it gives that row's part of those runs' sums.
// Options: FILL_IMAGE_BORDERS_* CHANNELS=1 WINDOW_WIDTH=3 WINDOW_HEIGHT= ANCHOR_X= ROWS=4 INPUTS=2 TILE_SHIFT=0 TAP_BYTES=1
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_shader_explicit_arithmetic_types_int8 : require
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
#define TILE_FLIP 0x80808080u  // products are of signed bytes, so 128 comes off each pixel
#define TILE_SPARE 1           // the last matrix may end a run later, where its taps are 0
#include "rounding.glsl"
#include "store.glsl"
#include "tile.glsl"

#define Pixels coopmat<int8_t, gl_ScopeSubgroup, 16, 32, gl_MatrixUseA>
#define Taps coopmat<int8_t, gl_ScopeSubgroup, 32, 16, gl_MatrixUseB>
#define Sums coopmat<int, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator>

// The matrices of taps, by tap byte (the high one first), step and window row. Each is kept column by column.
layout(binding = 1) readonly restrict buffer TapMatrices { uvec4 tap_chunks[]; };
layout(binding = 4) uniform Params { Rounding rounding; int rows_above, total; } p;  // total: the taps' sum

const int STEPS = (TILE_COLUMNS + 1) / 2;  // matrices across a run's windows
const uint TAP_CHUNKS = TAP_BYTES * STEPS * WINDOW_HEIGHT * 32;

shared uvec4 matrices[TAP_CHUNKS];

void load_matrices() {
    [[unroll]] for (uint turn = 0; turn < (TAP_CHUNKS + GROUP_SIZE - 1) / GROUP_SIZE; turn++) {
        uint index = gl_LocalInvocationIndex + turn * GROUP_SIZE;
        uvec4 chunk = tap_chunks[geometry.images[1].start + min(index, TAP_CHUNKS - 1)];
        if (index < TAP_CHUNKS) matrices[index] = chunk;
    }
}

Sums sums[2][ROWS];  // for the left and the right half of a subgroup's runs

void add_products(uint corner, int first_matrix) {
    Pixels pixels[2][ROWS + HALO_ROWS];
    [[unroll]] for (int row = 0; row < ROWS + HALO_ROWS; row++) {
        [[unroll]] for (int side = 0; side < 2; side++)
            coopMatLoad(pixels[side][row], tile, corner + row * TILE_WIDTH + 16 * side, 1, gl_CooperativeMatrixLayoutRowMajor);
        int top = row - (ROWS - 1);
        if (top < 0) continue;
        Taps taps;
        coopMatLoad(taps, matrices, (first_matrix + top) * 32, 2, gl_CooperativeMatrixLayoutColumnMajor);
        [[unroll]] for (int side = 0; side < 2; side++)
            [[unroll]] for (int r = 0; r < ROWS; r++) sums[side][r] = coopMatMulAdd(pixels[side][top + r], taps, sums[side][r]);
    }
}

// Each word has the results of all four rows.
Sums finished(int side) {
    Rounding rule = p.rounding;
    rule.bias = Wide(0);  // it is in the sums already
    Sums words = Sums(0);
    [[unroll]] for (int i = 0; i < words.length(); i++)
        [[unroll]] for (int r = 0; r < ROWS; r++) words[i] |= int(rounded_bits(sums[side][r][i], rule) << 8 * r);
    return words;
}

void main() {
    load_matrices();
    load_tile(p.rows_above);
    [[unroll]] for (int pass = 0; pass < TAP_BYTES; pass++) {
        Sums added = Sums(pass == TAP_BYTES - 1 ? 128 * p.total + int(p.rounding.bias.x) : 0);
        [[unroll]] for (int side = 0; side < 2; side++)
            [[unroll]] for (int r = 0; r < ROWS; r++) sums[side][r] = pass == 0 ? added : sums[side][r] * 256 + added;
        [[dont_unroll]] for (int step = 0; step < STEPS; step++)
            add_products(gl_SubgroupID * ROWS * TILE_WIDTH + 2 * step, (pass * STEPS + step) * WINDOW_HEIGHT);
    }

    // Results reach the invocations that store them by way of the tile. Five chunks apart, they use all banks.
    Sums left = finished(0);
    Sums right = finished(1);
    barrier();
    coopMatStore(left, tile, 5 * 32 * gl_SubgroupID, 5, gl_CooperativeMatrixLayoutRowMajor);
    coopMatStore(right, tile, 5 * (32 * gl_SubgroupID + 16), 5, gl_CooperativeMatrixLayoutRowMajor);
    barrier();
    uvec4 chunks[4];
    [[unroll]] for (int i = 0; i < 4; i++) chunks[i] = tile[5 * gl_LocalInvocationIndex + i];
    [[unroll]] for (int r = 0; r < ROWS; r++) {
        Unpacked result;
        [[unroll]] for (int i = 0; i < RUN; i++) result[i] = bitfieldExtract(chunks[i / 4][i & 3], 8 * r, 8);
        store(grid_position() + ivec2(0, r), result);
    }
}
