// A kp::Sequence with our operations. Callers do the locking, and keep alive the buffers that it refers to.
#pragma once

#include "device.hpp"

namespace kp {
class OpBase;
class Sequence;
}  // namespace kp

namespace vkvision {

// Where the uniform bindings start within a dispatch's values.
struct UniformOffsets {
    static UniformOffsets of(const std::vector<uint32_t>& offsets);

    std::array<uint32_t, UNIFORM_BINDINGS> starts{};
    size_t count = 0;
};

// What a dispatch is given besides its pipeline.
struct Arguments {
    std::array<VkDescriptorBufferInfo, MAX_STORAGE_BINDINGS> storage;
    size_t storage_count;
    VkBuffer values;
    size_t values_start;
    UniformOffsets value_offsets;
    std::array<char, MAX_PUSH_CONSTANT_BYTES> push_constants;
    std::array<uint32_t, 3> groups;
    VkBuffer indirect = VK_NULL_HANDLE;  // which has the groups instead
    size_t indirect_start = 0;
};

class Sequence {
public:
    // A `nested` sequence is recorded once and never submitted: others `execute` it, any number at a time.
    Sequence(const std::shared_ptr<Device>& device, uint32_t max_dispatches, bool nested);
    Sequence(const Sequence&) = delete;
    Sequence& operator=(const Sequence&) = delete;
    ~Sequence();

    void dispatch(const std::shared_ptr<Pipeline>& pipeline, const Arguments& arguments);
    void barrier(uint32_t from_stages, uint32_t from_access, uint32_t to_stages, uint32_t to_access);
    void copy(VkBuffer from, size_t from_offset, VkBuffer to, size_t to_offset, size_t bytes);
    void update(VkBuffer buffer, size_t offset, std::string bytes);
    void fill(VkBuffer buffer, size_t offset, size_t bytes, uint32_t word);
    void execute(Sequence& other);
    void timestamp(const std::shared_ptr<Timestamps>& pool, uint32_t index);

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
