// Moving pixels between the host and views whose rows are evenly spaced. An upload overwrites what lies between rows.
//
// Staged images move in bands, so that the CPU copies one band while the bus carries another.
#pragma once

#include "stream.hpp"

namespace vkvision {

// Some rows, or a piece of one that is longer than a band may be.
struct Band {
    int64_t row = 0, byte = 0, rows = 0, row_bytes = 0;
};

// The pixels may change as soon as this returns.
void upload(Stream& stream, const char* pixels, std::ptrdiff_t pitch, const View& target);

// A view's pixels on their way to the host. Readable memory is read where it is.
class Download {
public:
    Download(std::shared_ptr<Stream> stream, View source);

    // Queues all of it now, at the price of staging for all of it. This is optional.
    void start();
    void finish(char* pixels, std::ptrdiff_t pitch);

    const std::shared_ptr<Stream> stream;
    const Rows rows;

private:
    bool staged() const { return !source.block->buffer->mapped || !source.block->buffer->readable; }
    bool all_queued() const { return !staged() || next.rows == 0; }
    void queue_band();

    View source;
    std::deque<std::pair<Band, Lease>> underway;  // each with its staging
    Band next;
};

}  // namespace vkvision
