#include "stream.hpp"

#include <utility>

#include "gil.hpp"

namespace vkvision {
namespace {

constexpr std::chrono::microseconds FLUSH_DELAY(500);
constexpr std::chrono::milliseconds LOCK_SLICE(50);
constexpr size_t IDLE_STAGING_BYTES = size_t{32} << 20;
constexpr size_t GUARD_BYTES = 4096;
constexpr uint32_t POISON = 0xFEFEFEFE;  // huge as an integer and as a float32; NaN as a float16

}  // namespace

std::shared_ptr<Stream> Stream::make(const std::shared_ptr<Device>& device, const StreamSettings& settings) {
    // A forked child has neither the timer's thread nor, perhaps, the lock's owner, so it leaves its streams alone.
    return shared_until_fork(std::make_unique<Stream>(device, settings));
}

Stream::Stream(const std::shared_ptr<Device>& device, const StreamSettings& settings)
    : device(device),
      settings(settings),
      images(std::make_shared<Pool>(device, settings.images, settings.idle_limit)),
      uploads(std::make_shared<Pool>(device, settings.upload, IDLE_STAGING_BYTES)),
      downloads(std::make_shared<Pool>(device, settings.download, IDLE_STAGING_BYTES)),
      queue(device, settings.value_types, log),
      flush_timer(FLUSH_DELAY, [this] { return flush(); }) {}

void Stream::refuse_if_unusable() const {
    refuse_after_fork();
    if (device->lost) throw DeviceError(settings.name + " was lost, and its Tensors with it; upload the images again");
}

void Stream::take_mutex() {
    if (mutex.try_lock()) return;
    while (!without_gil([this] { return mutex.try_lock_until(std::chrono::system_clock::now() + LOCK_SLICE); }))
        check_signals();
}

void Stream::lock() {
    refuse_if_unusable();
    take_mutex();
    depth++;
    if (!device->lost) return;
    unlock();  // it was lost by the call that we waited for
    refuse_if_unusable();
}

void Stream::unlock() {
    depth--;
    if (!forked()) mutex.unlock();
}

void Stream::start_work() {
    if (depth > 1) return;
    queue.submit_or_gather();
    if (queue.holds_work()) flush_timer.set();
    // Whoever has that memory may use it as soon as the call returns.
    if (lent_ticket != 0) queue.wait(std::exchange(lent_ticket, 0));
}

bool Stream::flush() {
    const std::unique_lock locked(mutex, std::try_to_lock);
    if (!locked) return true;
    try {
        if (!device->lost) queue.submit_if_stale();
        return !device->lost && queue.holds_work();
    } catch (const std::exception&) {
        return false;  // whoever waits for the work meets the error again
    }
}

View Stream::allocate(const Form& form, size_t most_bytes) {
    const size_t bytes = dense_bytes(form);
    if (bytes > most_bytes)
        throw OutOfMemory("an image needs " + std::to_string(bytes) + " bytes, but the device allows one image " +
                          std::to_string(most_bytes));
    return View::dense(lease(*images, bytes, false), form);
}

View Stream::allocate_on_host(const Form& form) {
    return View::dense(lease(settings.images.readable ? *images : *downloads, dense_bytes(form), false), form);
}

Lease Stream::lease_scratch(size_t bytes) {
    if (bytes > device->limits.binding_bytes) throw OutOfMemory("an intermediate image is too large to be bound");
    return lease(*images, bytes, true);
}

Lease Stream::lease(Pool& pool, size_t bytes, bool scratch) {
    log.add("lease", bytes);
    if (!guarded) return with_relief(pool, bytes, scratch);

    Lease block = with_relief(pool, bytes + GUARD_BYTES, false);
    Batch& batch = queue.open();
    use(batch, *block);
    barrier(batch, hazards);
    batch.commands().fill(block->buffer->handle, block->offset, block->size, POISON);
    barrier(batch, hazards);
    guards.push_back({block, {'u', 1, {'h', 'w'}, {1, GUARD_BYTES}}, static_cast<int64_t>(bytes), {GUARD_BYTES, 1}});
    return block;
}

Lease Stream::with_relief(Pool& pool, size_t bytes, bool scratch) {
    for (int attempt = 0;; attempt++) {
        try {
            return scratch ? pool.lease_scratch(bytes) : pool.lease(bytes);
        } catch (const OutOfMemory&) {
            if (attempt == 2) throw;
        }
        if (attempt == 1) settings.on_out_of_memory();
        queue.wait(queue.next_ticket());  // dropped buffers live until their work has run
    }
}

void Stream::use(Batch& batch, Block& block) {
    if (block.ticket != queue.next_ticket()) batch.keep(block.buffer);
    block.ticket = queue.next_ticket();
    if (block.loans > 0) lent_ticket = block.ticket;
}

void Stream::barrier(Batch& batch, Hazards& among) {
    log.add("barrier");
    batch.barrier();
    among.note_barrier();
}

void Stream::order(Batch& batch, Hazards& among, const Accesses& accesses) {
    if (among.need_barrier(accesses)) barrier(batch, among);
    among.note(accesses);
}

void Stream::record(Batch& batch, Launch& launch, const Grid& part) {
    // lavapipe drops writes past a binding's range, where a GPU would not.
    for (size_t i = launch.reads; guarded && !launch.pipeline->own && i < launch.count; i++)
        launch.bindings[i].bytes = launch.bindings[i].block->size - launch.bindings[i].start;
    log.add("dispatch", part.total_work(), launch.pipeline->label);
    batch.dispatch(launch, part);
}

void Stream::dispatch(Launch& launch, bool paced) {
    Accesses accesses;
    for (size_t i = 0; i < launch.count; i++) accesses.add(launch.bindings[i].block->usage, i >= launch.reads);
    if (launch.pipeline->flags) accesses.add(flags_usage, true);
    if (launch.indirect) accesses.add(launch.indirect->usage, false);

    auto dispatch_part = [&](const Grid& part) {
        Batch& batch = queue.with_room(launch.values.size(), part.total_work(), paced);
        for (size_t i = 0; i < launch.count; i++) use(batch, *launch.bindings[i].block);
        if (launch.indirect) use(batch, *launch.indirect);
        order(batch, hazards, accesses);
        record(batch, launch, part);
    };
    if (launch.pipeline->own)  // which cannot be told where a part starts
        dispatch_part(launch.grid);
    else
        for_each_part(launch.grid, device->limits, dispatch_part);
}

void Stream::dispatch_nested(Nest& nest, const std::vector<Block*>& blocks,
                             const std::function<std::vector<Launch>()>& launches, bool paced) {
    auto same = [](uint64_t serial, const Block* block) { return serial == block->serial; };
    if (guarded || !nest.batch ||
        !std::equal(nest.serials.begin(), nest.serials.end(), blocks.begin(), blocks.end(), same)) {
        std::vector<Launch> all = launches();
        size_t value_bytes = 0;
        for (const Launch& launch : all) value_bytes += launch.values.size();
        Nest made{queue.new_nested(static_cast<uint32_t>(all.size()), value_bytes), {}};
        for (const Block* block : blocks) made.serials.push_back(block->serial);

        Hazards inside;
        std::unordered_map<const Block*, Usage> usages;
        for (Launch& launch : all) {
            Accesses accesses;
            for (size_t i = 0; i < launch.count; i++) accesses.add(usages[launch.bindings[i].block], i >= launch.reads);
            order(*made.batch, inside, accesses);
            record(*made.batch, launch, launch.grid);
        }
        nest = std::move(made);
    }

    const std::shared_ptr<Batch> nested = nest.batch;
    Batch& batch = queue.with_room(0, nested->work(), paced);
    for (Block* block : blocks) use(batch, *block);
    // For NVIDIA's driver and for the validation layer, a barrier inside can miss the work outside.
    barrier(batch, hazards);
    log.add("nest", nested->work());
    batch.execute(nested);
    barrier(batch, hazards);
}

void Stream::copy_bytes(Block& from, size_t from_start, Block& to, size_t to_start, size_t bytes) {
    Batch& batch = queue.open();
    Accesses accesses;
    accesses.add(from.usage, false);
    accesses.add(to.usage, true);
    use(batch, from);
    use(batch, to);
    order(batch, hazards, accesses);
    log.add("copy", bytes);
    batch.commands().copy(from.buffer->handle, from.offset + from_start, to.buffer->handle, to.offset + to_start,
                          bytes);
}

Batch& Stream::batch_to_write(Block& block) {
    Batch& batch = queue.open();
    Accesses accesses;
    accesses.add(block.usage, true);
    use(batch, block);
    order(batch, hazards, accesses);
    return batch;
}

void Stream::fill_words(Block& to, size_t start, size_t bytes, uint32_t word) {
    Batch& batch = batch_to_write(to);
    log.add("fill", bytes);
    batch.commands().fill(to.buffer->handle, to.offset + start, bytes, word);
}

void Stream::update_bytes(Block& to, size_t start, std::string bytes) {
    Batch& batch = batch_to_write(to);
    log.add("update", bytes.size());
    batch.commands().update(to.buffer->handle, to.offset + start, std::move(bytes));
}

void Stream::timestamp(const std::shared_ptr<Timestamps>& stamps, uint32_t index) {
    Batch& batch = queue.open();
    batch.commands().timestamp(stamps, index);
    barrier(batch, hazards);
}

std::shared_ptr<Pipeline> Stream::copy_kernel() {
    if (!copy_pipeline) copy_pipeline = settings.kernel("copy", 0, 0);
    return copy_pipeline;
}

std::shared_ptr<Pipeline> Stream::count_kernel() {
    if (!count_pipeline) count_pipeline = settings.kernel("count", 0, 0);
    return count_pipeline;
}

void Stream::release() {
    refuse_after_fork();
    take_mutex();
    const std::scoped_lock locked(std::adopt_lock, mutex);
    while (!uploading.empty() && (device->lost || queue.done(uploading.front()->ticket))) uploading.pop_front();
    copy_pipeline.reset();
    count_pipeline.reset();
    queue.release();
    for (const auto& pool : {images, uploads, downloads}) pool->trim(0);
}

}  // namespace vkvision
