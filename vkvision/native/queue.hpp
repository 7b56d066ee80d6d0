// Submitting batches and waiting for them. Submissions are numbered from 1, and a number is a ticket to wait on.
//
// Memory can run out in any call to Vulkan, so a batch stays here until it has run. A wait runs Python's signal
// handlers, which may record and submit too: no reference to a batch is held across one.
#pragma once

#include <chrono>
#include <deque>

#include "batch.hpp"
#include "log.hpp"

namespace vkvision {

// A submission costs the host several calls' time, and the device a pause (12 µs on an H100). So the longer that
// calls keep coming, the longer they gather in one.
class Gathering {
public:
    using Time = std::chrono::microseconds;

    bool over(Time now) const { return now >= until; }
    void note_submission(Time now);
    void note_idle() { until = {}; }

private:
    static constexpr Time SHORTEST{60}, LONGEST{480};
    Time until{}, length{};
};

class Queue {
public:
    Queue(std::shared_ptr<Device> device, std::vector<uint32_t> value_types, Log& log);

    // The batch that is being recorded.
    Batch& open();
    // The same, or the next if a dispatch would not fit. Work that is `paced` does not run far ahead of the device,
    // so that little is left of it if it is given up.
    Batch& with_room(size_t value_bytes, uint64_t work, bool paced);
    // The ticket of the open batch.
    uint64_t next_ticket() const { return closed + 1; }
    std::shared_ptr<Batch> new_nested(uint32_t dispatches, size_t value_bytes) const;

    // Submits what is recorded. Behind much other work it is held back, and a later call gives it to the device.
    void submit();
    // Submits, unless that was done a moment ago or the device is busy.
    void submit_or_gather();
    // Submits if nobody has since this was last called. It needs no GIL.
    void submit_if_stale();
    // Whether there is work that the device has not been given.
    bool holds_work() const { return recording || running < pending.size(); }

    // Whether a submission and all before it have finished. The CPU can then read what they wrote.
    bool done(uint64_t ticket);
    void wait(uint64_t ticket);
    // Waits for what the device has been given, and gives it no more.
    void wait_for_running();
    // Drops the batches that are not in use, which on a lost device are all.
    void release();

private:
    uint64_t finished() const { return closed - pending.size(); }
    void feed();
    void wait_for_oldest();
    void retire();

    std::shared_ptr<Device> device;
    std::vector<uint32_t> value_types;
    Log& log;
    std::unique_ptr<Batch> recording;
    std::deque<std::unique_ptr<Batch>> pending;  // closed, and not known to have finished
    size_t running = 0;                          // how many of those the device has been given
    uint64_t running_work = 0, max_work = 1;
    std::vector<std::unique_ptr<Batch>> spare;
    uint64_t closed = 0, closed_when_asked = 0;
    Gathering gathering;
};

}  // namespace vkvision
