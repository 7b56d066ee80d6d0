// An image in device memory, or a part of one.
#pragma once

#include "pool.hpp"

namespace vkvision {

constexpr size_t MAX_AXES = 8;
constexpr int64_t CHUNK = 16;  // rows start on multiples of this, and shaders may overwrite a row's last chunk

// What is known of an image apart from its pixels and its place. plan/spec.py packs the same bytes.
struct Form {
    char kind;  // numpy's
    uint8_t itemsize;
    std::array<char, MAX_AXES + 6> layout;  // a letter for each axis, and then zeros
    std::array<int64_t, MAX_AXES> shape;    // zeros after the last axis
    std::array<int32_t, 6> valid;           // x, y, w, h; and z, d, which are 0 unless it has the axis 'd'

    size_t axes() const;
    size_t axis(char letter) const;  // MAX_AXES if there is none
    // Whether an axis runs within a row. All do in an array that is no image, where each is an 'x'.
    bool in_row(size_t axis) const;
    // The same elements as one row.
    Form packed() const;
};

// A view as shaders see it: planes of rows of pixels. Sizes are in pixels, and distances in bytes.
struct Rows {
    int64_t planes = 1, height = 1, width = 1, pixel_bytes = 0;
    int64_t pitch = 0, stride = 0;  // from row to row, and from plane to plane
    bool regular = true;            // otherwise those two do not describe it, and it can only be gathered

    int64_t row_bytes() const { return width * pixel_bytes; }
    bool evenly_spaced() const { return regular && (planes == 1 || stride == pitch * height); }
};

// A Plane of shaders/include/grid.glsl.
struct Geometry {
    uint32_t start, pitch, stride;
    int32_t width, height, seam_x, seam_y;
};

// An image as a dispatch needs it.
struct Binding {
    Block* block;
    size_t start, bytes;  // within the block
    Geometry geometry;
    uint32_t skew = 0;  // the bytes before the first pixel in its chunk
};

// The room for a row. Long ones start on cache lines, so that odd widths are no slower.
int64_t pitch_of(int64_t row_bytes);
size_t dense_bytes(const Form& form);

struct View {
    Lease block;
    Form form{};
    int64_t offset = 0;                       // of the first element within the block
    std::array<int64_t, MAX_AXES> strides{};  // in bytes, of either sign
    bool owns_padding = false;                // nobody's pixels follow a row within its last chunk

    static View dense(Lease block, const Form& form);

    // With the layout and the shape of a form, over the memory of a packed view of as many elements.
    View unpacked(const Form& like) const;

    Rows rows() const;
    // The first byte that it covers, and the one after the last.
    std::pair<int64_t, int64_t> bounds() const;
    // Its range may be more than a device can bind.
    Binding binding() const;
    // The same for a shader that is built UPRIGHT: see shaders/include/grid.glsl.
    Binding upright_binding() const;

    // Whether an operator's shader can use it in place, on a device that binds so many bytes.
    bool readable(size_t binding_bytes, bool unaligned = false) const;
    bool writable(size_t binding_bytes) const { return owns_padding && readable(binding_bytes); }
    // Whether its elements follow one another, in order and without a gap.
    bool packed() const;
    // Whether its rows, and little else, fill one range of the block.
    bool compact() const;

    // It has the valid region of the whole.
    View narrowed(size_t axis, int64_t start, int64_t count) const;
    // A regular view with the axes (planes, rows, pixels, channels).
    View as_planes() const;
};

}  // namespace vkvision
