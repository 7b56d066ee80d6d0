#version 450
// Copies rows to a view with any strides, an element for each invocation. Only the width of DATA_TYPE matters.
// Options: DATA_TYPE_* CHANNELS=1
#extension GL_GOOGLE_include_directive : require
#include "atomic_load.glsl"
#include "inputs.glsl"
#include "strides.glsl"

layout(binding = 1) coherent buffer Target { uint target[]; };

void main() {
    ivec2 at = grid_position();
    if (at.x >= p.row_elements || at.y >= geometry.images[0].height) return;
    uint line = plane_index() * geometry.images[0].height + at.y + uint(at.x) / p.line_elements;
    uint index = line_start(line) + index_in_line(uint(at.x) % p.line_elements);
    uint word = 4 * geometry.images[1].start + index / SRC_PER_WORD, bits = input_element(0, SRC_BITS, at, plane_index());
#if SRC_BITS == 32
    target[word] = bits;
#else
    // Others change the rest of the word meanwhile, but not these bits.
    uint shift = index % SRC_PER_WORD * SRC_BITS;
    atomicXor(target[word], (atomic_load(target[word]) ^ bits << shift) & (1u << SRC_BITS) - 1 << shift);
#endif
}
