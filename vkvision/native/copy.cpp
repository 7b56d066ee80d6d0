#include "copy.hpp"

#include <cstring>
#include <utility>

namespace vkvision {
namespace {

constexpr size_t MAX_ROW_BYTES = (size_t{1} << 31) - (size_t{1} << 20);  // shaders count them in 32 signed bits
constexpr uint32_t GROUP_RUNS = 32, GROUP_ROWS = 4, GROUP_WORK = 256 * GROUP_RUNS * GROUP_ROWS;

// Dispatches a shader whose invocations each write one chunk of the target.
void dispatch(Stream& stream, std::shared_ptr<Pipeline> kernel, const View& source, const View& target,
              std::initializer_list<int64_t> params) {
    std::array<char, ALIGNMENT> values{};
    char* next = values.data();
    for (const int64_t param : params) {
        const auto word = static_cast<uint32_t>(param);
        std::memcpy(next, &word, sizeof word);
        next += sizeof word;
    }
    const Rows rows = target.rows();
    auto groups = [](int64_t count, int64_t step) { return static_cast<uint32_t>(round_up(count, step) / step); };
    const Grid grid{{groups(target.offset % CHUNK + rows.row_bytes(), CHUNK * GROUP_RUNS),
                     groups(rows.height, GROUP_ROWS), groups(rows.planes, 1)},
                    {GROUP_RUNS, GROUP_ROWS},
                    {},
                    GROUP_WORK};
    const std::string_view bytes(values.data(), values.size());
    stream.dispatch({std::move(kernel), grid, bytes, {{0}, 1}, {source.binding(), target.binding()}, 1, 2}, false);
}

void copy_rows(Stream& stream, View source, View target) {
    const size_t most = std::min(stream.device->limits.binding_bytes, MAX_ROW_BYTES);
    std::vector<std::pair<View, View>> parts;
    parts.emplace_back(std::move(source), std::move(target));
    while (!parts.empty()) {
        const auto [from, to] = std::move(parts.back());
        parts.pop_back();
        if (std::max(from.binding().bytes, to.binding().bytes) <= most) {
            dispatch(stream, stream.copy_kernel(), from, to, {from.offset % CHUNK, to.offset % CHUNK, to.strides[2]});
            continue;
        }
        size_t axis = 0;
        while (axis < 2 && to.form.shape[axis] == 1) axis++;
        const int64_t size = to.form.shape[axis], half = size / 2;
        parts.emplace_back(from.narrowed(axis, half, size - half), to.narrowed(axis, half, size - half));
        parts.emplace_back(from.narrowed(axis, 0, half), to.narrowed(axis, 0, half));
    }
}

void gather(Stream& stream, const View& source, const View& target) {
    const size_t most = stream.device->limits.binding_bytes;
    if (source.binding().bytes > most || !target.writable(most))
        throw OutOfMemory("an image with these strides may span " + std::to_string(most) + " bytes");

    // In elements. Of the axes of planes there are at most two, and the inner one comes last.
    const Form& form = source.form;
    int64_t outer = 0, inner = 0, inner_size = 1, row = 0, column = 0, channel = 0;
    for (size_t axis = 0; axis < form.axes(); axis++) {
        const int64_t stride = source.strides[axis] / form.itemsize;
        if (form.layout[axis] == 'h') {
            row = stride;
        } else if (form.layout[axis] == 'w') {
            column = stride;
        } else if (form.layout[axis] == 'c' && axis + 1 == form.axes()) {
            channel = stride;
        } else {
            outer = std::exchange(inner, stride);
            inner_size = form.shape[axis];
        }
    }
    const int64_t first = (source.offset - source.bounds().first / CHUNK * CHUNK) / form.itemsize;
    dispatch(stream, stream.settings.kernel("gather", form.itemsize, source.rows().pixel_bytes / form.itemsize), source,
             target, {outer, inner, inner_size, row, column, channel, first});
}

}  // namespace

void copy_view(Stream& stream, const View& source, const View& target) {
    if (source.rows().regular)
        copy_rows(stream, source.as_planes(), target.as_planes());
    else
        gather(stream, source, target);
}

View duplicate(Stream& stream, const View& source, size_t most_bytes) {
    View copy = stream.allocate(source.form, most_bytes);
    copy_view(stream, source, copy);
    return copy;
}

}  // namespace vkvision
