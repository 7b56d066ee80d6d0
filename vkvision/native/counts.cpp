#include "counts.hpp"

#include <cstring>

namespace vkvision {
namespace {

// What shaders/runtime/count.comp writes. It starts as a VkDispatchIndirectCommand does.
struct Record {
    std::array<uint32_t, 3> groups;
    uint32_t count;
};
constexpr Form RECORD{'u', 4, {'h', 'w'}, {1, 4}};
constexpr uint64_t WORK = 4096, WORK_PER_PLANE = 16;

}  // namespace

void Counts::write(const View& counted, const Grid& part, const View& record) {
    const auto planes = static_cast<uint32_t>(counted.rows().planes);
    const std::array<uint32_t, 6> params{part.groups[0], part.groups[1], part.groups[2],
                                         part.first[0],  part.step[0],   planes};
    std::array<char, ALIGNMENT> values{};
    std::memcpy(values.data(), params.data(), sizeof params);
    Launch launch{stream.count_kernel(),
                  {{1, 1, 1}, {1, 1}, {}, WORK + WORK_PER_PLANE * planes},
                  {values.data(), values.size()},
                  {{0}, 1},
                  {counted.binding(), record.binding()},
                  1,
                  2};
    stream.dispatch(launch, paced);
}

uint32_t Counts::wait_for(const View& counted) {
    if (!on_host.block) on_host = stream.allocate_on_host(RECORD);
    write(counted, {{1, 1, 1}, {1, 1}}, on_host);
    const Block& block = *on_host.block;
    stream.queue.wait(block.ticket);
    block.buffer->invalidate();
    Record record{};
    std::memcpy(&record, block.buffer->host_range(block.offset, sizeof record), sizeof record);
    stream.log.add("count", record.count);
    return record.count;
}

void Counts::dispatch(Launch& launch, const View& counted) {
    if (!on_device.block) on_device = stream.allocate(RECORD, stream.device->limits.binding_bytes);
    launch.indirect = on_device.block.get();
    const Grid whole = launch.grid;
    for_each_part(whole, stream.device->limits, [&](const Grid& part) {
        write(counted, part, on_device);
        launch.grid = part;
        stream.dispatch(launch, paced);
    });
}

}  // namespace vkvision
