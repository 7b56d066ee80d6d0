// A sequence, with the values that its dispatches read and the objects that must outlive it.
#pragma once

#include "launch.hpp"
#include "sequence.hpp"

namespace vkvision {

class Batch {
public:
    Batch(const std::shared_ptr<Device>& device, const std::vector<uint32_t>& value_types, uint32_t max_dispatches,
          size_t max_value_bytes, bool nested);

    // Whether one more dispatch fits, with the work of all within a budget.
    bool has_room(size_t more_value_bytes, uint64_t more_work, uint64_t max_work) const;

    // Every dispatch command is recorded here. The caller sees to barriers, and keeps the images alive.
    void dispatch(const Launch& launch, const Grid& part);
    void execute(const std::shared_ptr<Batch>& nested);
    // Makes what follows wait for all that came before.
    void barrier();
    // Makes everything written so far visible to the CPU, which a fence alone does not.
    void barrier_for_host();

    void keep(std::shared_ptr<const void> object) { kept.push_back(std::move(object)); }
    // Makes it ready for another recording.
    void clear();

    uint64_t work() const { return total_work; }
    Sequence& commands() { return sequence; }

private:
    std::vector<std::shared_ptr<const void>> kept;
    Buffer values;
    Sequence sequence;  // last, because its destructor waits for the device
    uint32_t max_dispatches, dispatches = 0;
    size_t max_value_bytes, value_bytes = 0;
    uint64_t total_work = 0;
};

}  // namespace vkvision
