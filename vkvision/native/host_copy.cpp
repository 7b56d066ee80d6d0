#include "host_copy.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstring>
#include <memory>
#include <mutex>
#include <thread>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace vkvision {
namespace {

constexpr size_t PIECE_BYTES = 64 << 10, WORTH_SHARING_BYTES = 512 << 10, WORTH_STREAMING_ROW_BYTES = 1024;
constexpr unsigned MAX_HELPERS = 7;
// Copies come in bursts, a band at a time, and waking a thread takes as long as a band does.
constexpr std::chrono::microseconds STAY_AWAKE(300);

// Copies past the cache, which saves reading the target first: a third faster where memory is the limit.
void stream_bytes(char* to, const char* from, size_t bytes) {
    size_t done = 0;
#ifdef __SSE2__
    done = std::min(bytes, -reinterpret_cast<size_t>(to) % 16);
    std::memcpy(to, from, done);
    for (; done + 16 <= bytes; done += 16)
        _mm_stream_si128(reinterpret_cast<__m128i*>(to + done),
                         _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + done)));
#endif
    std::memcpy(to + done, from + done, bytes - done);
}

void finish_streaming() {
#ifdef __SSE2__
    _mm_sfence();
#endif
}

// A copy cut into pieces, which any thread may claim.
class Job {
public:
    explicit Job(const RowCopy& copy) : copy(copy), piece_rows(std::max<size_t>(PIECE_BYTES / copy.row_bytes, 1)) {}

    void work() {
        for (size_t first; (first = claimed.fetch_add(piece_rows)) < copy.rows;) {
            size_t last = std::min(first + piece_rows, copy.rows);
            for (std::ptrdiff_t row = std::ptrdiff_t(first); row < std::ptrdiff_t(last); row++)
                copy_row(copy.to + row * copy.to_pitch, copy.from + row * copy.from_pitch);
            finish_streaming();
            copied += last - first;
        }
    }
    bool finished() const { return copied == copy.rows; }

private:
    void copy_row(char* to, const char* from) const {
        if (copy.rows * copy.row_bytes >= WORTH_SHARING_BYTES && copy.row_bytes >= WORTH_STREAMING_ROW_BYTES)
            stream_bytes(to, from, copy.row_bytes);
        else
            std::memcpy(to, from, copy.row_bytes);
    }

    RowCopy copy;
    size_t piece_rows;
    std::atomic<size_t> claimed{0}, copied{0};
};

// Threads that join the latest job. Its owner works too, so it ends even if none of them turns up.
class Helpers {
public:
    Helpers() {
        unsigned count = std::min(std::thread::hardware_concurrency() / 2, MAX_HELPERS);
        for (unsigned i = 0; i < count; i++) std::thread([this] { serve(); }).detach();
    }

    void offer(std::shared_ptr<Job> job) {
        {
            std::lock_guard lock(mutex);
            latest = std::move(job);
            offers++;
        }
        offered.notify_all();
    }

private:
    void serve() {
        for (size_t seen = 0;;) {
            auto until = std::chrono::steady_clock::now() + STAY_AWAKE;
            while (offers == seen && std::chrono::steady_clock::now() < until) std::this_thread::yield();
            std::unique_lock lock(mutex);
            offered.wait(lock, [&] { return offers != seen; });
            seen = offers;
            std::shared_ptr<Job> job = latest;
            lock.unlock();
            job->work();
        }
    }

    std::mutex mutex;
    std::condition_variable offered;
    std::atomic<size_t> offers{0};
    std::shared_ptr<Job> latest;
};

}  // namespace

void copy_rows(const RowCopy& copy) {
    auto job = std::make_shared<Job>(copy);
    if (copy.rows * copy.row_bytes >= WORTH_SHARING_BYTES) {
        static auto* helpers =
            std::make_unique<Helpers>().release();  // never destroyed: its threads sleep until the process ends
        helpers->offer(job);
    }
    job->work();
    while (!job->finished()) std::this_thread::yield();
}

}  // namespace vkvision
