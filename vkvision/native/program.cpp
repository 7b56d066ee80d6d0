#include "program.hpp"

#include <cstring>
#include <utility>

#include "copy.hpp"
#include "packed.hpp"
#include "transfer.hpp"

namespace vkvision {
namespace {

constexpr size_t MAX_ROUNDS_AT_ONCE = 16, LEAST_ROOM = 256;
constexpr size_t ENTRIES = 2;  // the axis of a list that has its head and its entries

std::string_view part_of(std::string_view data, size_t start, size_t bytes) {
    if (start + bytes > data.size()) throw std::out_of_range("not the data of this program");
    return data.substr(start, bytes);
}

template <class Item>
Item item_at(std::string_view data, size_t start) {
    Item item;
    std::memcpy(&item, part_of(data, start, sizeof item).data(), sizeof item);
    return item;
}

Form form_of(std::string_view data, size_t image) { return item_at<Form>(data, image * sizeof(Form)); }

bool same_place(const View& a, const View& b) {
    return a.block == b.block && a.offset == b.offset && a.strides == b.strides;
}

size_t room_of(const View& list) { return static_cast<size_t>(list.form.shape[ENTRIES]) - 1; }

// Lists come in four sizes to an octave, so that one call's memory serves the next.
size_t room_for(size_t count) {
    size_t step = LEAST_ROOM;
    while (8 * step <= count) step *= 2;
    return round_up(std::max<size_t>(count, 1), step);
}

}  // namespace

Program::Program(std::shared_ptr<Stream> stream, std::vector<Image> images, std::vector<Step> steps,
                 std::vector<size_t> outputs, std::vector<View> constants)
    : stream(std::move(stream)),
      images(std::move(images)),
      steps(std::move(steps)),
      outputs(std::move(outputs)),
      constants(std::move(constants)) {}

std::vector<size_t> Program::scratch_sizes(std::string_view data) const {
    std::vector<size_t> sizes;
    for (size_t i = 0; i < images.size(); i++) {
        if (images[i].role != Role::SCRATCH) continue;
        sizes.resize(std::max(sizes.size(), images[i].number + 1));
        sizes[images[i].number] = std::max(sizes[images[i].number], dense_bytes(form_of(data, i)));
    }
    return sizes;
}

bool Program::within_limit(std::string_view data) const {
    const std::optional<size_t> limit = stream->images->limit;
    if (!limit) return true;
    size_t total = 0;
    for (const size_t bytes : scratch_sizes(data)) total += size_class(bytes);
    for (size_t i = 0; i < images.size(); i++)
        if (images[i].role != Role::SCRATCH) total += size_class(dense_bytes(form_of(data, i)));
    return total <= *limit;
}

View Program::on_device(Part& table, const Form& form) const {
    if (table.uploaded.block) return table.uploaded;
    View view = stream->allocate(form, stream->device->limits.binding_bytes);
    const Rows rows = view.rows();
    const auto bytes = static_cast<size_t>(rows.planes * rows.height * rows.row_bytes());
    upload(*stream, part_of(table.bytes, 0, bytes).data(), rows.row_bytes(), view);
    return table.uploaded = view;
}

// A dense temporary stands in for a view that a shader cannot use in place, and for a target in an input's memory.
// That of an input is scratch, so that crops of all sizes share one block.
std::vector<View> Program::place(const Call& call) const {
    const size_t most = stream->device->limits.binding_bytes;
    auto inputs_in = [&](const View& target) {
        return std::count_if(call.inputs.begin(), call.inputs.end(),
                             [&](const View* input) { return input->block == target.block; });
    };
    std::vector<View> views(images.size());
    for (size_t k = 0; k < outputs.size(); k++) {
        const View* target = call.targets.at(k);
        const auto& [role, number] = images.at(outputs[k]);
        if (role == Role::LIST) continue;
        if (role == Role::INPUT) {  // which is changed in place
            const View& input = *call.inputs.at(number);
            const bool direct =
                target && same_place(*target, input) && target->writable(most) && inputs_in(*target) == 1;
            views[outputs[k]] = direct ? input : duplicate(*stream, input, most);
        } else if (target && target->writable(most) && inputs_in(*target) == 0) {
            views[outputs[k]] = *target;
        } else {
            const Form form = form_of(call.data.fixed, outputs[k]);
            views[outputs[k]] = role == Role::OUTPUT ? stream->allocate(form, most) : stream->allocate_on_host(form);
        }
    }

    std::vector<Lease> scratch;
    for (const size_t bytes : scratch_sizes(call.data.fixed)) scratch.push_back(stream->lease_scratch(bytes));
    for (size_t i = 0; i < images.size(); i++) {
        const auto& [role, number] = images[i];
        if (views[i].block || role == Role::LIST) continue;
        if (role == Role::INPUT || role == Role::UNALIGNED_INPUT) {
            const View& input = *call.inputs.at(number);
            if (input.readable(most, role == Role::UNALIGNED_INPUT)) {
                views[i] = input;
                continue;
            }
            views[i] = View::dense(stream->lease_scratch(dense_bytes(input.form)), input.form);
            copy_view(*stream, input, views[i]);
        } else if (role == Role::SCRATCH) {
            views[i] = View::dense(scratch[number], form_of(call.data.fixed, i));
        } else if (role == Role::CONSTANT) {
            views[i] = constants.at(number);
        } else {
            views[i] = on_device(*call.data.tables.at(number), form_of(call.data.fixed, i));
        }
    }
    return views;
}

Launch Program::launch_of(size_t number, std::string_view data, const std::vector<View>& views) const {
    const Step& step = steps.at(number);
    Launch launch{step.pipeline,
                  item_at<Grid>(data, images.size() * sizeof(Form) + number * sizeof(Grid)),
                  part_of(data, step.values_start, step.value_bytes),
                  step.value_offsets,
                  {},
                  step.reads,
                  step.images.size()};
    for (size_t i = 0; i < launch.count; i++) {
        const View& view = views.at(step.images[i]);
        launch.bindings.at(i) = step.upright ? view.upright_binding() : view.binding();
    }
    return launch;
}

// Leases the lists that a step is the first to bind, and clears what it wants cleared.
void Program::prepare(const Step& step, const Call& call, std::vector<View>& views, Counts& counts) const {
    auto is_list = [&](size_t image) { return images[image].role == Role::LIST; };
    size_t room = 0;
    if (step.control.waits) room = room_for(counts.wait_for(views.at(step.images.at(*step.control.waits))));
    for (const size_t image : step.images) {
        if (views[image].block) {
            if (room == 0 && is_list(image)) room = room_of(views[image]);
            continue;
        }
        if (room == 0) throw std::logic_error("a list has nothing to take its room from");
        Form form = form_of(call.data.fixed, image);
        form.shape[ENTRIES] = static_cast<int64_t>(std::min(room, images[image].number)) + 1;
        views[image] = stream->allocate(form, stream->device->limits.binding_bytes);
    }
    for (const size_t binding : step.control.clears) {
        const View& view = views.at(step.images.at(binding));
        stream->fill_words(*view.block, 0, dense_bytes(view.form), 0);
    }
}

void Program::dispatch_step(size_t number, const Call& call, const std::vector<View>& views, Counts& counts) const {
    const Step& step = steps.at(number);
    Launch launch = launch_of(number, call.data.fixed, views);
    if (step.control.along) {
        const View& list = views.at(step.images.at(*step.control.along));
        launch.grid.groups[0] = static_cast<uint32_t>((room_of(list) + launch.grid.step[0] - 1) / launch.grid.step[0]);
        if (step.control.indirect) return counts.dispatch(launch, list);
    }
    if (!step.pipeline->own) return stream->dispatch(launch, call.paced);
    std::vector<const View*> bound;
    bound.reserve(step.images.size());
    for (const size_t image : step.images) bound.push_back(&views.at(image));
    dispatch_packed(*stream, launch, bound, step.keeps, call.paced);
}

// The first round has run. Rounds after the last that is needed do nothing, and cost less than waits would.
void Program::repeat(size_t last, const Call& call, const std::vector<View>& views, Counts& counts) const {
    const Control& control = steps[last].control;
    const View& counted = views.at(steps[last].images.at(control.until));
    for (size_t rounds = 2; counts.wait_for(counted) > 0; rounds = std::min(2 * rounds, MAX_ROUNDS_AT_ONCE))
        for (size_t round = 0; round < rounds; round++)
            for (size_t number = last + 1 - control.repeat; number <= last; number++)
                dispatch_step(number, call, views, counts);
}

void Program::dispatch_nest(size_t first, const Call& call, const std::vector<View>& views) {
    const size_t end = first + steps[first].nested;
    std::vector<Block*> blocks;
    for (size_t number = first; number < end; number++)
        for (const size_t image : steps.at(number).images) blocks.push_back(views.at(image).block.get());
    auto launches = [&] {
        std::vector<Launch> all;
        all.reserve(end - first);
        for (size_t number = first; number < end; number++) all.push_back(launch_of(number, call.data.fixed, views));
        return all;
    };
    stream->dispatch_nested(nests[first], blocks, launches, call.paced);
}

std::optional<std::vector<View>> Program::run(const Call& call) {
    if (!within_limit(call.data.fixed)) return std::nullopt;
    std::vector<View> views;
    try {
        views = place(call);
    } catch (const OutOfMemory&) {
        return std::nullopt;
    }

    // A nest takes as long to make as hundreds of dispatches do to record, so a program that runs once has none.
    const bool nesting = std::exchange(has_run, true) && !call.stamps;
    Counts counts(*stream, call.paced);
    if (call.stamps) stream->timestamp(call.stamps, 0);
    for (size_t number = 0; number < steps.size();) {
        if (nesting && steps[number].nested > 0) {
            dispatch_nest(number, call, views);
            number += steps[number].nested;
            continue;
        }
        prepare(steps[number], call, views, counts);
        dispatch_step(number, call, views, counts);
        if (steps[number].control.repeat > 0) repeat(number, call, views, counts);
        number++;
        if (call.stamps) stream->timestamp(call.stamps, static_cast<uint32_t>(number));
    }

    std::vector<View> results;
    results.reserve(outputs.size());
    for (size_t k = 0; k < outputs.size(); k++) {
        const View &made = views[outputs[k]], *target = call.targets[k];
        if (target && !same_place(made, *target)) copy_view(*stream, made, *target);
        results.push_back(target ? *target : made);
        results.back().form.valid = form_of(call.data.fixed, outputs[k]).valid;
    }
    return results;
}

}  // namespace vkvision
