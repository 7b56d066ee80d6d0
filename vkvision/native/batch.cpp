#include "batch.hpp"

#include <cstring>

namespace vkvision {
namespace {

constexpr uint32_t STAGES = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;
constexpr uint32_t WRITES = VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT;
constexpr uint32_t READS = VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_TRANSFER_READ_BIT;

// The push constants of shaders/include/grid.glsl.
struct Pushed {
    std::array<uint32_t, 3> first;
    std::array<Geometry, STORAGE_BINDINGS> images;
    uint32_t skews;
};
static_assert(sizeof(Pushed) <= PUSH_CONSTANT_BYTES);

}  // namespace

// Uniforms are always bound at their full size, so the last ones need room after them.
Batch::Batch(const std::shared_ptr<Device>& device, const std::vector<uint32_t>& value_types, uint32_t max_dispatches,
             size_t max_value_bytes, bool nested)
    : values(device, max_value_bytes + UNIFORM_BYTES, value_types, true, false),
      sequence(device, max_dispatches, nested),
      max_dispatches(max_dispatches),
      max_value_bytes(max_value_bytes) {}

bool Batch::has_room(size_t more_value_bytes, uint64_t more_work, uint64_t max_work) const {
    if (more_value_bytes > max_value_bytes) throw std::length_error("more values than a submission holds");
    return dispatches < max_dispatches && value_bytes + more_value_bytes <= max_value_bytes &&
           (total_work == 0 || total_work + more_work <= max_work);
}

void Batch::dispatch(const Launch& launch, const Grid& part) {
    Arguments arguments{{}, launch.count, values.handle, value_bytes, launch.value_offsets, {}, part.groups};
    for (size_t i = 0; i < launch.count; i++) {
        const Binding& binding = launch.bindings[i];
        arguments.storage[i] = {binding.block->buffer->handle, binding.block->offset + binding.start, binding.bytes};
    }
    if (launch.indirect) {
        arguments.indirect = launch.indirect->buffer->handle;
        arguments.indirect_start = launch.indirect->offset;
        sequence.barrier(STAGES, WRITES, VK_PIPELINE_STAGE_DRAW_INDIRECT_BIT, VK_ACCESS_INDIRECT_COMMAND_READ_BIT);
    }
    if (launch.pipeline->own) {
        launch.values.copy(arguments.push_constants.data(), arguments.push_constants.size());
    } else {
        Pushed pushed{part.first, {}, 0};
        for (size_t i = 0; i < launch.count; i++) {
            pushed.images.at(i) = launch.bindings[i].geometry;
            pushed.skews |= launch.bindings[i].skew << 8 * i;
        }
        std::memcpy(arguments.push_constants.data(), &pushed, sizeof pushed);
        launch.values.copy(values.host_range(value_bytes, launch.values.size()), launch.values.size());
        value_bytes += launch.values.size();
    }

    dispatches += static_cast<uint32_t>(launch.count + STORAGE_BINDINGS - 1) / STORAGE_BINDINGS;  // by its descriptors
    total_work += part.total_work();
    sequence.dispatch(launch.pipeline, arguments);
}

void Batch::execute(const std::shared_ptr<Batch>& nested) {
    keep(nested);
    dispatches++;
    total_work += nested->total_work;
    sequence.execute(nested->sequence);
}

void Batch::barrier() { sequence.barrier(STAGES, WRITES, STAGES, READS | WRITES); }

void Batch::barrier_for_host() {
    sequence.barrier(STAGES, WRITES, VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT);
}

void Batch::clear() {
    sequence.clear();
    kept.clear();
    dispatches = 0;
    value_bytes = 0;
    total_work = 0;
}

}  // namespace vkvision
