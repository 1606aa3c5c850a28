// Threads that each own a worker, and take jobs from one queue.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <memory>
#include <thread>

namespace metafuse {

template <class Worker>
class Lanes {
 public:
  /// A lane calls `open` on its own thread, for its first job. The token says when to give up.
  using Open = std::function<std::unique_ptr<Worker>(std::stop_token)>;

  explicit Lanes(Open open) : open_(std::move(open)) {}
  Lanes(const Lanes&) = delete;
  Lanes& operator=(const Lanes&) = delete;
  ~Lanes() {
    for (std::jthread& thread : threads_) thread.request_stop();
  }

  int32_t count() const { return static_cast<int32_t>(threads_.size()); }
  void add_lane() {
    threads_.emplace_back(
        [this, &worker = workers_.emplace_back()](const std::stop_token& stop) { serve(worker, stop); });
  }

  /// The future gives what job(worker) returns or throws. An urgent job goes before all that wait.
  template <class Job>
  auto submit(Job job, bool is_urgent = false) {
    std::packaged_task<std::invoke_result_t<Job, Worker&>(std::unique_ptr<Worker>&, const std::stop_token&)>
        task([this, job = std::move(job)](std::unique_ptr<Worker>& worker, const std::stop_token& stop) {
          if (!worker) worker = open_(stop);
          return job(*worker);
        });
    auto future = task.get_future();
    const std::scoped_lock lock(mutex_);
    waiting_.emplace(is_urgent ? waiting_.begin() : waiting_.end(), std::move(task));
    has_work_.notify_one();
    return future;
  }

 private:
  using Task = std::move_only_function<void(std::unique_ptr<Worker>&, const std::stop_token&)>;

  void serve(std::unique_ptr<Worker>& worker, const std::stop_token& stop) {
    while (true) {
      std::unique_lock lock(mutex_);
      has_work_.wait(lock, stop, [this] { return !waiting_.empty(); });
      if (stop.stop_requested()) return;
      Task task = std::move(waiting_.front());
      waiting_.pop_front();
      lock.unlock();
      task(worker, stop);
    }
  }

  Open open_;
  std::mutex mutex_;
  std::condition_variable_any has_work_;
  std::deque<Task> waiting_;
  /// They outlive every thread, because closing cuBLAS would spoil another thread's capture of a graph.
  std::deque<std::unique_ptr<Worker>> workers_;
  std::vector<std::jthread> threads_;
};

}  // namespace metafuse
