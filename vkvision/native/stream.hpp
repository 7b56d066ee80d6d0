// A device's memory and its queue, with the commands on views that everything else is made of.
#pragma once

#include <functional>

#include "queue.hpp"
#include "timer.hpp"

namespace vkvision {

struct StreamSettings {
    std::string name;  // of the device
    MemoryKind images, upload, download;
    std::vector<uint32_t> value_types;
    size_t idle_limit = 0;
    // Builds the shader "copy" or "count"; or "gather", "pack" or "scatter" for elements of a size and so many
    // interleaved channels.
    std::function<std::shared_ptr<Pipeline>(const char*, int64_t, int64_t)> kernel;
    // Gives up the memory that is only kept for speed.
    std::function<void()> on_out_of_memory;
};

// Commands that are recorded once, and that later submissions execute.
struct Nest {
    std::shared_ptr<Batch> batch;
    std::vector<uint64_t> serials;  // of the blocks that they were recorded for
};

// Use it with the GIL and under its lock. A thread may take the lock again, as a signal handler does.
class Stream : public std::enable_shared_from_this<Stream> {
public:
    static std::shared_ptr<Stream> make(const std::shared_ptr<Device>& device, const StreamSettings& settings);
    Stream(const std::shared_ptr<Device>& device, const StreamSettings& settings);

    // Throws DeviceError if the device was lost, or was inherited through fork.
    void refuse_if_unusable() const;
    void lock();
    void unlock();
    // Ends a call: its work is submitted, or is held for further calls to join it until the flush timer is due.
    void start_work();

    // Both give a dense view with whatever its memory last held, or throw OutOfMemory.
    View allocate(const Form& form, size_t most_bytes);
    View allocate_on_host(const Form& form);
    Lease lease_scratch(size_t bytes);
    Lease lease_staging(Pool& pool, size_t bytes) { return with_relief(pool, bytes, false); }

    void dispatch(Launch& launch, bool paced);
    // Records the launches in `nest`, unless they are there already for the same memory, and executes that.
    void dispatch_nested(Nest& nest, const std::vector<Block*>& blocks,
                         const std::function<std::vector<Launch>()>& launches, bool paced);
    void copy_bytes(Block& from, size_t from_start, Block& to, size_t to_start, size_t bytes);
    // Puts up to 64 KiB of whole words in the commands themselves.
    void update_bytes(Block& to, size_t start, std::string bytes);
    void fill_words(Block& to, size_t start, size_t bytes, uint32_t word);
    // Reads the device's clock when all earlier work has finished.
    void timestamp(const std::shared_ptr<Timestamps>& stamps, uint32_t index);

    std::shared_ptr<Pipeline> copy_kernel();
    std::shared_ptr<Pipeline> count_kernel();
    // Drops all memory but that of Tensors. Queued work keeps what it uses. It takes the lock itself.
    void release();
    // Before the process ends, or after the device was lost.
    void stop_timer() { flush_timer.stop(); }

    // Guard mode, for the tests: new memory is poisoned and is followed by a guard, and none is used twice.
    bool guarded = false;
    std::vector<View> guards;

    const std::shared_ptr<Device> device;
    const StreamSettings settings;
    const std::shared_ptr<Pool> images, uploads, downloads;
    std::deque<Lease> uploading;  // staging that queued copies read
    size_t band_bytes = size_t{4} << 20;
    Log log;
    Queue queue;

private:
    void take_mutex();
    bool flush();
    Lease lease(Pool& pool, size_t bytes, bool scratch);
    Lease with_relief(Pool& pool, size_t bytes, bool scratch);
    Batch& batch_to_write(Block& block);
    void use(Batch& batch, Block& block);
    void order(Batch& batch, Hazards& among, const Accesses& accesses);
    void barrier(Batch& batch, Hazards& among);
    void record(Batch& batch, Launch& launch, const Grid& part);

    std::recursive_timed_mutex mutex;
    int depth = 0;
    Hazards hazards;
    Usage flags_usage;
    uint64_t lent_ticket = 0;  // the last submission that used memory which another library has
    std::shared_ptr<Pipeline> copy_pipeline, count_pipeline;
    Timer flush_timer;  // last, so that its thread ends first
};

// Does one call's work under the lock.
template <class Work>
auto in_call(Stream& stream, Work&& work) {
    const std::scoped_lock locked(stream);
    if constexpr (std::is_void_v<decltype(work())>) {
        std::forward<Work>(work)();
        stream.start_work();
    } else {
        auto result = std::forward<Work>(work)();
        stream.start_work();
        return result;
    }
}

}  // namespace vkvision
