// One GPU's stream, library handles and memory.
#pragma once

#include <cublas_v2.h>
#include <cuda_runtime_api.h>

#include <map>
#include <memory>
#include <mutex>
#include <source_location>
#include <string>
#include <tuple>
#include <type_traits>
#include <vector>

#include "kernels/view.h"

namespace metafuse::gpu {

/// These throw std::runtime_error, with the place of the call, on any failure.
void check(cudaError_t status, std::source_location place = std::source_location::current());
void check(cublasStatus_t status, std::source_location place = std::source_location::current());

template <auto Destroy>
struct DestroyWith {
  void operator()(auto* handle) const { Destroy(handle); }
};

/// Owns one of CUDA's opaque handles.
template <class Handle, auto Destroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, DestroyWith<Destroy>>;

/// Calls one of CUDA's functions that create a handle in their first parameter.
template <class Owner, class Create, class... Arguments>
Owner create(Create function, Arguments... arguments) {
  typename Owner::pointer handle = nullptr;
  check(function(&handle, arguments...));
  return Owner(handle);
}

class Device;

struct ReleaseTo {
  Device* device = nullptr;
  size_t bytes = 0;

  void operator()(void* memory) const;
};
using Allocation = std::unique_ptr<void, ReleaseTo>;

/// The working memory of one recording, or of all the work that is not recorded.
struct Scratch {
  /// An operation's nth request gets the nth slot, which only ever grows. So work that has run once can run
  /// again, or be captured, with no allocation and at the same addresses.
  std::vector<Allocation> slots;
  size_t used_slots = 0;

  using PlanKey = std::tuple<const void*, int32_t, int64_t>;  ///< A graph's offsets, rows and pieces.
  std::map<PlanKey, Allocation> plans;                        ///< See piece_plan.h.
  bool makes_plans = false;
};

/// A wait for the whole GPU, as in cudaFree or inside cuBLAS, spoils a capture on any thread. So a back end
/// holds this lock for either.
[[nodiscard]] std::unique_lock<std::recursive_mutex> lock_whole_gpu();

class Device {
 public:
  static constexpr int32_t kTickets = 4096;

  explicit Device(int index);
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  ~Device() = default;

  /// CUDA's current device is per thread, and a back end may move between threads.
  void make_current() const { check(cudaSetDevice(index_)); }
  void synchronise() const { check(cudaStreamSynchronize(stream())); }

  const std::string& name() const { return name_; }
  int32_t multiprocessors() const { return multiprocessors_; }
  cudaStream_t stream() const { return stream_.get(); }
  cublasHandle_t blas() const { return blas_.get(); }
  /// Counters with which the blocks of a launch find the last to finish. Each launch leaves them at zero.
  uint32_t* tickets() const { return static_cast<uint32_t*>(tickets_.get()); }

  /// Uninitialised. Throws std::bad_alloc.
  Allocation allocate(size_t bytes);
  void release(void* memory, size_t bytes) noexcept;
  void zero(void* memory, size_t bytes) const;
  void copy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind = cudaMemcpyDeviceToDevice) const;
  size_t free_bytes() const;
  size_t peak_bytes() const { return peak_bytes_; }

  void begin_operation() { scratch_.used_slots = 0; }
  Scratch& current_scratch() { return scratch_; }
  void drop_scratch() { scratch_.slots.clear(); }

  /// Uninitialised, and the caller's until the next operation begins.
  template <class T>
  T* scratch(int64_t count) {
    return static_cast<T*>(scratch_bytes(count * sizeof(T)));
  }

 private:
  void* scratch_bytes(size_t bytes);

  int index_;
  std::string name_;
  int32_t multiprocessors_ = 0;
  size_t live_bytes_ = 0, peak_bytes_ = 0;
  Owned<cudaStream_t, cudaStreamDestroy> stream_;
  Allocation blas_workspace_, tickets_;
  Scratch scratch_;
  Owned<cublasHandle_t, cublasDestroy> blas_;
};

/// While it lasts, operations take their working memory from `scratch`.
class UsingScratch {
 public:
  UsingScratch(Device& device, Scratch& scratch) : device_(device), scratch_(scratch) { swap(); }
  UsingScratch(const UsingScratch&) = delete;
  UsingScratch& operator=(const UsingScratch&) = delete;
  ~UsingScratch() { swap(); }

 private:
  void swap() { std::swap(device_.current_scratch(), scratch_); }

  Device& device_;
  Scratch& scratch_;
};

}  // namespace metafuse::gpu
