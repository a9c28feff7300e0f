// A minimal stand-in for an engine's job system. Throng needs only the `run` function.

#pragma once

#include <throng.h>

#include <atomic>
#include <barrier>
#include <thread>
#include <vector>

class Jobs {
public:
    // The calling thread is one of the workers.
    explicit Jobs(uint32_t workers) : meeting_(workers) {
        for (uint32_t worker = 1; worker < workers; ++worker) {
            threads_.emplace_back([this, worker] {
                for (meeting_.arrive_and_wait(); job_; meeting_.arrive_and_wait()) work(worker);
            });
        }
    }

    ~Jobs() {
        job_ = nullptr;
        meeting_.arrive_and_wait();
        for (std::thread& thread : threads_) thread.join();
    }

    static void run(void* user, uint32_t tasks, ThrongJob job, void* context) {
        Jobs& self = *static_cast<Jobs*>(user);
        self.tasks_ = tasks;
        self.job_ = job;
        self.context_ = context;
        self.next_ = 0;
        self.done_ += tasks;
        self.meeting_.arrive_and_wait();
        self.work(0);
    }

    uint64_t tasks_done() const { return done_; }

private:
    void work(uint32_t worker) {
        for (uint32_t task = next_++; task < tasks_; task = next_++) job_(context_, task, worker);
        meeting_.arrive_and_wait();
    }

    std::barrier<> meeting_;
    std::vector<std::thread> threads_;
    std::atomic<uint32_t> next_ = 0;
    uint32_t tasks_ = 0;
    uint64_t done_ = 0;
    ThrongJob job_ = nullptr;
    void* context_ = nullptr;
};
