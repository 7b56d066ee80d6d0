#include "packed.hpp"

#include <cstring>

#include "copy.hpp"

namespace vkvision {

void dispatch_packed(Stream& stream, Launch& launch, const std::vector<const View*>& views, bool keeps, bool paced) {
    const std::optional<Interface>& own = launch.pipeline->own;
    if (!own) throw std::invalid_argument("not a user's shader");
    const std::string_view fills = launch.values.substr(own->push_bytes);
    launch.values = launch.values.substr(0, own->push_bytes);

    std::vector<std::pair<size_t, View>> temporaries;
    for (size_t i = 0; i < views.size(); i++) {
        const View* view = views[i];
        if (!view->packed() || view->offset % static_cast<int64_t>(ALIGNMENT) != 0) {
            temporaries.emplace_back(i, stream.allocate(view->form.packed(), stream.device->limits.binding_bytes));
            if (i < launch.reads || keeps) copy_view(stream, *view, temporaries.back().second);
            view = &temporaries.back().second;
        }
        const auto start = static_cast<size_t>(view->offset),
                   bytes = static_cast<size_t>(view->bounds().second) - start;
        launch.bindings.at(i) = {view->block.get(), start, round_up(bytes, own->bindings.at(i).second), {}};
    }
    for (size_t k = 0; k < fills.size() / 4; k++) {
        uint32_t word = 0;
        std::memcpy(&word, &fills[4 * k], sizeof word);
        const Binding& output = launch.bindings.at(launch.reads + k);
        stream.fill_words(*output.block, output.start, round_up<size_t>(output.bytes, 4), word);
    }

    stream.dispatch(launch, paced);
    for (const auto& [i, temporary] : temporaries)
        if (i >= launch.reads) copy_view(stream, temporary.unpacked(views[i]->form), *views[i]);
}

}  // namespace vkvision
