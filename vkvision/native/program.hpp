// A lowered plan. compiler/lowering.py decides everything in it; running it leases, binds and records.
#pragma once

#include "counts.hpp"
#include "stream.hpp"

namespace vkvision {

// Bytes that a binder has made. Those that are a table stay on the device from their first use.
struct Part {
    explicit Part(std::string_view bytes) : bytes(bytes) {}

    const std::string bytes;
    View uploaded;
};

// All that can be a late value. Pitches and the sizes of scratch memory follow from the forms.
struct Data {
    std::string fixed;  // a Form for each image, a Grid for each step, and then the steps' values
    std::vector<std::shared_ptr<Part>> tables;
};

class Program : public std::enable_shared_from_this<Program> {
public:
    // The rows of an UNALIGNED_INPUT may start anywhere in a chunk. A LIST is leased by the first step that binds it.
    enum class Role : uint8_t { INPUT, OUTPUT, HOST_OUTPUT, SCRATCH, CONSTANT, LATE_TABLE, UNALIGNED_INPUT, LIST };

    struct Image {
        Role role;
        size_t number;  // of the input, of the scratch block, of the constant or of the table; a list's most entries
    };

    // plan/steps.py says what these mean.
    struct Control {
        std::vector<size_t> clears;
        std::optional<size_t> waits, along;
        bool indirect;
        size_t repeat, until;
    };

    struct Step {
        std::shared_ptr<Pipeline> pipeline;
        size_t values_start, value_bytes;
        UniformOffsets value_offsets;
        std::vector<size_t> images;  // those that it only reads come first
        size_t reads;
        size_t nested;  // if not 0, so many steps from here on use only scratch and constants, and no late value
        bool keeps;     // see packed.hpp
        bool upright;   // its volumes are bound so
        Control control;
    };

    struct Call {
        const Data& data;
        std::vector<const View*> inputs;
        std::vector<const View*> targets;  // for each output, where it should end up, or null
        bool paced = false;
        std::shared_ptr<Timestamps> stamps;  // if given, the clock is read before the first step and after each
    };

    Program(std::shared_ptr<Stream> stream, std::vector<Image> images, std::vector<Step> steps,
            std::vector<size_t> outputs, std::vector<View> constants);

    // Whether the memory limit has room for all the images at once.
    bool within_limit(std::string_view data) const;
    // Returns the outputs; or, if there is no memory for them, nothing, and then no target has been written to.
    // If there is none for a list, it throws OutOfMemory.
    std::optional<std::vector<View>> run(const Call& call);

    const std::shared_ptr<Stream> stream;

private:
    std::vector<size_t> scratch_sizes(std::string_view data) const;
    View on_device(Part& table, const Form& form) const;
    std::vector<View> place(const Call& call) const;
    Launch launch_of(size_t number, std::string_view data, const std::vector<View>& views) const;
    void prepare(const Step& step, const Call& call, std::vector<View>& views, Counts& counts) const;
    void dispatch_step(size_t number, const Call& call, const std::vector<View>& views, Counts& counts) const;
    void repeat(size_t last, const Call& call, const std::vector<View>& views, Counts& counts) const;
    void dispatch_nest(size_t first, const Call& call, const std::vector<View>& views);

    std::vector<Image> images;
    std::vector<Step> steps;
    std::vector<size_t> outputs;
    std::vector<View> constants;
    std::unordered_map<size_t, Nest> nests;  // by first step
    bool has_run = false;
};

}  // namespace vkvision
