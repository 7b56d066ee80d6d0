// Counts that the device has made: waiting for them, and dispatching by them.
//
// A count is the first word of each plane of an image. Of several planes, the greatest holds.
#pragma once

#include "stream.hpp"

namespace vkvision {

// It serves one run of a Program, and leases its few words when they are first needed.
class Counts {
public:
    Counts(Stream& stream, bool paced) : stream(stream), paced(paced) {}

    uint32_t wait_for(const View& counted);
    // Dispatches only the workgroups of a grid that have one of the first so many runs. The host does not wait.
    void dispatch(Launch& launch, const View& counted);

private:
    void write(const View& counted, const Grid& part, const View& record);

    Stream& stream;
    bool paced;
    View on_host, on_device;
};

}  // namespace vkvision
