// A fiber runs one thread after another until one has to wait, and then stays with that thread while
// another fiber takes over. So a kernel with no barrier costs a function call per thread.
#include "tests/simt/threads.h"

#include <sanitizer/common_interface_defs.h>

#include <algorithm>
#include <array>
#include <boost/context/fiber.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <map>
#include <numeric>
#include <random>
#include <ranges>
#include <vector>

namespace metafuse::simt {
namespace {

namespace context = boost::context;

/// A fiber that is never unwound, and whose switches AddressSanitizer is told of.
class Fiber {
 public:
  explicit Fiber(std::function<void(Fiber&)> loop)
      : stack_(context::protected_fixedsize_stack(kStackBytes).allocate()) {
    other_ = context::fiber(std::allocator_arg, context::preallocated(stack_.sp, stack_.size, stack_),
                            context::protected_fixedsize_stack(kStackBytes),
                            [this, loop = std::move(loop)](context::fiber&& caller) {
                              other_ = std::move(caller);
                              __sanitizer_finish_switch_fiber(nullptr, &caller_bottom_, &caller_size_);
                              loop(*this);
                              return std::move(other_);
                            });
  }

  void resume() { switch_to(static_cast<char*>(stack_.sp) - stack_.size, stack_.size, nullptr, nullptr); }
  void suspend() { switch_to(caller_bottom_, caller_size_, &caller_bottom_, &caller_size_); }

 private:
  static constexpr size_t kStackBytes = size_t{256} << 10U;

  void switch_to(const void* bottom, size_t size, const void** left_bottom, size_t* left_size) {
    void* fake_stack = nullptr;
    __sanitizer_start_switch_fiber(&fake_stack, bottom, size);
    other_ = std::move(other_).resume();
    __sanitizer_finish_switch_fiber(fake_stack, left_bottom, left_size);
  }

  context::stack_context stack_;
  context::fiber other_;  ///< Whichever of the fiber and its caller is not running.
  const void* caller_bottom_ = nullptr;
  size_t caller_size_ = 0;
};

std::string describe(Site site) { return std::string(site.file) + ":" + std::to_string(site.line); }

class Scheduler {
 public:
  void run_grid(dim3 grid, uint32_t block_threads, Order order, const std::function<void()>& kernel) {
    kernel_ = &kernel;
    random_.seed();
    arrange(thread_order_, block_threads, order);
    arrange(lane_order_, kWarpSize, order);
    threads_.resize(block_threads);
    std::vector<uint32_t> blocks;
    arrange(blocks, grid.x * grid.y, order);
    for (const uint32_t block : blocks) {
      blockIdx = {block % grid.x, block / grid.x, 0};
      run_block();
    }
  }

  void wait_for_block(Site site) {
    Thread& self = threads_[threadIdx.x];
    self.site = site;
    self.state = State::at_barrier;
    if (++at_barrier_ == threads_.size()) {
      at_barrier_ = 0;
      for (const uint32_t index : std::views::reverse(thread_order_)) {
        if (threads_[index].site != site) {
          fail("threads wait at different barriers: " + describe(site) + " and " +
               describe(threads_[index].site));
        }
        wake(index);
      }
    }
    self.fiber->suspend();
  }

  Exchanged exchange_in_warp(uint32_t mask, uint64_t value, uint32_t source_lane, Site site) {
    const uint32_t lane = threadIdx.x % kWarpSize;
    if (!names(mask, lane) || !names(mask, source_lane)) {
      fail("a warp mask leaves out its own lane, or the lane it reads, at " + describe(site));
    }
    Thread& self = threads_[threadIdx.x];
    self = {self.fiber, State::in_exchange, site, mask, source_lane, value};
    uint32_t& arrived = arrived_lanes_.at(threadIdx.x / kWarpSize);
    arrived |= 1U << lane;
    if ((arrived & mask) == mask && complete_exchange(threadIdx.x - lane, self)) arrived &= ~mask;
    self.fiber->suspend();
    return self.result;
  }

  void* block_memory(const void* key, size_t bytes) {
    return shared_.try_emplace(key, bytes, std::byte{0xFF}).first->second.data();
  }

 private:
  enum class State : std::uint8_t { running, at_barrier, in_exchange, exited };

  struct Thread {
    Fiber* fiber = nullptr;
    State state = State::running;
    Site site{};
    uint32_t mask = 0, source_lane = 0;
    uint64_t value = 0;
    Exchanged result{};
  };

  static bool names(uint32_t mask, uint32_t lane) { return ((mask >> lane) & 1U) != 0; }

  void arrange(std::vector<uint32_t>& indices, uint32_t count, Order order) {
    indices.resize(count);
    std::ranges::iota(indices, 0);
    if (order == Order::backwards) std::ranges::reverse(indices);
    if (order == Order::shuffled) std::shuffle(indices.begin(), indices.end(), random_);
  }

  void run_block() {
    started_ = exited_ = 0;
    // The latest to wake runs first, so that one warp gets as far ahead of the others as it can.
    while (!awake_.empty() || started_ < threads_.size()) {
      if (awake_.empty()) {
        idle_fiber().resume();
      } else {
        threadIdx.x = awake_.back();
        awake_.pop_back();
        threads_[threadIdx.x].fiber->resume();
      }
    }
    if (exited_ < threads_.size()) report_deadlock();
    shared_.clear();
  }

  Fiber& idle_fiber() {
    if (idle_.empty()) return fibers_.emplace_back([this](Fiber& fiber) { run_threads(fiber); });
    Fiber& fiber = *idle_.back();
    idle_.pop_back();
    return fiber;
  }

  [[noreturn]] void run_threads(Fiber& fiber) {
    for (;;) {
      while (started_ < threads_.size()) {
        threadIdx.x = thread_order_[started_++];
        Thread& thread = threads_[threadIdx.x];
        thread.fiber = &fiber;
        (*kernel_)();
        thread.state = State::exited;
        ++exited_;
      }
      idle_.push_back(&fiber);
      fiber.suspend();
    }
  }

  void wake(uint32_t index) {
    threads_[index].state = State::running;
    awake_.push_back(index);
  }

  /// Does nothing while a lane waits in another exchange, from which it may yet come to this one.
  bool complete_exchange(uint32_t first_thread, const Thread& latest) {
    uint32_t ballot = 0;
    for (uint32_t lane = 0; lane < kWarpSize; ++lane) {
      if (!names(latest.mask, lane)) continue;
      const Thread& thread = threads_[first_thread + lane];
      if (thread.mask != latest.mask || thread.site != latest.site) return false;
      if (thread.value != 0) ballot |= 1U << lane;
    }
    for (const uint32_t lane : std::views::reverse(lane_order_)) {
      if (!names(latest.mask, lane)) continue;
      Thread& thread = threads_[first_thread + lane];
      thread.result = {threads_[first_thread + thread.source_lane].value, ballot};
      wake(first_thread + lane);
    }
    return true;
  }

  [[noreturn]] void report_deadlock() const {
    const auto exchanging = std::ranges::find(threads_, State::in_exchange, &Thread::state);
    if (exchanging != threads_.end()) {
      fail("a warp mask names a lane that has exited or diverged, at " + describe(exchanging->site));
    }
    const auto waiting = std::ranges::find(threads_, State::at_barrier, &Thread::state);
    fail("a thread has exited while others wait at the barrier at " + describe(waiting->site));
  }

  const std::function<void()>* kernel_ = nullptr;
  std::minstd_rand random_;  ///< Seeded alike for each launch, so that a failure repeats.
  std::vector<uint32_t> thread_order_, lane_order_, awake_;
  std::vector<Thread> threads_;
  size_t started_ = 0, exited_ = 0, at_barrier_ = 0;
  std::array<uint32_t, 1024 / kWarpSize> arrived_lanes_{};
  std::map<const void*, std::vector<std::byte>> shared_;
  std::deque<Fiber> fibers_;
  std::vector<Fiber*> idle_;
};

/// Never destroyed, because its fibers never end.
Scheduler& scheduler() {
  static auto* const instance = new Scheduler;
  return *instance;
}

}  // namespace

void fail(const std::string& message) {
  std::fputs(("simt: " + message + "\n").c_str(), stderr);
  std::abort();
}

void run_grid(dim3 grid, uint32_t block_threads, Order order, const std::function<void()>& kernel) {
  scheduler().run_grid(grid, block_threads, order, kernel);
}

void wait_for_block(Site site) { scheduler().wait_for_block(site); }

Exchanged exchange_in_warp(uint32_t mask, uint64_t value, uint32_t source_lane, Site site) {
  return scheduler().exchange_in_warp(mask, value, source_lane, site);
}

void* block_memory(const void* key, size_t bytes) { return scheduler().block_memory(key, bytes); }

}  // namespace metafuse::simt
