// Stands in for the CUDA runtime. Like the real one, it returns before the work is done.
#include "tests/simt/runtime.h"

#include <algorithm>
#include <cstring>
#include <list>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "tests/simt/device_memory.h"

namespace metafuse::simt {
using WorkList = std::vector<std::function<void()>>;
}  // namespace metafuse::simt

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the names are CUDA's.
struct CUstream_st {
  metafuse::simt::Order order;
  metafuse::simt::WorkList queued;
  std::optional<metafuse::simt::WorkList> captured;
  bool capture_invalidated = false;
};

struct CUgraph_st {
  metafuse::simt::WorkList nodes;
};

struct CUgraphExec_st {
  metafuse::simt::WorkList nodes;
};

namespace metafuse::simt {
namespace {

struct Machine {
  DeviceMemory memory;
  std::list<CUstream_st> streams;
  Order order = Order::forwards;
  cudaError_t last_error = cudaSuccess;
};

Machine& machine() {
  static Machine instance;
  return instance;
}

cudaError_t refuse(cudaError_t error) { return machine().last_error = error; }

/// Calls that allocate or wait are refused during a capture, and spoil it.
bool spoils_a_capture() {
  bool spoiled = false;
  for (CUstream_st& stream : machine().streams) {
    if (stream.captured) spoiled = stream.capture_invalidated = true;
  }
  return spoiled;
}

void drain(CUstream_st& stream) {
  if (stream.queued.empty()) return;
  machine().memory.set_accessible(true);
  for (const auto& work : std::exchange(stream.queued, {})) work();
  machine().memory.set_accessible(false);
}

}  // namespace

void set_order(Order order) { machine().order = order; }

void require(bool condition, const char* what) {
  if (!condition) fail(std::string("a precondition does not hold: ") + what);
}

void require_on_device(const void* memory, size_t bytes, const char* what) {
  if (!machine().memory.holds(memory, bytes))
    fail(std::string(what) + " is not inside an allocation of the device");
}

bool is_capturing(cudaStream_t stream) { return stream != nullptr && stream->captured.has_value(); }

cudaError_t enqueue(cudaStream_t stream, std::function<void()> work) {
  require(stream != nullptr, "work goes to the back end's stream, as the default one cannot be captured");
  if (stream->capture_invalidated) return refuse(cudaErrorStreamCaptureInvalidated);
  (stream->captured ? *stream->captured : stream->queued).push_back(std::move(work));
  return cudaSuccess;
}

cudaError_t enqueue_kernel(const cudaLaunchConfig_t& config, size_t parameter_bytes,
                           std::function<void()> kernel) {
  const dim3 grid = config.gridDim;
  const dim3 block = config.blockDim;
  require(grid.z == 1 && block.y == 1 && block.z == 1,
          "the emulator has grids of two axes and blocks of one");
  require(parameter_bytes <= 4096, "a kernel's parameters fit 4 KB");
  if (grid.x == 0 || grid.x > INT32_MAX || grid.y == 0 || grid.y > 65535 || block.x == 0 || block.x > 1024) {
    return refuse(cudaErrorInvalidConfiguration);
  }
  return enqueue(config.stream, [grid, block, stream = config.stream, kernel = std::move(kernel)] {
    run_grid(grid, block.x, stream->order, kernel);
  });
}

extern "C" {

cudaError_t cudaGetLastError() { return std::exchange(machine().last_error, cudaSuccess); }
cudaError_t cudaPeekAtLastError() { return machine().last_error; }

const char* cudaGetErrorString(cudaError_t error) {
  switch (error) {
    case cudaErrorStreamCaptureUnsupported:
      return "operation not permitted when stream is capturing";
    case cudaErrorStreamCaptureInvalidated:
      return "operation failed due to a previous error during capture";
    default:
      return "the emulated runtime refused a call";
  }
}

cudaError_t cudaGetDeviceCount(int* count) {
  *count = 1;
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) { return device == 0 ? cudaSuccess : refuse(cudaErrorInvalidDevice); }

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  *properties = {};
  std::ranges::copy(std::string_view("emulated"), properties->name);
  properties->major = 8;
  properties->multiProcessorCount = 1;  // So that grid-stride loops go round on small inputs.
  return cudaSetDevice(device);
}

cudaError_t cudaMemGetInfo(size_t* available, size_t* total) {
  *available = machine().memory.free_bytes();
  *total = DeviceMemory::kCapacity;
  return cudaSuccess;
}

cudaError_t cudaMalloc(void** memory, size_t bytes) {
  if (spoils_a_capture()) return refuse(cudaErrorStreamCaptureUnsupported);
  *memory = machine().memory.allocate(bytes);
  return *memory != nullptr ? cudaSuccess : refuse(cudaErrorMemoryAllocation);
}

/// The real one may wait for queued work, but does not promise to.
cudaError_t cudaFree(void* memory) {
  if (spoils_a_capture()) return refuse(cudaErrorStreamCaptureUnsupported);
  require(memory == nullptr || machine().memory.release(memory), "cudaFree takes what cudaMalloc gave, once");
  return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void* memory, int value, size_t bytes, cudaStream_t stream) {
  require_on_device(memory, bytes, "a memset's destination");
  return enqueue(stream, [=] { std::memset(memory, value, bytes); });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  if (kind != cudaMemcpyDeviceToHost) require_on_device(to, bytes, "a copy's destination");
  if (kind != cudaMemcpyHostToDevice) require_on_device(from, bytes, "a copy's source");
  return enqueue(stream, [=] { std::memcpy(to, from, bytes); });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned int /*flags*/) {
  *stream = &machine().streams.emplace_back(machine().order);
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  if (stream->captured) {
    stream->capture_invalidated = true;
    return refuse(cudaErrorStreamCaptureUnsupported);
  }
  drain(*stream);
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  drain(*stream);
  machine().streams.remove_if([&](const CUstream_st& other) { return &other == stream; });
  return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode /*mode*/) {
  if (stream->captured) return refuse(cudaErrorIllegalState);
  stream->captured.emplace();
  return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  std::optional<WorkList> nodes = std::exchange(stream->captured, std::nullopt);
  *graph = nullptr;
  if (!nodes) return refuse(cudaErrorIllegalState);
  if (std::exchange(stream->capture_invalidated, false)) return refuse(cudaErrorStreamCaptureInvalidated);
  *graph = new CUgraph_st{std::move(*nodes)};
  return cudaSuccess;
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph,
                                          unsigned long long /*flags*/) {
  *executable = new CUgraphExec_st{graph->nodes};
  return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  if (stream->captured) return refuse(cudaErrorStreamCaptureUnsupported);
  stream->queued.insert(stream->queued.end(), executable->nodes.begin(), executable->nodes.end());
  return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  delete graph;
  return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  delete executable;
  return cudaSuccess;
}

}  // extern "C"
}  // namespace metafuse::simt
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
