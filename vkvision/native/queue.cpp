#include "queue.hpp"

#include "gil.hpp"

namespace vkvision {
namespace {

constexpr uint32_t DISPATCHES_PER_BATCH = 64;
constexpr size_t VALUE_BYTES_PER_BATCH = size_t{UNIFORM_BINDINGS} * UNIFORM_BYTES, MAX_PENDING_BATCHES = 64;
constexpr uint64_t FULL_BATCHES_ON_DEVICE = 3;  // work that the device has been given cannot be taken back
constexpr double WAIT_SLICE_SECONDS = 0.05;     // signals are looked for between slices

Gathering::Time now() {
    return std::chrono::duration_cast<Gathering::Time>(std::chrono::steady_clock::now().time_since_epoch());
}

}  // namespace

void Gathering::note_submission(Time now) {
    length = now - until < SHORTEST ? std::clamp(2 * length, SHORTEST, LONGEST) : SHORTEST;
    until = now + length;
}

Queue::Queue(std::shared_ptr<Device> device, std::vector<uint32_t> value_types, Log& log)
    : device(std::move(device)), value_types(std::move(value_types)), log(log) {}

Batch& Queue::open() {
    if (!recording && spare.empty() && !done(finished() + 1) && pending.size() >= MAX_PENDING_BATCHES)
        wait(finished() + 1);
    if (recording) return *recording;
    if (spare.empty())
        spare.push_back(
            std::make_unique<Batch>(device, value_types, DISPATCHES_PER_BATCH, VALUE_BYTES_PER_BATCH, false));
    recording = std::move(spare.back());
    spare.pop_back();
    max_work = device->limits.max_work;
    return *recording;
}

Batch& Queue::with_room(size_t value_bytes, uint64_t work, bool paced) {
    while (!open().has_room(value_bytes, work, device->limits.max_work)) {
        submit();
        if (paced) wait(closed - 1);
    }
    return *recording;
}

std::shared_ptr<Batch> Queue::new_nested(uint32_t dispatches, size_t value_bytes) const {
    return std::make_shared<Batch>(device, value_types, dispatches, value_bytes, true);
}

void Queue::submit() {
    if (recording) {
        recording->barrier_for_host();
        log.add("submit", recording->work());
        pending.push_back(std::move(recording));
        closed++;
    }
    feed();
}

void Queue::submit_or_gather() {
    if (!holds_work() || !gathering.over(now())) return;
    // A device is busy if it has a submission to go on to after the one that it is running.
    if (pending.size() > 1 && !done(closed - 1)) return;
    gathering.note_submission(now());
    submit();
}

void Queue::submit_if_stale() {
    if (closed == closed_when_asked) submit();
    feed();
    closed_when_asked = closed;
}

bool Queue::done(uint64_t ticket) {
    while (ticket > finished()) {
        if (running == 0 || !pending.front()->commands().wait(0)) return false;
        retire();
    }
    return true;
}

void Queue::wait(uint64_t ticket) {
    if (ticket >= closed) gathering.note_idle();
    if (ticket > closed) submit();
    for (ticket = std::min(ticket, closed); !done(ticket);) {
        feed();
        wait_for_oldest();
    }
}

void Queue::wait_for_running() {
    while (running > 0) wait_for_oldest();
}

void Queue::release() {
    spare.clear();
    if (!device->lost) return;
    recording.reset();
    pending.clear();
    running = 0;
}

void Queue::feed() {
    while (running < pending.size()) {
        if (running_work >= FULL_BATCHES_ON_DEVICE * max_work) {
            if (!done(finished() + 1)) return;
            continue;
        }
        pending[running]->commands().submit();
        running_work += pending[running++]->work();
    }
}

void Queue::wait_for_oldest() {
    log.add("wait");
    Sequence& oldest = pending.front()->commands();
    if (without_gil([&] { return oldest.wait(WAIT_SLICE_SECONDS); })) retire();
    check_signals();
    if (device->lost) throw DeviceError("the device was lost");  // in a handler, which may have dropped the batches
}

void Queue::retire() {
    running--;
    running_work -= pending.front()->work();
    pending.front()->clear();
    spare.push_back(std::move(pending.front()));
    pending.pop_front();
}

}  // namespace vkvision
