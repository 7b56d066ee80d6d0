#include "call.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "entry.hpp"
#include "tensor.hpp"

namespace vkvision {
namespace {

nb::handle miss() {
    static const nb::handle object = nb::module_::import_("builtins").attr("object")().release();
    return object;
}

uint64_t tick() {
    static uint64_t clock = 0;
    return ++clock;
}

// The entry that serves a call, and the data that its Program runs on.
class Match {
public:
    // Python may change the list whenever a binder runs, so it is read by index and a candidate is kept alive.
    Match(nb::handle candidates, Leaves& leaves, const Stream& stream) {
        PyObject* list = candidates.ptr();
        for (Py_ssize_t i = 0; i < PyList_Size(list); i++) {
            kept = nb::borrow(PyList_GetItem(list, i));
            auto* candidate = nb::inst_ptr<Entry>(kept);
            if (candidate->program->stream.get() != &stream || candidate->limits_serial != stream.device->limits.serial)
                continue;
            data = candidate->data_for(leaves, buffer);
            if (!data) continue;
            entry = candidate;
            entry->last_used = tick();
            if (i > 0 && i < PyList_Size(list) && PyList_GetItem(list, i) == kept.ptr()) {  // move it forward
                const nb::object other = nb::borrow(PyList_GetItem(list, i / 2));
                PyList_SetItem(list, i / 2, kept.inc_ref().ptr());
                PyList_SetItem(list, i, other.inc_ref().ptr());
            }
            return;
        }
    }

    Entry* entry = nullptr;
    const Data* data = nullptr;

private:
    nb::object kept;
    Data buffer;
};

// The first Tensor, if all are on one stream and none is lent.
const Tensor* ready_tensor(const std::vector<nb::object>& leaves) {
    const Tensor* first = nullptr;
    for (const nb::object& leaf : leaves) {
        const Tensor* tensor = as_tensor(leaf);
        if (!tensor) continue;
        if (!first) first = tensor;
        if (tensor->stream != first->stream || tensor->view.block->loans > 0) return nullptr;
    }
    return first;
}

bool shares_memory(const std::vector<nb::object>& leaves, size_t target) {
    const Lease& block = as_tensor(leaves[target])->view.block;
    for (size_t i = 0; i < leaves.size(); i++)
        if (const Tensor* other = as_tensor(leaves[i]); other && i != target && other->view.block == block) return true;
    return false;
}

const View* view_of(nb::handle object) {
    if (const Tensor* tensor = as_tensor(object)) return &tensor->view;
    throw nb::type_error("a program runs on Tensors");
}

// A target is returned itself, with the valid region of its new pixels.
nb::object result_of(View view, nb::handle target, const Tensor& like) {
    if (!target.is_valid() || target.is_none()) return new_tensor(std::move(view), like);
    as_tensor(target)->view.form.valid = view.form.valid;
    return nb::borrow(target);
}

nb::object repeat(Flattener& flattener, const nb::dict& entries, const nb::tuple& args, const nb::dict& kwargs) {
    const auto [key, objects] = flattener.flatten(args, kwargs);
    const Tensor* first = ready_tensor(objects);
    const nb::object candidates = nb::borrow(first ? PyDict_GetItem(entries.ptr(), key.ptr()) : nullptr);
    if (!first || !candidates.is_valid()) return nb::borrow(miss());
    Leaves leaves(objects, false);
    const Match match(candidates, leaves, *first->stream);
    if (!match.entry || !match.entry->repeat) return nb::borrow(miss());

    const Repeat& how = *match.entry->repeat;
    Program::Call call{*match.data};
    for (const size_t leaf : how.inputs) call.inputs.push_back(view_of(objects.at(leaf)));
    for (const auto& leaf : how.targets) {
        call.targets.push_back(leaf ? view_of(objects.at(*leaf)) : nullptr);
        if (leaf && how.exclusive && shares_memory(objects, *leaf)) return nb::borrow(miss());
    }
    auto views = in_call(*first->stream, [&] { return match.entry->program->run(call); });
    if (!views) return nb::borrow(miss());

    auto output = [&, &objects = objects](size_t k) {
        const auto& leaf = how.targets.at(k);
        return result_of(std::move(views->at(k)), leaf ? nb::handle(objects[*leaf]) : nb::handle(), *first);
    };
    if (how.assemble.is_none()) return output(0);
    nb::list outputs;
    for (size_t k = 0; k < views->size(); k++) outputs.append(output(k));
    return call_python(how.assemble, nb::make_tuple(outputs, objects));
}

nb::object find(const nb::list& candidates, const std::vector<nb::object>& objects, const Stream& stream) {
    Leaves leaves(objects, true);
    const Match match(candidates, leaves, stream);
    if (!match.entry) return nb::none();
    return nb::make_tuple(match.entry->owner, Data(*match.data));
}

nb::object describe(nb::handle leaf, bool contents) {
    std::string bytes;
    if (!(contents ? describe_contents(leaf, bytes) : describe_form(leaf, bytes))) return nb::none();
    return nb::bytes(bytes.data(), bytes.size());
}

using Indices = std::vector<size_t>;
using ControlFields = std::tuple<Indices, std::optional<size_t>, std::optional<size_t>, bool, size_t, size_t>;
using StepFields = std::tuple<std::shared_ptr<Pipeline>, size_t, size_t, std::vector<uint32_t>, Indices, size_t, size_t,
                              bool, bool, ControlFields>;

std::shared_ptr<Program> make_program(std::shared_ptr<Stream> stream,
                                      const std::vector<std::tuple<Program::Role, size_t>>& image_fields,
                                      const std::vector<StepFields>& step_fields, Indices outputs,
                                      const nb::list& tables) {
    std::vector<Program::Image> images;
    std::vector<Program::Step> steps;
    std::vector<View> constants;
    images.reserve(image_fields.size());
    steps.reserve(step_fields.size());
    for (const auto& [role, number] : image_fields) images.push_back({role, number});
    for (const auto& [pipeline, start, bytes, offsets, bound, reads, nested, keeps, upright, fields] : step_fields) {
        const auto control = std::apply([](const auto&... each) { return Program::Control{each...}; }, fields);
        steps.push_back(
            {pipeline, start, bytes, UniformOffsets::of(offsets), bound, reads, nested, keeps, upright, control});
    }
    for (const nb::handle table : tables) constants.push_back(*view_of(table));
    return std::make_shared<Program>(std::move(stream), std::move(images), std::move(steps), std::move(outputs),
                                     std::move(constants));
}

nb::object run_program(Program& program, const nb::object& context, const Data& data, const nb::tuple& inputs,
                       const nb::tuple& targets, bool paced, std::shared_ptr<Timestamps> stamps) {
    Program::Call call{data, {}, {}, paced, std::move(stamps)};
    for (const nb::handle input : inputs) call.inputs.push_back(view_of(input));
    for (const nb::handle target : targets) call.targets.push_back(target.is_none() ? nullptr : view_of(target));
    auto views = in_call(*program.stream, [&] { return program.run(call); });
    if (!views) return nb::none();
    nb::list outputs;
    const Tensor like{{}, program.stream, context};
    for (size_t k = 0; k < views->size(); k++) outputs.append(result_of(std::move((*views)[k]), targets[k], like));
    return outputs;
}

using GuardFields = std::tuple<size_t, bool, nb::bytes>;
using BinderFields =
    std::tuple<std::shared_ptr<Function>, nb::object, std::vector<std::tuple<bool, size_t, size_t>>, size_t>;
using RepeatFields = std::tuple<Indices, std::vector<std::optional<size_t>>, bool, nb::object>;

void make_data(Data* place, const nb::bytes& fixed, const std::vector<nb::bytes>& tables) {
    Data data{std::string(bytes_of(fixed)), {}};
    for (const nb::bytes& table : tables) data.tables.push_back(std::make_shared<Part>(bytes_of(table)));
    new (place) Data(std::move(data));
}

Binder binder_of(const BinderFields& fields) {
    const auto& [function, variant, spans, own_bytes] = fields;
    Binder binder{function, variant, {}, own_bytes};
    for (const auto& [is_table, start, room] : spans) binder.places.push_back({is_table, start, room});
    return binder;
}

void make_entry(Entry* place, nb::object owner, std::shared_ptr<Program> program, uint64_t serial, Data data,
                const std::vector<GuardFields>& guards, const std::vector<BinderFields>& binders,
                const std::optional<RepeatFields>& repeat) {
    Entry entry{std::move(owner), std::move(program), serial, std::move(data), {}, {}, {}, tick()};
    for (const auto& [leaf, contents, expected] : guards)
        entry.guards.push_back({leaf, contents, std::string(bytes_of(expected))});
    for (const BinderFields& fields : binders) entry.binders.push_back(binder_of(fields));
    if (repeat) entry.repeat = std::apply([](const auto&... fields) { return Repeat{fields...}; }, *repeat);
    new (place) Entry(std::move(entry));
}

// An entry may be in a cycle with its operator, which the garbage collector must be able to follow.
int traverse_entry(PyObject* self, visitproc visit, void* arg) {
    Py_VISIT(Py_TYPE(self));
    if (!nb::inst_ready(self)) return 0;
    const Entry& entry = *nb::inst_ptr<Entry>(self);
    Py_VISIT(entry.owner.ptr());
    if (entry.repeat) Py_VISIT(entry.repeat->assemble.ptr());
    return 0;
}

}  // namespace

void bind_calls(nb::module_& module) {
    using Role = Program::Role;
    nb::enum_<Role>(module, "Role")
        .value("INPUT", Role::INPUT)
        .value("UNALIGNED_INPUT", Role::UNALIGNED_INPUT)
        .value("OUTPUT", Role::OUTPUT)
        .value("HOST_OUTPUT", Role::HOST_OUTPUT)
        .value("SCRATCH", Role::SCRATCH)
        .value("CONSTANT", Role::CONSTANT)
        .value("LATE_TABLE", Role::LATE_TABLE)
        .value("LIST", Role::LIST);

    nb::class_<Data>(module, "Data").def("__init__", make_data);

    const nb::arg one;
    nb::class_<Program>(module, "Program")
        .def(nb::new_(&make_program))
        .def("within_limit", [](const Program& program, const Data& data) { return program.within_limit(data.fixed); })
        .def("run", run_program, one, one, one, one, one, nb::arg().none());

    nb::class_<Function>(module, "Function", nb::is_weak_referenceable())
        .def(nb::init<nb::object, std::vector<std::optional<size_t>>, nb::tuple, bool>());

    nb::class_<Expiry>(module, "Expiry")
        .def(nb::new_([] { return std::make_shared<Expiry>(); }))
        .def_rw("expired", &Expiry::expired);

    static const std::array<PyType_Slot, 2> slots{{{Py_tp_traverse, reinterpret_cast<void*>(traverse_entry)}, {}}};
    nb::class_<Entry>(module, "Entry", nb::type_slots(slots.data()))
        .def("__init__", make_entry, one, one, one, one, one, one, nb::arg().none())
        .def_ro("owner", &Entry::owner)
        .def_rw("expiry", &Entry::expiry)
        .def_prop_ro("expired", &Entry::expired)
        .def_ro("last_used", &Entry::last_used);

    nb::class_<Flattener>(module, "Flattener")
        .def(nb::init<nb::object>())
        .def("flatten",
             [](Flattener& flattener, const nb::tuple& args, const nb::dict& kwargs) {
                 const Flattened flat = flattener.flatten(args, kwargs);
                 return nb::make_tuple(flat.key, flat.leaves);
             })
        .def("repeat", repeat);

    module.attr("MISS") = miss();
    module.def("set_numpy_types", set_numpy_types).def("find", find).def("describe", describe, nb::arg().none(), one);
}

}  // namespace vkvision
