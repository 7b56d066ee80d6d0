#include "view.hpp"

#include <algorithm>
#include <utility>

namespace vkvision {
namespace {

constexpr int64_t CACHE_LINE = 128;

}  // namespace

size_t Form::axes() const {
    size_t count = 0;
    while (count < MAX_AXES && layout[count] != 0) count++;
    return count;
}

size_t Form::axis(char letter) const {
    size_t index = 0;
    while (index < MAX_AXES && layout[index] != letter) index++;
    return index;
}

bool Form::in_row(size_t axis) const {
    return layout[axis] == 'w' || layout[axis] == 'x' || (layout[axis] == 'c' && layout[axis + 1] == 0);
}

Form Form::packed() const {
    Form form = *this;
    std::fill_n(form.layout.begin(), axes(), 'x');
    return form;
}

int64_t pitch_of(int64_t row_bytes) { return round_up(row_bytes, row_bytes >= 32 * CACHE_LINE ? CACHE_LINE : CHUNK); }

size_t dense_bytes(const Form& form) {
    const Rows rows = View{nullptr, form}.rows();
    return static_cast<size_t>(std::max(pitch_of(rows.row_bytes()) * rows.height * rows.planes, CHUNK));
}

View View::dense(Lease block, const Form& form) {
    View view{std::move(block), form, 0, {}, true};
    int64_t stride = form.itemsize;
    bool past_row = false;
    for (size_t axis = form.axes(); axis-- > 0;) {
        if (!form.in_row(axis) && !std::exchange(past_row, true)) stride = pitch_of(stride);
        view.strides[axis] = stride;
        stride *= form.shape[axis];
    }
    return view;
}

View View::unpacked(const Form& like) const { return {block, like, offset, strides, false}; }

Rows View::rows() const {
    Rows rows;
    rows.pixel_bytes = form.itemsize;
    const size_t axes = form.axes();
    for (size_t axis = axes; axis-- > 0;) {
        const char letter = form.layout[axis];
        const int64_t size = form.shape[axis], step = strides[axis];
        if (form.in_row(axis)) {
            rows.regular &= size == 1 || step == rows.row_bytes();
            (letter == 'c' ? rows.pixel_bytes : rows.width) *= size;
        } else if (letter == 'h') {
            rows.height = size;
            rows.pitch = step;
        } else if (size != 1) {
            if (rows.planes == 1) rows.stride = step;
            rows.regular &= step == rows.stride * rows.planes;
            rows.planes *= size;
        }
    }
    // An empty array is like a batch of no images.
    if (rows.width == 0) rows.width = 1, rows.planes = 0, rows.stride = CHUNK, rows.regular = true;
    if (rows.height == 1 && (rows.pitch < rows.row_bytes() || rows.pitch % CHUNK != 0))
        rows.pitch = pitch_of(rows.row_bytes());
    if (rows.planes == 1) rows.stride = rows.pitch * rows.height;
    rows.regular &= rows.pitch >= rows.row_bytes() && rows.stride > 0 && (rows.pitch | rows.stride) % CHUNK == 0;
    return rows;
}

std::pair<int64_t, int64_t> View::bounds() const {
    std::pair bounds(offset, offset + form.itemsize);
    for (size_t axis = 0; axis < MAX_AXES && form.shape[axis] > 0; axis++)
        (strides[axis] < 0 ? bounds.first : bounds.second) += strides[axis] * (form.shape[axis] - 1);
    return bounds;
}

Binding View::binding() const {
    const Rows place = rows();
    const auto [low, high] = bounds();
    const size_t start = static_cast<size_t>(low) / ALIGNMENT * ALIGNMENT;
    auto chunks = [](int64_t bytes) { return static_cast<uint32_t>(bytes / CHUNK); };
    return {block.get(),
            start,
            static_cast<size_t>(round_up(high, CHUNK)) - start,
            {chunks(low - static_cast<int64_t>(start)), chunks(place.pitch), chunks(place.stride),
             static_cast<int32_t>(place.width), static_cast<int32_t>(place.height), 0, 0},
            static_cast<uint32_t>(low % CHUNK)};
}

Binding View::upright_binding() const {
    Binding bound = binding();
    const auto [start, pitch, stride, width, height, seam_x, seam_y] = bound.geometry;
    if (const size_t axis = form.axis('d'); axis < MAX_AXES) {
        const auto depth = static_cast<int32_t>(form.shape[axis]);
        bound.geometry = {start, stride, pitch, width, depth, height, static_cast<int32_t>(stride * depth)};
    } else {
        bound.geometry = {start, pitch, 0, width, height, 1, static_cast<int32_t>(stride)};
    }
    return bound;
}

bool View::readable(size_t binding_bytes, bool unaligned) const {
    return (unaligned || offset % CHUNK == 0) && rows().regular &&
           (block->size <= binding_bytes || binding().bytes <= binding_bytes);
}

bool View::packed() const { return View{nullptr, form.packed(), offset, strides}.rows().regular; }

bool View::compact() const {
    const Rows place = rows();
    return place.evenly_spaced() && place.pitch - place.row_bytes() < CACHE_LINE;
}

View View::narrowed(size_t axis, int64_t start, int64_t count) const {
    if (axis >= form.axes() || start < 0 || count < 1 || start + count > form.shape[axis])
        throw std::out_of_range("not a part of the view");
    View part = *this;
    part.offset += start * strides[axis];
    part.form.shape[axis] = count;
    if (form.layout[axis] == 'w') {
        const bool ends_on_chunk = (part.offset + count * strides[axis]) % CHUNK == 0;
        part.owns_padding = ends_on_chunk || (owns_padding && start + count == form.shape[axis]);
    }
    return part;
}

View View::as_planes() const {
    const Rows place = rows();
    if (!place.regular) throw std::invalid_argument("the view has no rows");
    View view = *this;
    view.form.layout = {'n', 'h', 'w', 'c'};
    view.form.shape = {place.planes, place.height, place.width, place.pixel_bytes / form.itemsize};
    view.strides = {place.stride, place.pitch, place.pixel_bytes, form.itemsize};
    return view;
}

}  // namespace vkvision
