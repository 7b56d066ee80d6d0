#include "copy.hpp"

#include <cstring>
#include <utility>

namespace vkvision {
namespace {

constexpr size_t MAX_ROW_BYTES = (size_t{1} << 31) - (size_t{1} << 20);  // shaders count them in 32 signed bits
constexpr uint32_t GROUP_RUNS = 32, GROUP_ROWS = 4, GROUP_WORK = 256 * GROUP_RUNS * GROUP_ROWS;

// Dispatches a shader whose invocations each write one chunk of the target.
void dispatch(Stream& stream, std::shared_ptr<Pipeline> kernel, const View& source, const View& target,
              const std::vector<int64_t>& params) {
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

    // In elements. A line of the source is its last axis, or its last two if those are pixels and their channels.
    const Form& form = source.form;
    size_t outer = form.axes();
    auto next_axis = [&](bool exists) {
        if (!exists) return std::pair<int64_t, int64_t>(1, 0);
        outer--;
        return std::pair(form.shape[outer], source.strides[outer] / form.itemsize);
    };
    const auto [channels, per_channel] = next_axis(outer > 0 && form.layout[outer - 1] == 'c');
    const auto [columns, per_column] = next_axis(outer > 0 && form.in_row(outer - 1));
    const int64_t first = (source.offset - source.bounds().first / CHUNK * CHUNK) / form.itemsize;
    const int64_t row_elements = target.rows().row_bytes() / form.itemsize;
    std::vector<int64_t> params{
        first, per_column, per_channel, columns * channels, row_elements, static_cast<int64_t>(outer), 0, 0};
    while (outer > 0) {
        const auto [size, stride] = next_axis(true);
        params.insert(params.end(), {size, stride, 0, 0});
    }
    const char* shader = row_elements == columns * channels ? "gather" : "pack";
    dispatch(stream, stream.settings.kernel(shader, form.itemsize, channels), source, target, params);
}

}  // namespace

void copy_view(Stream& stream, const View& source, const View& target) {
    if (source.rows().regular && source.form.layout == target.form.layout)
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
