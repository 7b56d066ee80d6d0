// Pooled device memory. Allocating from Vulkan takes hundreds of microseconds, and may be limited to 4096 times.
// The GIL guards a pool, so that a Tensor can be dropped at any moment without a lock.
#pragma once

#include <list>
#include <optional>
#include <unordered_map>

#include "device.hpp"
#include "hazards.hpp"

namespace vkvision {

constexpr size_t ALIGNMENT = 256;  // the most that any device asks of a binding's offset

template <class Number>
constexpr Number round_up(Number value, Number step) {
    return (value + step - 1) / step * step;
}

// The size of the block that serves a request: up to 3% more, so that similar sizes share.
size_t size_class(size_t bytes);
// The size of the largest block within so many bytes.
size_t largest_class(size_t bytes);

struct Slab;

// A range of a buffer.
struct Block {
    std::shared_ptr<Buffer> buffer;
    size_t offset = 0, size = 0;
    Slab* slab = nullptr;
    uint64_t serial = 0;  // unlike its address, this is never another block's
    uint64_t ticket = 0;  // the last submission that used it
    Usage usage;
    int loans = 0;                  // to other libraries
    std::shared_ptr<void> mapping;  // of the buffer into CUDA, once that has used this block
};

// The blocks of one buffer.
struct Slab {
    std::vector<Block> blocks;
    size_t leased = 0;
    bool scratch = false;

    size_t bytes() const { return blocks.size() * blocks.front().size; }
    uint64_t last_ticket() const;
};

// The use of a block, which goes back to its pool with the last copy of this. Queued work may still use it then:
// barriers order that use and the next.
using Lease = std::shared_ptr<Block>;

struct MemoryKind {
    std::vector<uint32_t> types;                               // Vulkan's, best first
    bool mapped = false, exportable = false, readable = true;  // as in Buffer
};

class Pool : public std::enable_shared_from_this<Pool> {
public:
    Pool(std::shared_ptr<Device> device, MemoryKind kind, size_t idle_limit);

    // Both throw OutOfMemory. Scratch blocks serve a request of any smaller size, and are replaced when one is too
    // small, so all programs share as many as the largest needs.
    Lease lease(size_t bytes);
    Lease lease_scratch(size_t bytes);

    // Drops unused buffers, but for the most recently used ones that fit in `keep_bytes`.
    void trim(size_t keep_bytes);

    size_t held_bytes() const { return held; }
    size_t used_bytes() const { return used; }
    // The size of the buffers that have a leased block, and so cannot make room for others.
    size_t pinned_bytes() const;

    size_t idle_limit;  // of the unused memory that is kept when the pool grows
    std::optional<size_t> limit;

private:
    std::vector<Block*>& free_list(const Slab& slab);
    Lease take(std::vector<Block*>& blocks, size_t index);
    void give_back(Block* block);
    void grow(size_t size, size_t count, bool scratch);
    void add_slab(size_t size, size_t count, bool scratch);
    template <class Predicate>
    void drop_slabs(Predicate unwanted);

    std::shared_ptr<Device> device;
    MemoryKind kind;
    std::list<Slab> slabs;
    std::unordered_map<size_t, std::vector<Block*>> free_by_size;
    std::vector<Block*> free_scratch;
    size_t held = 0, used = 0;
};

}  // namespace vkvision
