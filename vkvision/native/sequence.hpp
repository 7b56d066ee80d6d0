// A kp::Sequence with our operations. It keeps alive whatever it has recorded. Callers do the locking.
#pragma once

#include <tuple>

#include "device.hpp"

namespace kp {
class OpBase;
class Sequence;
}  // namespace kp

namespace vkvision {

using Range = std::tuple<std::shared_ptr<Buffer>, size_t, size_t>;  // buffer, offset, bytes

// What a dispatch is given besides its pipeline.
struct Arguments {
    std::array<Range, STORAGE_BINDINGS> storage;  // those with no buffer are unused
    std::shared_ptr<Buffer> values;
    std::vector<size_t> value_offsets;  // one for each uniform binding
    std::array<char, PUSH_CONSTANT_BYTES> push_constants{};
    std::array<uint32_t, 3> groups;
};

class Sequence {
public:
    // A `nested` sequence is recorded once and never submitted: others `execute` it, any number at a time.
    Sequence(std::shared_ptr<Device> device, uint32_t max_dispatches, bool nested);
    ~Sequence();

    void dispatch(std::shared_ptr<Pipeline> pipeline, Arguments arguments);
    void barrier(uint32_t from_stages, uint32_t from_access, uint32_t to_stages, uint32_t to_access);
    void copy(std::shared_ptr<Buffer> from, size_t from_offset, std::shared_ptr<Buffer> to, size_t to_offset,
              size_t bytes);
    void update(std::shared_ptr<Buffer> to, size_t offset, std::string_view data);
    void execute(std::shared_ptr<Sequence> other);
    void timestamp(std::shared_ptr<Timestamps> pool, uint32_t index);

    // If this fails for lack of memory nothing has run, and it may be called again.
    void submit();
    // Whether the submission has finished, after waiting at most `seconds` for that.
    bool wait(double seconds);
    // Forgets the recording, so that another can be made.
    void clear();

private:
    template <class Commands>
    void record(Commands commands);
    void begin_recording();
    void end_recording();
    void check_kompute(const char* doing);

    std::shared_ptr<Device> device;
    VKVISION_CHILD(Fence) fence;
    VKVISION_CHILD(DescriptorPool) descriptors;
    std::shared_ptr<kp::Sequence> sequence;
    std::vector<std::shared_ptr<kp::OpBase>> operations;
    VkCommandBuffer command_buffer = VK_NULL_HANDLE;
    bool nested, running = false;
    bool spoiled = false;  // the command buffer could not be finished, so the operations must be recorded again
};

}  // namespace vkvision
