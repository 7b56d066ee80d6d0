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

Band all_of(const Rows& rows) { return {0, 0, rows.planes * rows.height, rows.row_bytes()}; }

// The first band follows an empty one, and after the last comes one of no rows.
Band band_after(const Band& last, const Rows& rows, const Stream& stream) {
    const int64_t most = round_up(static_cast<int64_t>(stream.band_bytes), CHUNK);
    const int64_t byte = (last.byte + last.row_bytes) % rows.row_bytes(), row = last.row + (byte == 0 ? last.rows : 0);
    const int64_t count = std::min(std::max<int64_t>(most / rows.pitch, 1), rows.planes * rows.height - row);
    return {row, byte, count, std::min(rows.row_bytes() - byte, most)};
}

size_t bytes_of(const Rows& rows, const Band& band) {
    return static_cast<size_t>((band.rows - 1) * rows.pitch + band.row_bytes);
}

size_t start_of(const View& view, const Rows& rows, const Band& band) {
    return static_cast<size_t>(view.offset + band.row * rows.pitch + band.byte);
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

// The band is at `start` in the block, and the pointer is to the first of all the pixels.
void write(const Block& block, size_t start, const Rows& rows, const Band& band, const char* from,
           std::ptrdiff_t pitch) {
    char* to = block.buffer->host_range(block.offset + start, bytes_of(rows, band));
    copy_on_host({to, rows.pitch, from + band.row * pitch + band.byte, pitch, static_cast<size_t>(band.rows),
                  static_cast<size_t>(band.row_bytes)});
}

void read(const Block& block, size_t start, const Rows& rows, const Band& band, char* to, std::ptrdiff_t pitch) {
    const char* from = block.buffer->host_range(block.offset + start, bytes_of(rows, band));
    block.buffer->invalidate();
    copy_on_host({to + band.row * pitch + band.byte, pitch, from, rows.pitch, static_cast<size_t>(band.rows),
                  static_cast<size_t>(band.row_bytes)});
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
    const Band all = all_of(rows);
    if (all.rows == 0) return;
    stream.log.add("upload", static_cast<uint64_t>(all.rows * all.row_bytes));
    if (target.block->buffer->mapped && stream.queue.done(target.block->ticket)) {
        write(*target.block, start_of(target, rows, all), rows, all, pixels, pitch);
        return;
    }
    // A few words need neither staging nor a submission of their own.
    if (bytes_of(rows, all) <= MAX_UPDATE_BYTES && (target.offset | rows.row_bytes()) % 4 == 0) {
        std::string bytes(bytes_of(rows, all), 0);
        copy_rows({bytes.data(), rows.pitch, pixels, pitch, static_cast<size_t>(all.rows),
                   static_cast<size_t>(rows.row_bytes())});
        stream.update_bytes(*target.block, static_cast<size_t>(target.offset), std::move(bytes));
        return;
    }
    for (Band band = band_after({}, rows, stream); band.rows > 0; band = band_after(band, rows, stream)) {
        retire_uploads(stream);
        const size_t bytes = bytes_of(rows, band);
        const Lease staging = lease_band(stream, *stream.uploads, bytes);
        write(*staging, 0, rows, band, pixels, pitch);
        stream.copy_bytes(*staging, 0, *target.block, start_of(target, rows, band),
                          target.owns_padding ? whole_words(target, bytes) : bytes);
        stream.uploading.push_back(staging);
        stream.queue.submit();
    }
}

Download::Download(std::shared_ptr<Stream> stream, View source)
    : stream(std::move(stream)),
      rows(spaced_rows(source)),
      source(std::move(source)),
      next(band_after({}, rows, *this->stream)) {}

void Download::queue_band() {
    const size_t bytes = bytes_of(rows, next);
    Lease staging = lease_band(*stream, *stream->downloads, bytes);
    stream->copy_bytes(*source.block, start_of(source, rows, next), *staging, 0, whole_words(source, bytes));
    underway.emplace_back(next, std::move(staging));
    next = band_after(next, rows, *stream);
}

void Download::start() {
    while (!all_queued()) queue_band();
    stream->queue.submit();
}

void Download::finish(char* pixels, std::ptrdiff_t pitch) {
    stream->log.add("download", static_cast<uint64_t>(rows.planes * rows.height * rows.row_bytes()));
    if (!staged() && rows.planes > 0) {
        stream->queue.wait(source.block->ticket);
        read(*source.block, static_cast<size_t>(source.offset), rows, all_of(rows), pixels, pitch);
    }
    while (!all_queued() || !underway.empty()) {
        while (!all_queued() && underway.size() < BANDS_IN_FLIGHT) {
            queue_band();
            stream->queue.submit();
        }
        const auto& [band, staging] = underway.front();
        stream->queue.wait(staging->ticket);
        read(*staging, 0, rows, band, pixels, pitch);
        underway.pop_front();
    }
}

}  // namespace vkvision
