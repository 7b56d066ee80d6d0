#include "sequence.hpp"

#include <chrono>
#include <kompute/Sequence.hpp>
#include <mutex>
#include <utility>

VULKAN_HPP_DEFAULT_DISPATCH_LOADER_DYNAMIC_STORAGE

namespace vkvision {
namespace {

// Kompute calls Vulkan through vulkan.hpp's default table. Our entries there mend four things without
// patching it: it makes a fence per submission (0.55 ms on NVIDIA), it cannot record a sequence twice or run one
// inside another, and it drops results. The entries are called from noexcept code, so they leave failures in `outcome`.
thread_local VkFence lent_fence;
thread_local bool for_nesting;
thread_local VkResult outcome = VK_SUCCESS;

VkResult noted(VkResult result) {
    if (result < VK_SUCCESS && outcome == VK_SUCCESS) outcome = result;
    return result;
}

void fill_kompute_table() {
    auto& table = VULKAN_HPP_DEFAULT_DISPATCHER = api;
    table.vkCreateFence = [](VkDevice, const VkFenceCreateInfo*, const VkAllocationCallbacks*, VkFence* fence) {
        *fence = lent_fence;
        return VK_SUCCESS;
    };
    table.vkDestroyFence = [](VkDevice, VkFence, const VkAllocationCallbacks*) {};
    // Sequence::wait has done the waiting by the time Kompute asks.
    table.vkWaitForFences = [](VkDevice, uint32_t, const VkFence*, VkBool32, uint64_t) { return VK_SUCCESS; };
    table.vkCreateCommandPool = [](VkDevice device, const VkCommandPoolCreateInfo* info,
                                   const VkAllocationCallbacks* allocator, VkCommandPool* pool) {
        VkCommandPoolCreateInfo reusable = *info;
        reusable.flags |= VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT;
        return noted(api.vkCreateCommandPool(device, &reusable, allocator, pool));
    };
    table.vkAllocateCommandBuffers = [](VkDevice device, const VkCommandBufferAllocateInfo* info,
                                        VkCommandBuffer* buffers) {
        VkCommandBufferAllocateInfo leveled = *info;
        if (for_nesting) leveled.level = VK_COMMAND_BUFFER_LEVEL_SECONDARY;
        return info->commandPool ? noted(api.vkAllocateCommandBuffers(device, &leveled, buffers)) : outcome;
    };
    table.vkBeginCommandBuffer = [](VkCommandBuffer buffer, const VkCommandBufferBeginInfo* info) {
        VkCommandBufferInheritanceInfo nothing{VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO};
        VkCommandBufferBeginInfo nested{info->sType, nullptr, VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT, &nothing};
        return api.vkBeginCommandBuffer(buffer, for_nesting ? &nested : info);
    };
    table.vkEndCommandBuffer = [](VkCommandBuffer buffer) {
        noted(api.vkEndCommandBuffer(buffer));
        return VK_SUCCESS;  // or Kompute would go on recording into it
    };
    table.vkFreeCommandBuffers = [](VkDevice, VkCommandPool, uint32_t, const VkCommandBuffer*) {};  // the pool does
    table.vkQueueSubmit = [](VkQueue queue, uint32_t count, const VkSubmitInfo* submits, VkFence fence) {
        return noted(api.vkQueueSubmit(queue, count, submits, fence));
    };
}

// A Kompute operation made of a function that writes commands, and that holds what those refer to.
template <class Commands>
class Operation : public kp::OpBase {
public:
    explicit Operation(Commands commands) : commands(std::move(commands)) {}
    void record(const vk::CommandBuffer& buffer) override { commands(buffer); }
    void preEval(const vk::CommandBuffer&) override {}
    void postEval(const vk::CommandBuffer&) override {}

private:
    Commands commands;
};

// A blocking wait wakes late, so short work is polled for.
constexpr std::chrono::microseconds POLLING_TIME(200);

}  // namespace

Sequence::Sequence(const std::shared_ptr<Device>& device, uint32_t max_dispatches, bool nested)
    : device(device), fence(*device), descriptors(*device), nested(nested) {
    static std::once_flag once;
    std::call_once(once, fill_kompute_table);

    if (!nested) fence.make(vk::FenceCreateInfo(), "creating a fence");
    std::array<vk::DescriptorPoolSize, 3> sizes{
        {{vk::DescriptorType::eStorageBuffer, STORAGE_BINDINGS * max_dispatches + MAX_STORAGE_BINDINGS},
         {vk::DescriptorType::eUniformBuffer, UNIFORM_BINDINGS * max_dispatches},
         {vk::DescriptorType::eStorageTexelBuffer, max_dispatches}}};
    descriptors.make(vk::DescriptorPoolCreateInfo({}, max_dispatches, sizes), "creating descriptors");
    for_nesting = nested;
    sequence = shared_until_fork(std::make_unique<kp::Sequence>(
        std::make_shared<vk::PhysicalDevice>(device->physical), std::make_shared<vk::Device>(device->handle),
        std::make_shared<vk::Queue>(device->queue), device->family));
    check_kompute("creating a sequence");
}

Sequence::~Sequence() {
    if (running && !forked()) api.vkWaitForFences(device->handle, 1, &fence.handle, VK_TRUE, UINT64_MAX);
}

void Sequence::check_kompute(const char* doing) { device->check(std::exchange(outcome, VK_SUCCESS), doing); }

template <class Commands>
void Sequence::record(Commands commands) {
    begin_recording();
    auto noting = [this, commands = std::move(commands)](VkCommandBuffer buffer) { commands(command_buffer = buffer); };
    operations.push_back(std::make_shared<Operation<decltype(noting)>>(std::move(noting)));
    sequence->record(operations.back());
}

void Sequence::begin_recording() {
    for_nesting = nested;
    try {
        sequence->begin();
    } catch (const vk::SystemError& error) {
        device->check(VkResult(error.code().value()), "recording work");
    }
}

void Sequence::end_recording() {
    if (spoiled) {
        sequence->clear();
        begin_recording();
        for (const auto& operation : operations) sequence->record(operation);
    }
    sequence->end();
    spoiled = outcome != VK_SUCCESS;
    check_kompute("recording work");
}

UniformOffsets UniformOffsets::of(const std::vector<uint32_t>& offsets) {
    UniformOffsets result;
    for (const uint32_t offset : offsets) result.starts.at(result.count++) = offset;
    return result;
}

void Sequence::dispatch(const std::shared_ptr<Pipeline>& pipeline, const Arguments& arguments) {
    vk::DescriptorSet set;
    vk::DescriptorSetAllocateInfo info(descriptors.handle, pipeline->set_layout);
    device->check(VkResult(device->handle.allocateDescriptorSets(&info, &set, api)), "allocating descriptors");

    std::array<VkDescriptorBufferInfo, UNIFORM_BINDINGS> uniforms;
    std::array<VkWriteDescriptorSet, MAX_STORAGE_BINDINGS> writes;
    uint32_t count = 0;
    auto bind = [&](uint32_t binding, VkDescriptorType type, const VkDescriptorBufferInfo* range) -> auto& {
        return writes.at(count++) = {
                   VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, nullptr, set, binding, 0, 1, type, nullptr, range, nullptr};
    };
    const std::optional<Interface>& own = pipeline->own;
    for (uint32_t i = 0; i < arguments.storage_count; i++)
        bind(own ? own->bindings.at(i).first : i, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, &arguments.storage[i]);
    for (uint32_t i = 0; i < arguments.value_offsets.count; i++) {
        uniforms[i] = {arguments.values, arguments.values_start + arguments.value_offsets.starts[i], UNIFORM_BYTES};
        bind(STORAGE_BINDINGS + i, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, &uniforms[i]);
    }
    if (pipeline->flags)
        bind(FLAGS_BINDING, VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER, nullptr).pTexelBufferView =
            &pipeline->flags->view.handle;
    api.vkUpdateDescriptorSets(device->handle, count, writes.data(), 0, nullptr);

    record([pipeline, set, pushed = arguments.push_constants, groups = arguments.groups, indirect = arguments.indirect,
            start = arguments.indirect_start](vk::CommandBuffer commands) {
        const vk::PipelineLayout layout = pipeline->layout;
        const uint32_t bytes = pipeline->own ? pipeline->own->push_bytes : PUSH_CONSTANT_BYTES;
        commands.bindPipeline(vk::PipelineBindPoint::eCompute, pipeline->handle.handle, api);
        commands.bindDescriptorSets(vk::PipelineBindPoint::eCompute, layout, 0, set, {}, api);
        if (bytes > 0) commands.pushConstants(layout, vk::ShaderStageFlagBits::eCompute, 0, bytes, pushed.data(), api);
        if (indirect)
            api.vkCmdDispatchIndirect(commands, indirect, start);
        else
            commands.dispatch(groups[0], groups[1], groups[2], api);
    });
}

void Sequence::barrier(uint32_t from_stages, uint32_t from_access, uint32_t to_stages, uint32_t to_access) {
    record([=](VkCommandBuffer commands) {
        const VkMemoryBarrier barrier{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, from_access, to_access};
        api.vkCmdPipelineBarrier(commands, from_stages, to_stages, 0, 1, &barrier, 0, nullptr, 0, nullptr);
    });
}

void Sequence::copy(VkBuffer from, size_t from_offset, VkBuffer to, size_t to_offset, size_t bytes) {
    record([=](VkCommandBuffer commands) {
        const VkBufferCopy region{from_offset, to_offset, bytes};
        api.vkCmdCopyBuffer(commands, from, to, 1, &region);
    });
}

void Sequence::update(VkBuffer buffer, size_t offset, std::string bytes) {
    record([buffer, offset, bytes = std::move(bytes)](VkCommandBuffer commands) {
        api.vkCmdUpdateBuffer(commands, buffer, offset, bytes.size(), bytes.data());
    });
}

void Sequence::fill(VkBuffer buffer, size_t offset, size_t bytes, uint32_t word) {
    record([=](VkCommandBuffer commands) { api.vkCmdFillBuffer(commands, buffer, offset, bytes, word); });
}

void Sequence::execute(Sequence& other) {
    if (!other.nested || other.operations.empty()) throw std::invalid_argument("not a recorded, nested sequence");
    other.end_recording();
    record([inner = other.command_buffer](VkCommandBuffer commands) { api.vkCmdExecuteCommands(commands, 1, &inner); });
}

void Sequence::timestamp(const std::shared_ptr<Timestamps>& pool, uint32_t index) {
    record([=](VkCommandBuffer commands) {
        api.vkCmdResetQueryPool(commands, pool->handle, index, 1);
        api.vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pool->handle, index);
    });
}

void Sequence::submit() {
    end_recording();
    device->check(api.vkResetFences(device->handle, 1, &fence.handle), "resetting a fence");
    lent_fence = fence;
    sequence->evalAsync();
    running = outcome == VK_SUCCESS;
    if (!running) sequence->evalAwait();  // Kompute believes that it is
    check_kompute("submitting work");
}

bool Sequence::wait(double seconds) {
    if (!running) return true;
    // The fences of a lost device may well report success.
    VkResult result = device->lost ? VK_ERROR_DEVICE_LOST : api.vkGetFenceStatus(device->handle, fence);
    if (result == VK_NOT_READY && seconds > 0) {
        auto until = std::chrono::steady_clock::now() + POLLING_TIME;
        while (result == VK_NOT_READY && std::chrono::steady_clock::now() < until)
            result = api.vkGetFenceStatus(device->handle, fence);
        if (result == VK_NOT_READY)
            result = api.vkWaitForFences(device->handle, 1, &fence.handle, VK_TRUE, uint64_t(seconds * 1e9));
    }
    device->check(result, "waiting for the device");
    if (result != VK_SUCCESS) return false;
    running = false;
    sequence->evalAwait();
    return true;
}

void Sequence::clear() {
    if (running) throw std::logic_error("the sequence is still running");
    sequence->clear();
    operations.clear();
    api.vkResetDescriptorPool(device->handle, descriptors, 0);
}

}  // namespace vkvision
