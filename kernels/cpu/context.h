// What every CPU schedule works with: memory, scratch space and threads.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "kernels/buffer.h"
#include "kernels/collectives.h"
#include "kernels/host_threads.h"

namespace metafuse::cpu {

struct Range {
  int64_t begin = 0, end = 0;

  int64_t size() const { return end - begin; }
};

/// Items cut into blocks by their count alone. Sums are taken per block and then in block order, so they
/// do not depend on the number of threads.
class Blocks {
 public:
  /// A block is a whole number of grains, and as few as keep the count within `most`.
  Blocks(int64_t items, int64_t grain, int64_t most = 1024)
      : items_(items), length_(grain * std::max<int64_t>(1, ceil_div(items, grain * most))) {}

  int64_t count() const { return ceil_div(items_, length_); }
  int64_t block_of(int64_t item) const { return item / length_; }
  Range operator[](int64_t block) const { return {block * length_, std::min(items_, (block + 1) * length_)}; }

 private:
  int64_t items_, length_;
};

/// A CPU back end but for its operations, which backend.cpp adds once per instruction set.
class Context : public Backend {
 public:
  Context(int threads, std::string instruction_set);
  ~Context() override { scratch_.clear(); }

  std::string name() const override;
  void* allocate(size_t bytes) override;
  void release(void* memory, size_t bytes) noexcept override;
  size_t free_bytes() const override;
  size_t peak_bytes() const override { return peak_bytes_; }
  void upload(void* device, const void* host, size_t bytes) override { copy(device, host, bytes); }
  void download(void* host, const void* device, size_t bytes) override { copy(host, device, bytes); }
  void copy(void* to, const void* from, size_t bytes) override;

  void synchronise() override {}
  std::function<void()> record(std::function<void()> work) override { return work; }
  std::shared_ptr<Collectives> join(const std::shared_ptr<Processes>& processes) override {
    return processes;
  }
  int32_t piece_edges() const override { return 8192; }
  double least_tile_fill() const override { return 0.65; }

  int threads() const { return threads_.count(); }

  /// Calls job(index, worker) for each index below `count`, with `worker` below threads().
  template <class Job>
  void parallel_for(int64_t count, const Job& job) const {
    // By reference, which std::function holds without allocating.
    threads_.run(count, std::cref(job));
  }

  /// Calls job(range) for ranges that cover the items.
  template <class Job>
  void for_ranges(int64_t items, int64_t grain, const Job& job) const {
    const Blocks blocks(items, grain);
    parallel_for(blocks.count(), [&](int64_t block, int /*worker*/) { job(blocks[block]); });
  }

  /// Uninitialised memory that lasts until the next reuse_scratch. It is allocated only while it grows.
  template <class T = float>
  T* scratch(int64_t count) {
    return static_cast<T*>(scratch_bytes(count * sizeof(T)));
  }
  void reuse_scratch() { scratch_in_use_ = 0; }

  /// Scratch rows that share no cache line, such as one per worker or block.
  Matrix<float> scratch_rows(int64_t rows, int64_t columns) {
    return {scratch(rows * padded(columns)), rows, static_cast<int32_t>(columns)};
  }

 private:
  void* scratch_bytes(size_t bytes);

  HostThreads threads_;
  std::string instruction_set_;
  size_t bytes_in_use_ = 0, peak_bytes_ = 0;
  std::vector<Buffer<char>> scratch_;  ///< An operation's k-th request takes slot k.
  size_t scratch_in_use_ = 0;
};

}  // namespace metafuse::cpu
