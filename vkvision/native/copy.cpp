#include "copy.hpp"

#include <cstring>
#include <utility>

namespace vkvision {
namespace {

constexpr size_t MAX_ROW_BYTES = (size_t{1} << 31) - (size_t{1} << 20);  // shaders count them in 32 signed bits
constexpr uint32_t GROUP_RUNS = 32, GROUP_ROWS = 4, GROUP_WORK = 256 * GROUP_RUNS * GROUP_ROWS;

// Dispatches a shader whose invocations each take so many bytes of the rows of one of the two.
void dispatch(Stream& stream, std::shared_ptr<Pipeline> kernel, const View& source, const View& target,
              const std::vector<int64_t>& params, const View& covered, int64_t run_bytes) {
    std::array<char, ALIGNMENT> values{};
    char* next = values.data();
    for (const int64_t param : params) {
        const auto word = static_cast<uint32_t>(param);
        std::memcpy(next, &word, sizeof word);
        next += sizeof word;
    }
    const Rows rows = covered.rows();
    auto groups = [](int64_t count, int64_t step) { return static_cast<uint32_t>(round_up(count, step) / step); };
    const Grid grid{{groups(covered.offset % CHUNK + rows.row_bytes(), run_bytes * GROUP_RUNS),
                     groups(rows.height, GROUP_ROWS), groups(rows.planes, 1)},
                    {GROUP_RUNS, GROUP_ROWS},
                    {},
                    GROUP_WORK};
    const std::string_view bytes(values.data(), values.size());
    Launch launch{std::move(kernel), grid, bytes, {{0}, 1}, {source.binding(), target.binding()}, 1, 2};
    stream.dispatch(launch, false);
}

void copy_rows(Stream& stream, View source, View target) {
    const size_t most = std::min(stream.device->limits.binding_bytes, MAX_ROW_BYTES);
    std::vector<std::pair<View, View>> parts;
    parts.emplace_back(std::move(source), std::move(target));
    while (!parts.empty()) {
        const auto [from, to] = std::move(parts.back());
        parts.pop_back();
        if (std::max(from.binding().bytes, to.binding().bytes) <= most) {
            dispatch(stream, stream.copy_kernel(), from, to, {from.offset % CHUNK, to.offset % CHUNK, to.strides[2]},
                     to, CHUNK);
            continue;
        }
        size_t axis = 0;
        while (axis < 2 && to.form.shape[axis] == 1) axis++;
        const int64_t size = to.form.shape[axis], half = size / 2;
        parts.emplace_back(from.narrowed(axis, half, size - half), to.narrowed(axis, half, size - half));
        parts.emplace_back(from.narrowed(axis, 0, half), to.narrowed(axis, 0, half));
    }
}

// Copies from a view with any strides to rows, or with `scatter` the other way.
void copy_strided(Stream& stream, const View& strided, const View& dense, bool scatter) {
    const size_t most = stream.device->limits.binding_bytes;
    if (strided.binding().bytes > most || !(scatter ? dense.readable(most) : dense.writable(most)))
        throw OutOfMemory("an image with these strides may span " + std::to_string(most) + " bytes");

    // In elements. A line is the view's last axis, or its last two if those are pixels and their channels.
    const Form& form = strided.form;
    size_t outer = form.axes();
    auto next_axis = [&](bool exists) {
        if (!exists) return std::pair<int64_t, int64_t>(1, 0);
        outer--;
        return std::pair(form.shape[outer], strided.strides[outer] / form.itemsize);
    };
    const auto [channels, per_channel] = next_axis(outer > 0 && form.layout[outer - 1] == 'c');
    const auto [columns, per_column] = next_axis(outer > 0 && form.in_row(outer - 1));
    const int64_t first = (strided.offset - strided.bounds().first / CHUNK * CHUNK) / form.itemsize;
    const int64_t row_elements = dense.rows().row_bytes() / form.itemsize;
    std::vector<int64_t> params{
        first, per_column, per_channel, columns * channels, row_elements, static_cast<int64_t>(outer), 0, 0};
    while (outer > 0) {
        const auto [size, stride] = next_axis(true);
        params.insert(params.end(), {size, stride, 0, 0});
    }
    if (scatter)
        return dispatch(stream, stream.settings.kernel("scatter", form.itemsize, channels), dense, strided, params,
                        dense, form.itemsize);
    const char* shader = row_elements == columns * channels ? "gather" : "pack";
    dispatch(stream, stream.settings.kernel(shader, form.itemsize, channels), strided, dense, params, dense, CHUNK);
}

}  // namespace

void copy_view(Stream& stream, const View& source, const View& target) {
    const size_t most = stream.device->limits.binding_bytes;
    const bool to_rows = target.rows().regular;
    if (target.rows().planes == 0) return;
    if (to_rows && source.rows().regular && source.form.layout == target.form.layout)
        copy_rows(stream, source.as_planes(), target.as_planes());
    else if (to_rows ? target.offset % CHUNK == 0 && target.owns_padding : source.readable(most))
        copy_strided(stream, to_rows ? source : target, to_rows ? target : source, !to_rows);
    else
        copy_view(stream, duplicate(stream, source, most), target);
}

View duplicate(Stream& stream, const View& source, size_t most_bytes) {
    View copy = stream.allocate(source.form, most_bytes);
    copy_view(stream, source, copy);
    return copy;
}

}  // namespace vkvision
