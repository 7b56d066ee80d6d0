// Which of the input's elements take part in a statistic. With MASKED, the second input has a byte for each of them.
// Options: MASKED, and IGNORE_NAN or FINITE.
#ifndef SELECTION_GLSL
#define SELECTION_GLSL
#include "inputs.glsl"

#if defined(MASKED) || defined(IGNORE_NAN) || defined(FINITE)
#define SELECTS
#endif

// The mask's bytes for a run and for one element, at (run, row) and (column, row).
#ifdef MASKED
Unpacked mask_run(ivec2 at) { return input_run(1, U8, RUN, CHANNELS, 1, at); }
uint mask_element(ivec2 at) { return input_element(1, U8, at, plane_index()); }
#else
Unpacked mask_run(ivec2 at) {
    Unpacked all_set;
    [[unroll]] for (uint i = 0; i < RUN; i++) all_set[i] = 1;
    return all_set;
}
uint mask_element(ivec2 at) { return 1; }
#endif

bool is_selected(uint bits, uint mask) {
#if defined(FINITE)
    if (is_nan(abs(rank_of(bits, SRC_TYPE)) | 1, SRC_TYPE)) return false;
#elif defined(IGNORE_NAN)
    if (is_nan(rank_of(bits, SRC_TYPE), SRC_TYPE)) return false;
#endif
    return mask != 0;
}

#endif
