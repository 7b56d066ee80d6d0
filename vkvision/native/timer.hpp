// A call that is made soon, from another thread.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace vkvision {

class Timer {
public:
    // The action returns whether it wants to be called again.
    Timer(std::chrono::microseconds delay, std::function<bool()> action) : delay(delay), action(std::move(action)) {}
    Timer(const Timer&) = delete;
    Timer& operator=(const Timer&) = delete;
    ~Timer() { stop(); }

    // Asks for the call. Asking again in the meantime changes nothing.
    void set() {
        if (due.exchange(true)) return;
        const std::scoped_lock lock(mutex);
        if (!stopped && !thread.joinable()) thread = std::thread([this] { serve(); });
        changed.notify_one();
    }

    void stop() {
        {
            const std::scoped_lock lock(mutex);
            stopped = true;
        }
        changed.notify_one();
        if (thread.joinable()) thread.join();
    }

private:
    bool wait_until_due() {
        std::unique_lock lock(mutex);
        changed.wait(lock, [this] { return due || stopped; });
        return !stopped;
    }

    void serve() {
        while (wait_until_due()) {
            std::this_thread::sleep_for(delay);
            due = false;
            if (action()) due = true;
        }
    }

    std::chrono::microseconds delay;
    std::function<bool()> action;
    std::atomic<bool> due{false};
    bool stopped = false;
    std::mutex mutex;
    std::condition_variable changed;
    std::thread thread;
};

}  // namespace vkvision
