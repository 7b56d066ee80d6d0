#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <cstring>

#include "bindings.hpp"
#include "tensor.hpp"

namespace vkvision {
namespace {

using Types = std::vector<uint32_t>;

std::shared_ptr<Stream> make_stream(const std::shared_ptr<Device>& device, const std::string& name,
                                    const std::array<Types, 4>& types, bool mapped, bool readable, bool exportable,
                                    size_t idle_limit, const nb::object& kernel, const nb::object& on_out_of_memory) {
    const auto& [images, values, upload, download] = types;
    auto build = [kernel](const char* shader, int64_t itemsize, int64_t channels) {
        return nb::cast<std::shared_ptr<Pipeline>>(call_python(kernel, nb::make_tuple(shader, itemsize, channels)));
    };
    auto relieve = [on_out_of_memory] { call_python(on_out_of_memory, nb::tuple()); };
    return Stream::make(device, {name,
                                 {images, mapped, exportable, readable},
                                 {upload, true},
                                 {download, true},
                                 values,
                                 idle_limit,
                                 build,
                                 relieve});
}

template <class Item>
Item unpacked(const nb::bytes& bytes) {
    Item item;
    if (bytes.size() != sizeof item) throw std::invalid_argument("the bytes have another size");
    std::memcpy(&item, bytes.c_str(), sizeof item);
    return item;
}

// Each binding is a Tensor, and perhaps a geometry to take the place of its own.
void dispatch(Stream& stream, std::shared_ptr<Pipeline> pipeline, const nb::bytes& grid, const nb::bytes& values,
              const std::vector<uint32_t>& offsets,
              const std::vector<std::tuple<const Tensor*, std::optional<nb::bytes>>>& bindings, size_t reads,
              bool paced) {
    Launch launch{std::move(pipeline), unpacked<Grid>(grid), bytes_of(values), UniformOffsets::of(offsets), {}, reads};
    for (const auto& [tensor, geometry] : bindings) {
        Binding& binding = launch.bindings.at(launch.count++) = tensor->view.binding();
        if (geometry) binding.geometry = unpacked<Geometry>(*geometry);
    }
    in_call(stream, [&] { stream.dispatch(launch, paced); });
}

void leave(Stream& stream, nb::handle error_type, nb::handle /*error*/, nb::handle /*traceback*/) {
    const std::scoped_lock locked(std::adopt_lock, stream);
    if (error_type.is_none() && !forked()) stream.start_work();
}

nb::list take_guards(Stream& stream, const nb::object& context) {
    nb::list tensors;
    const Tensor like{{}, stream.shared_from_this(), context};
    for (View& guard : std::exchange(stream.guards, {})) tensors.append(new_tensor(std::move(guard), like));
    return tensors;
}

template <class Work>
auto under_lock(Work work) {
    return [work](Stream& stream) {
        const std::scoped_lock locked(stream);
        return work(stream);
    };
}

}  // namespace

void bind_stream(nb::module_& module) {
    nb::class_<Pool>(module, "Pool")
        .def_rw("limit", &Pool::limit, nb::arg().none())
        .def_rw("idle_limit", &Pool::idle_limit)
        .def_prop_ro("held_bytes", &Pool::held_bytes)
        .def_prop_ro("used_bytes", &Pool::used_bytes)
        .def_prop_ro("pinned_bytes", &Pool::pinned_bytes)
        .def("trim", &Pool::trim);

    nb::class_<Stream>(module, "Stream")
        .def(nb::new_(&make_stream))
        .def("__enter__", &Stream::lock)
        .def("__exit__", leave, nb::arg().none(), nb::arg().none(), nb::arg().none())
        .def("refuse_if_unusable", &Stream::refuse_if_unusable)
        .def("dispatch", dispatch)
        .def("wait_idle", under_lock([](Stream& stream) { stream.queue.wait(stream.queue.next_ticket()); }))
        .def("wait_for_running", under_lock([](Stream& stream) { stream.queue.wait_for_running(); }))
        .def_prop_ro("holds_work", under_lock([](Stream& stream) { return stream.queue.holds_work(); }))
        .def("release", &Stream::release)
        .def("stop_timer", &Stream::stop_timer)
        .def_ro("images", &Stream::images)
        .def_ro("uploads", &Stream::uploads)
        .def_ro("downloads", &Stream::downloads)
        .def_rw("band_bytes", &Stream::band_bytes)
        .def("start_log", under_lock([](Stream& stream) { stream.log = {true, {}}; }))
        .def("stop_log", under_lock([](Stream& stream) { stream.log = {}; }))
        .def("take_log", under_lock([](Stream& stream) { return std::exchange(stream.log.events, {}); }))
        .def_rw("guarded", &Stream::guarded)
        .def("take_guards", take_guards);

    using Time = Gathering::Time;
    nb::class_<Gathering>(module, "Gathering")
        .def(nb::init<>())
        .def("over", [](const Gathering& gathering, int64_t now) { return gathering.over(Time(now)); })
        .def("note_submission", [](Gathering& gathering, int64_t now) { gathering.note_submission(Time(now)); })
        .def("note_idle", &Gathering::note_idle);

    module.def("largest_class", largest_class);
}

}  // namespace vkvision
