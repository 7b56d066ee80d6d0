// A kernel with all that it is given, and its division into commands that a device accepts.
#pragma once

#include <algorithm>
#include <string_view>

#include "sequence.hpp"
#include "view.hpp"

namespace vkvision {

// Workgroups over runs, rows and planes. plan/launch.py packs the same bytes.
struct Grid {
    std::array<uint32_t, 3> groups;
    std::array<uint32_t, 2> step;   // the runs and the rows of one workgroup
    std::array<uint32_t, 3> first;  // `first` of shaders/include/grid.glsl
    uint64_t work;                  // a rough count of one workgroup's instructions

    uint64_t total_work() const { return work * groups[0] * groups[1] * groups[2]; }
};

struct Launch {
    std::shared_ptr<Pipeline> pipeline;
    Grid grid{};
    std::string_view values;  // the contents of the uniform bindings; or of a user's shader, its push constants
    UniformOffsets value_offsets;
    std::array<Binding, MAX_STORAGE_BINDINGS> bindings{};  // those that it only reads come first
    size_t reads = 0, count = 0;
    Block* indirect = nullptr;  // if given, it starts with the workgroups to run, which are no more than the grid's
};

// Visits parts of a grid, none of which has more workgroups than the device takes, or too much work.
template <class Visit>
void for_each_part(const Grid& grid, const Limits& limits, Visit visit) {
    std::array<uint32_t, 3> size{};
    uint64_t room = std::max<uint64_t>(limits.max_work / std::max<uint64_t>(grid.work, 1), 1);
    for (size_t axis = 0; axis < 3; axis++) {
        size[axis] = static_cast<uint32_t>(std::min<uint64_t>({grid.groups[axis], limits.max_groups[axis], room}));
        if (size[axis] == 0) return;
        room /= size[axis];
    }
    Grid part = grid;
    for (uint32_t z = 0; z < grid.groups[2]; z += size[2])
        for (uint32_t y = 0; y < grid.groups[1]; y += size[1])
            for (uint32_t x = 0; x < grid.groups[0]; x += size[0]) {
                part.groups = {std::min(size[0], grid.groups[0] - x), std::min(size[1], grid.groups[1] - y),
                               std::min(size[2], grid.groups[2] - z)};
                part.first = {grid.first[0] + x * grid.step[0], grid.first[1] + y * grid.step[1], grid.first[2] + z};
                visit(part);
            }
}

}  // namespace vkvision
