#include "pool.hpp"

#include <algorithm>
#include <string>
#include <unordered_set>

namespace vkvision {
namespace {

constexpr size_t MAX_SHARED_BUFFER_BYTES = size_t{16} << 20, MAX_IDLE_BUFFERS = 256;
constexpr size_t SMALL_BUFFER_BYTES = size_t{256} << 10, BLOCKS_PER_SMALL_BUFFER = 16;

size_t class_step(size_t bytes) {
    size_t step = ALIGNMENT;
    while (step <= bytes / 64) step *= 2;
    return step;
}

}  // namespace

size_t size_class(size_t bytes) { return round_up(bytes, class_step(bytes)); }

size_t largest_class(size_t bytes) { return bytes - bytes % class_step(bytes); }

uint64_t Slab::last_ticket() const {
    uint64_t last = 0;
    for (const Block& block : blocks) last = std::max(last, block.ticket);
    return last;
}

Pool::Pool(std::shared_ptr<Device> device, MemoryKind kind, size_t idle_limit)
    : idle_limit(idle_limit), device(std::move(device)), kind(std::move(kind)) {}

Lease Pool::lease(size_t bytes) {
    const size_t size = size_class(bytes);
    if (auto found = free_by_size.find(size); found != free_by_size.end() && !found->second.empty())
        return take(found->second, found->second.size() - 1);

    // Buffers hold more blocks as a size grows popular, so many small images need few allocations.
    size_t existing = 0;
    for (const Slab& slab : slabs) existing += slab.blocks.front().size == size ? slab.blocks.size() : 0;
    const size_t least = limit ? 1 : std::min(SMALL_BUFFER_BYTES / size, BLOCKS_PER_SMALL_BUFFER);
    grow(size, std::max(least, 1 + std::min(existing / 4, MAX_SHARED_BUFFER_BYTES / size)), false);
    auto& blocks = free_by_size[size];
    return take(blocks, blocks.size() - 1);
}

Lease Pool::lease_scratch(size_t bytes) {
    // The smallest that is large enough comes first, and then the one that must grow the least. The same
    // requests get the same blocks, so that what was recorded for them can run again.
    auto rank = [bytes](const Block* block) {
        return std::tuple(block->size < bytes, std::max(block->size, bytes) - std::min(block->size, bytes),
                          block->serial);
    };
    auto best = std::min_element(free_scratch.begin(), free_scratch.end(),
                                 [&](const Block* a, const Block* b) { return rank(a) < rank(b); });
    if (best != free_scratch.end()) {
        if ((*best)->size >= bytes) return take(free_scratch, static_cast<size_t>(best - free_scratch.begin()));
        drop_slabs([outgrown = (*best)->slab](const Slab& slab) { return &slab == outgrown; });
    }
    grow(size_class(bytes), 1, true);
    return take(free_scratch, free_scratch.size() - 1);
}

void Pool::trim(size_t keep_bytes) {
    std::vector<std::pair<uint64_t, const Slab*>> idle;
    for (const Slab& slab : slabs)
        if (slab.leased == 0) idle.emplace_back(slab.last_ticket(), &slab);
    std::sort(idle.begin(), idle.end(), [](const auto& a, const auto& b) { return a.first > b.first; });

    std::unordered_set<const Slab*> kept;
    for (const auto& [ticket, slab] : idle) {
        if (kept.size() == MAX_IDLE_BUFFERS || slab->bytes() > keep_bytes) continue;
        keep_bytes -= slab->bytes();
        kept.insert(slab);
    }
    drop_slabs([&](const Slab& slab) { return slab.leased == 0 && kept.count(&slab) == 0; });
}

size_t Pool::pinned_bytes() const {
    size_t pinned = 0;
    for (const Slab& slab : slabs) pinned += slab.leased > 0 ? slab.bytes() : 0;
    return pinned;
}

std::vector<Block*>& Pool::free_list(const Slab& slab) {
    return slab.scratch ? free_scratch : free_by_size[slab.blocks.front().size];
}

Lease Pool::take(std::vector<Block*>& blocks, size_t index) {
    Block* block = blocks[index];
    blocks.erase(blocks.begin() + static_cast<std::ptrdiff_t>(index));
    block->slab->leased++;
    used += block->size;
    return {block, [pool = shared_from_this()](Block* returned) { pool->give_back(returned); }};
}

void Pool::give_back(Block* block) {
    block->slab->leased--;
    used -= block->size;
    free_list(*block->slab).push_back(block);
    if (device->lost) trim(0);
}

void Pool::grow(size_t size, size_t count, bool scratch) {
    trim(idle_limit);
    try {
        add_slab(size, count, scratch);
    } catch (const OutOfMemory&) {
        trim(0);
        add_slab(size, 1, scratch);
    }
}

void Pool::add_slab(size_t size, size_t count, bool scratch) {
    static uint64_t serial = 0;
    const size_t bytes = size * count;
    auto needed = [&] {
        return std::to_string(bytes) + " bytes of device memory are needed, with " + std::to_string(held) + " in use";
    };
    if (limit && held + bytes > *limit)
        throw OutOfMemory(needed() + ", but VKVISION_MEMORY_LIMIT allows " + std::to_string(*limit));
    std::shared_ptr<Buffer> buffer;
    try {
        buffer = std::make_shared<Buffer>(device, bytes, kind.types, kind.mapped, kind.exportable);
        buffer->readable = kind.readable;
    } catch (const OutOfMemory& error) {
        throw OutOfMemory(needed() + ": " + error.what());
    }

    Slab& slab = slabs.emplace_back(Slab{std::vector<Block>(count), 0, scratch});
    held += bytes;
    for (size_t i = 0; i < count; i++) {
        slab.blocks[i] = {buffer, i * size, size, &slab, ++serial};
        free_list(slab).push_back(&slab.blocks[i]);
    }
}

template <class Predicate>
void Pool::drop_slabs(Predicate unwanted) {
    std::list<Slab> dropped;  // last of all, because dropping a mapping runs Python
    for (auto next = slabs.begin(); next != slabs.end();) {
        const auto slab = next++;
        if (!unwanted(*slab)) continue;
        auto& blocks = free_list(*slab);
        blocks.erase(std::remove_if(blocks.begin(), blocks.end(), [&](Block* block) { return block->slab == &*slab; }),
                     blocks.end());
        if (blocks.empty() && !slab->scratch) free_by_size.erase(slab->blocks.front().size);
        held -= slab->bytes();
        dropped.splice(dropped.end(), slabs, slab);
    }
}

}  // namespace vkvision
