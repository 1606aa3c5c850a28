#include "kernels/cuda/device.h"

#include <algorithm>
#include <stdexcept>

namespace metafuse::gpu {
namespace {

[[noreturn]] void throw_failure(const char* library, const char* reason, const std::source_location& place) {
  const std::string file = place.file_name();
  throw std::runtime_error(std::string(library) + ": " + reason + " (" + file.substr(file.rfind('/') + 1) +
                           ":" + std::to_string(place.line()) + ")");
}

/// The sizes that cuBLAS's manual recommends.
size_t blas_workspace_bytes(const cudaDeviceProp& properties) {
  return size_t{properties.major >= 9 ? 32U : 4U} << 20U;
}

}  // namespace

void check(cudaError_t status, std::source_location place) {
  if (status != cudaSuccess) throw_failure("CUDA", cudaGetErrorString(status), place);
}

void check(cublasStatus_t status, std::source_location place) {
  if (status != CUBLAS_STATUS_SUCCESS) throw_failure("cuBLAS", cublasGetStatusString(status), place);
}

std::unique_lock<std::recursive_mutex> lock_whole_gpu() {
  static std::recursive_mutex mutex;
  return std::unique_lock(mutex);
}

void ReleaseTo::operator()(void* memory) const { device->release(memory, bytes); }

Device::Device(int index) : index_(index) {
  const auto lock = lock_whole_gpu();
  make_current();
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, index));
  name_ = properties.name;
  multiprocessors_ = properties.multiProcessorCount;
  stream_ = create<decltype(stream_)>(cudaStreamCreateWithFlags, cudaStreamNonBlocking);

  tickets_ = allocate(kTickets * sizeof(uint32_t));
  zero(tickets(), kTickets * sizeof(uint32_t));

  // With a workspace of ours, cuBLAS adds no allocation to a graph. Setting the stream resets it.
  blas_workspace_ = allocate(blas_workspace_bytes(properties));
  blas_ = create<decltype(blas_)>(cublasCreate);
  check(cublasSetStream(blas(), stream()));
  check(cublasSetWorkspace(blas(), blas_workspace_.get(), blas_workspace_bytes(properties)));
}

Allocation Device::allocate(size_t bytes) {
  if (bytes == 0) return {};
  const auto lock = lock_whole_gpu();
  void* memory = nullptr;
  const cudaError_t status = cudaMalloc(&memory, bytes);
  if (status == cudaErrorMemoryAllocation) throw std::bad_alloc();
  check(status);
  live_bytes_ += bytes;
  peak_bytes_ = std::max(peak_bytes_, live_bytes_);
  return {memory, {this, bytes}};
}

void Device::release(void* memory, size_t bytes) noexcept {
  if (memory == nullptr) return;
  // A failure here is one of queued work, which the next checked call reports again.
  cudaSetDevice(index_);
  cudaStreamSynchronize(stream());
  const auto lock = lock_whole_gpu();
  cudaFree(memory);
  live_bytes_ -= bytes;
}

void Device::zero(void* memory, size_t bytes) const {
  if (bytes > 0) check(cudaMemsetAsync(memory, 0, bytes, stream()));
}

void Device::copy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) const {
  if (bytes > 0) check(cudaMemcpyAsync(to, from, bytes, kind, stream()));
}

size_t Device::free_bytes() const {
  size_t available = 0;
  size_t total = 0;
  check(cudaMemGetInfo(&available, &total));
  for (const Allocation& held : scratch_.slots) available += held ? held.get_deleter().bytes : 0;
  return available;
}

void* Device::scratch_bytes(size_t bytes) {
  if (bytes == 0) return nullptr;
  if (scratch_.used_slots == scratch_.slots.size()) scratch_.slots.emplace_back();
  Allocation& slot = scratch_.slots[scratch_.used_slots++];
  if (!slot || slot.get_deleter().bytes < bytes) {
    slot.reset();
    slot = allocate(bytes);
  }
  return slot.get();
}

}  // namespace metafuse::gpu
