#include "transfer.hpp"

#include "gil.hpp"
#include "host_copy.hpp"

namespace vkvision {
namespace {

constexpr size_t BANDS_IN_FLIGHT = 8, SMALL_STAGING_BYTES = size_t{256} << 10, WORTH_RELEASING_GIL_BYTES = 16384;
constexpr size_t MAX_UPDATE_BYTES = 65536;

Rows spaced_rows(const View& view) {
    const Rows rows = view.rows();
    if (!rows.evenly_spaced()) throw std::invalid_argument("the rows of a transfer must be evenly spaced");
    return rows;
}

int64_t band_rows(const Stream& stream, const Rows& rows, int64_t first) {
    const int64_t most = std::max<int64_t>(static_cast<int64_t>(stream.band_bytes) / rows.pitch, 1);
    return std::min(most, rows.planes * rows.height - first);
}

size_t bytes_of(const Rows& rows, int64_t count) {
    return static_cast<size_t>((count - 1) * rows.pitch + rows.row_bytes());
}

// Intel's Macs copy any other number of bytes one at a time. Blocks end on whole words, so there is room.
size_t whole_words(const View& view, size_t bytes) {
    return (view.offset | view.rows().pitch) % 4 == 0 ? round_up<size_t>(bytes, 4) : bytes;
}

// Staging comes in few sizes, so that any transfer can use what another has left.
Lease lease_band(Stream& stream, Pool& pool, size_t bytes) {
    const size_t small = std::min(SMALL_STAGING_BYTES, stream.band_bytes);
    return stream.lease_staging(pool, bytes <= small ? small : std::max(bytes, stream.band_bytes));
}

void copy_on_host(const RowCopy& copy) {
    if (copy.rows * copy.row_bytes < WORTH_RELEASING_GIL_BYTES)
        copy_rows(copy);
    else
        without_gil([&] { copy_rows(copy); });
}

void write(const Block& block, int64_t start, const Rows& rows, int64_t count, const char* from, std::ptrdiff_t pitch) {
    char* to = block.buffer->host_range(block.offset + static_cast<size_t>(start), bytes_of(rows, count));
    copy_on_host({to, rows.pitch, from, pitch, static_cast<size_t>(count), static_cast<size_t>(rows.row_bytes())});
}

void read(const Block& block, int64_t start, const Rows& rows, int64_t count, char* to, std::ptrdiff_t pitch) {
    const char* from = block.buffer->host_range(block.offset + static_cast<size_t>(start), bytes_of(rows, count));
    block.buffer->invalidate();
    copy_on_host({to, pitch, from, rows.pitch, static_cast<size_t>(count), static_cast<size_t>(rows.row_bytes())});
}

// Gives back the staging whose copies have run. The CPU writes to what the pool hands out, so no work may use that.
void retire_uploads(Stream& stream) {
    while (!stream.uploading.empty()) {
        const uint64_t ticket = stream.uploading.front()->ticket;
        if (stream.queue.done(ticket))
            stream.uploading.pop_front();
        else if (stream.uploading.size() >= BANDS_IN_FLIGHT)
            stream.queue.wait(ticket);
        else
            return;
    }
}

}  // namespace

void upload(Stream& stream, const char* pixels, std::ptrdiff_t pitch, const View& target) {
    const Rows rows = spaced_rows(target);
    const int64_t total = rows.planes * rows.height;
    stream.log.add("upload", static_cast<uint64_t>(total * rows.row_bytes()));
    if (target.block->buffer->mapped && stream.queue.done(target.block->ticket)) {
        write(*target.block, target.offset, rows, total, pixels, pitch);
        return;
    }
    // A few words need neither staging nor a submission of their own.
    if (bytes_of(rows, total) <= MAX_UPDATE_BYTES && (target.offset | rows.row_bytes()) % 4 == 0) {
        std::string bytes(bytes_of(rows, total), 0);
        copy_rows({bytes.data(), rows.pitch, pixels, pitch, static_cast<size_t>(total),
                   static_cast<size_t>(rows.row_bytes())});
        stream.update_bytes(*target.block, static_cast<size_t>(target.offset), std::move(bytes));
        return;
    }
    for (int64_t first = 0; first < total;) {
        const int64_t count = band_rows(stream, rows, first);
        retire_uploads(stream);
        const Lease staging = lease_band(stream, *stream.uploads, bytes_of(rows, count));
        write(*staging, 0, rows, count, pixels + first * pitch, pitch);
        const size_t bytes = target.owns_padding ? whole_words(target, bytes_of(rows, count)) : bytes_of(rows, count);
        stream.copy_bytes(*staging, 0, *target.block, static_cast<size_t>(target.offset + first * rows.pitch), bytes);
        stream.uploading.push_back(staging);
        stream.queue.submit();
        first += count;
    }
}

Download::Download(std::shared_ptr<Stream> stream, View source)
    : stream(std::move(stream)), rows(spaced_rows(source)), source(std::move(source)) {}

void Download::queue_band() {
    const int64_t count = band_rows(*stream, rows, queued_rows);
    Lease staging = lease_band(*stream, *stream->downloads, bytes_of(rows, count));
    stream->copy_bytes(*source.block, static_cast<size_t>(source.offset + queued_rows * rows.pitch), *staging, 0,
                       whole_words(source, bytes_of(rows, count)));
    underway.push_back({std::move(staging), queued_rows, count});
    queued_rows += count;
}

void Download::start() {
    while (!all_queued()) queue_band();
    stream->queue.submit();
}

void Download::finish(char* pixels, std::ptrdiff_t pitch) {
    stream->log.add("download", static_cast<uint64_t>(rows.planes * rows.height * rows.row_bytes()));
    if (!staged()) {
        stream->queue.wait(source.block->ticket);
        read(*source.block, source.offset, rows, rows.planes * rows.height, pixels, pitch);
    }
    while (!all_queued() || !underway.empty()) {
        while (!all_queued() && underway.size() < BANDS_IN_FLIGHT) {
            queue_band();
            stream->queue.submit();
        }
        const Band& band = underway.front();
        stream->queue.wait(band.staging->ticket);
        read(*band.staging, 0, rows, band.count, pixels + band.first * pitch, pitch);
        underway.pop_front();
    }
}

}  // namespace vkvision
