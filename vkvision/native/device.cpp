#include "device.hpp"

#include <cstring>
#include <mutex>
#include <shared_mutex>

namespace vkvision {

namespace {

constexpr size_t LEAST_BUDGETED_BYTES = size_t{1} << 20;  // without smaller buffers not even tiles could run

// Drivers have crashed when a device was created at the same time as another, or as a pipeline.
std::shared_mutex& creation_mutex() {
    static auto* mutex = std::make_unique<std::shared_mutex>().release();  // a daemon thread may hold it at exit
    return *mutex;
}

}  // namespace

Device::Device(const std::shared_ptr<Instance>& instance, size_t index, uint32_t family, const FeatureNames& features)
    : instance(instance),
      physical(instance->physical_devices.at(index)),
      family(family),
      tells_budget(
          offers(physical.enumerateDeviceExtensionProperties(nullptr, api), VK_EXT_MEMORY_BUDGET_EXTENSION_NAME)),
      keeps_statistics(features.count("statistics") != 0) {
    const std::scoped_lock alone(creation_mutex());
    handle = create_device(physical, family, features);
    queue = handle.getQueue(family, 0, api);

    const auto compute = vk::ShaderStageFlagBits::eCompute;
    std::vector<vk::DescriptorSetLayoutBinding> bindings;
    for (uint32_t i = 0; i < STORAGE_BINDINGS + UNIFORM_BINDINGS; i++) {
        auto type = i < STORAGE_BINDINGS ? vk::DescriptorType::eStorageBuffer : vk::DescriptorType::eUniformBuffer;
        bindings.emplace_back(i, type, 1, compute);
    }
    bindings.emplace_back(FLAGS_BINDING, vk::DescriptorType::eStorageTexelBuffer, 1, compute);
    vk::PushConstantRange push(compute, 0, PUSH_CONSTANT_BYTES);
    try {
        set_layout = handle.createDescriptorSetLayout({{}, bindings}, nullptr, api);
        pipeline_layout = handle.createPipelineLayout({{}, set_layout, push}, nullptr, api);
    } catch (...) {
        destroy();
        throw;
    }
}

Device::~Device() {
    if (!forked()) destroy();
}

void Device::check(VkResult result, const char* doing) {
    if (result == VK_ERROR_DEVICE_LOST) lost = true;
    vkvision::check(result, doing);
}

bool Device::has_room(uint32_t heap, size_t bytes) const {
    if (tells_budget && bytes >= LEAST_BUDGETED_BYTES) {
        using Budget = vk::PhysicalDeviceMemoryBudgetPropertiesEXT;
        const auto memory = physical.getMemoryProperties2<vk::PhysicalDeviceMemoryProperties2, Budget>(api);
        const Budget& told = memory.get<Budget>();
        // Vulkan allows no budget of 0, so a driver that gives one does not know.
        if (told.heapBudget[heap] != 0) return told.heapUsage[heap] + bytes <= told.heapBudget[heap];
    }
    const size_t taken = bytes < LEAST_BUDGETED_BYTES ? 0 : allocated_bytes.at(heap).load();
    return taken + bytes <= physical.getMemoryProperties(api).memoryHeaps[heap].size;
}

void Device::destroy() {
    handle.destroyPipelineLayout(pipeline_layout, nullptr, api);
    handle.destroyDescriptorSetLayout(set_layout, nullptr, api);
    handle.destroy(nullptr, api);
}

Buffer::Buffer(const std::shared_ptr<Device>& device, size_t size, const std::vector<uint32_t>& memory_types, bool map,
               bool exportable, vk::BufferUsageFlags more_usage)
    : device(device), size(size), memory(*device), handle(*device) {
    if (device->allocations >= device->limits.max_allocations)
        throw OutOfMemory("the device allows only " + std::to_string(device->limits.max_allocations) + " allocations");
    const vk::BufferUsageFlags usage = BUFFER_USAGE | more_usage;
    vk::ExternalMemoryBufferCreateInfo external(OPAQUE_FD);
    vk::ExportMemoryAllocateInfo exported(OPAQUE_FD);
    handle.make(vk::BufferCreateInfo({}, size, usage).setPNext(exportable ? &external : nullptr), "creating a buffer");

    auto needs = device->handle.getBufferMemoryRequirements(handle.handle, api);
    auto properties = device->physical.getMemoryProperties(api);
    VkResult result = VK_ERROR_OUT_OF_DEVICE_MEMORY;
    for (uint32_t type : memory_types) {
        if (!(needs.memoryTypeBits >> type & 1)) continue;
        heap = properties.memoryTypes[type].heapIndex;
        if (!device->has_room(heap, needs.size)) continue;
        VkMemoryAllocateInfo info = vk::MemoryAllocateInfo(needs.size, type).setPNext(exportable ? &exported : nullptr);
        VkDeviceMemory allocated;
        result = api.vkAllocateMemory(device->handle, &info, nullptr, &allocated);
        if (result == VK_ERROR_DEVICE_LOST) break;
        if (result != VK_SUCCESS) continue;
        memory.handle = allocated;
        coherent = bool(properties.memoryTypes[type].propertyFlags & vk::MemoryPropertyFlagBits::eHostCoherent);
        break;
    }
    device->check(result, "allocating memory");
    device->check(api.vkBindBufferMemory(device->handle, handle, memory, 0), "binding memory");
    if (map) device->check(api.vkMapMemory(device->handle, memory, 0, VK_WHOLE_SIZE, 0, &mapped), "mapping memory");
    device->allocations++;
    device->allocated_bytes.at(heap) += size;
}

Buffer::~Buffer() {
    device->allocations--;
    device->allocated_bytes[heap] -= size;
}

char* Buffer::host_range(size_t offset, size_t bytes) const {
    if (!mapped || offset > size || bytes > size - offset) throw std::out_of_range("not a mapped range of the buffer");
    return static_cast<char*>(mapped) + offset;
}

void Buffer::invalidate() const {
    if (coherent) return;
    VkMappedMemoryRange all{VK_STRUCTURE_TYPE_MAPPED_MEMORY_RANGE, nullptr, memory, 0, VK_WHOLE_SIZE};
    device->check(api.vkInvalidateMappedMemoryRanges(device->handle, 1, &all), "reading memory");
}

std::tuple<int, size_t> Buffer::export_memory() const {
    VkMemoryGetFdInfoKHR info = vk::MemoryGetFdInfoKHR(memory.handle, OPAQUE_FD);
    int descriptor;
    device->check(api.vkGetMemoryFdKHR(device->handle, &info, &descriptor), "exporting memory");
    return {descriptor, device->handle.getBufferMemoryRequirements(handle.handle, api).size};
}

TexelBuffer::TexelBuffer(const std::shared_ptr<Device>& device, size_t size, const std::vector<uint32_t>& memory_types)
    : Buffer(device, size, memory_types, true, false, vk::BufferUsageFlagBits::eStorageTexelBuffer), view(*device) {
    view.make(vk::BufferViewCreateInfo({}, handle.handle, vk::Format::eR32Uint, 0, size), "creating a buffer");
}

Pipeline::Pipeline(const std::shared_ptr<Device>& device, std::string_view spirv, bool full_subgroups,
                   std::shared_ptr<TexelBuffer> flags, std::string label, std::optional<Interface> declared)
    : device(device),
      flags(std::move(flags)),
      label(std::move(label)),
      own(std::move(declared)),
      own_set_layout(*device),
      own_layout(*device),
      set_layout(device->set_layout),
      layout(device->pipeline_layout),
      handle(*device) {
    const auto compute = vk::ShaderStageFlagBits::eCompute;
    if (own) {
        std::vector<vk::DescriptorSetLayoutBinding> bindings;
        for (const auto& binding : own->bindings)
            bindings.emplace_back(binding.first, vk::DescriptorType::eStorageBuffer, 1, compute);
        own_set_layout.make(vk::DescriptorSetLayoutCreateInfo({}, bindings), "building a shader");
        set_layout = own_set_layout.handle;
        const vk::PushConstantRange push(compute, 0, own->push_bytes);
        own_layout.make(vk::PipelineLayoutCreateInfo({}, 1, &set_layout, own->push_bytes > 0 ? 1 : 0, &push),
                        "building a shader");
        layout = own_layout.handle;
    }
    std::vector<uint32_t> words(spirv.size() / 4);
    std::memcpy(words.data(), spirv.data(), 4 * words.size());
    const std::shared_lock beside_other_pipelines(creation_mutex());
    VKVISION_CHILD(ShaderModule) shader(*device);
    shader.make(vk::ShaderModuleCreateInfo({}, words), "loading a shader");

    vk::PipelineShaderStageCreateInfo stage({}, compute, shader.handle, own ? own->entry_point.c_str() : "main");
    if (full_subgroups) stage.flags = vk::PipelineShaderStageCreateFlagBits::eRequireFullSubgroups;
    VkComputePipelineCreateInfo info = vk::ComputePipelineCreateInfo({}, stage, layout);
    if (device->keeps_statistics) info.flags = VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR;
    device->check(api.vkCreateComputePipelines(device->handle, VK_NULL_HANDLE, 1, &info, nullptr, &handle.handle),
                  "building a shader");
}

std::map<std::string, double> Pipeline::statistics() const {
    std::map<std::string, double> all;
    if (!device->keeps_statistics) return all;
    for (const auto& each : device->handle.getPipelineExecutableStatisticsKHR({handle.handle, 0}, api)) {
        using Format = vk::PipelineExecutableStatisticFormatKHR;
        const vk::PipelineExecutableStatisticValueKHR& value = each.value;
        all[each.name.data()] = each.format == Format::eFloat64  ? value.f64
                                : each.format == Format::eBool32 ? value.b32
                                                                 : static_cast<double>(value.i64);
    }
    return all;
}

Timestamps::Timestamps(const std::shared_ptr<Device>& device, uint32_t count)
    : device(device), count(count), handle(*device) {
    handle.make(vk::QueryPoolCreateInfo({}, vk::QueryType::eTimestamp, count), "creating timestamps");
}

std::vector<uint64_t> Timestamps::read() const {
    std::vector<uint64_t> ticks(count);
    VkResult result = api.vkGetQueryPoolResults(device->handle, handle, 0, count, size_t{8} * count, ticks.data(), 8,
                                                VK_QUERY_RESULT_64_BIT);
    device->check(result, "reading timestamps");
    if (result == VK_NOT_READY) throw std::logic_error("a timestamp has not been written yet");
    return ticks;
}

}  // namespace vkvision
