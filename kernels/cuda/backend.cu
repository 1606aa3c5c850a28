// The module's entry point, and the Backend that hands each operation to its launcher.
#include <nvtx3/nvToolsExt.h>

#include <stdexcept>
#include <utility>

#include "kernels/cuda/operations.h"
#include "kernels/devices.h"

namespace metafuse::gpu {
namespace {

/// A thread sweeps this many edges in a few microseconds. A large graph's sweeps take longer pieces.
constexpr int32_t kPieceEdges = 32;

using Graph = Owned<cudaGraph_t, cudaGraphDestroy>;
using ExecutableGraph = Owned<cudaGraphExec_t, cudaGraphExecDestroy>;

struct Recording {
  std::function<void()> work;
  Scratch scratch;  ///< Its own, because the graph holds the addresses.
  bool has_run = false;
  ExecutableGraph graph;
};

class CudaBackend final : public Backend {
 public:
  explicit CudaBackend(int index) : device_(index) {}

  std::string name() const override { return "cuda (" + device_.name() + ")"; }

  void* allocate(size_t bytes) override {
    // Allocation means set-up, whose sorts and bitmaps should not hold memory for the rest of the run.
    device().drop_scratch();
    Allocation memory = device_.allocate(bytes);
    device_.zero(memory.get(), bytes);
    return memory.release();
  }
  void release(void* memory, size_t bytes) noexcept override { device_.release(memory, bytes); }
  size_t free_bytes() const override {
    device_.make_current();
    return device_.free_bytes();
  }
  size_t peak_bytes() const override { return device_.peak_bytes(); }

  void upload(void* to, const void* host, size_t bytes) override {
    device().copy(to, host, bytes, cudaMemcpyHostToDevice);
    device_.synchronise();
  }
  void download(void* host, const void* from, size_t bytes) override {
    device().copy(host, from, bytes, cudaMemcpyDeviceToHost);
    device_.synchronise();
  }
  void copy(void* to, const void* from, size_t bytes) override { device().copy(to, from, bytes); }

  void synchronise() override { device().synchronise(); }

  std::function<void()> record(std::function<void()> work) override {
    auto recording = std::make_shared<Recording>();
    recording->work = std::move(work);
    return [this, recording] { play(*recording); };
  }

  std::shared_ptr<Collectives> join(const std::shared_ptr<Processes>& processes) override {
    return join_by_nccl(device(), *processes);
  }

  void begin_stage(const char* stage) override { nvtxRangePushA(stage); }
  void end_stage() override { nvtxRangePop(); }

  int32_t piece_edges() const override { return kPieceEdges; }
  /// A tile spares loads but no arithmetic, so it must be nearly full.
  double least_tile_fill() const override { return 0.85; }
  int64_t attention_state_size(const AttentionSubgraph& subgraph, int32_t heads) const override {
    return gpu::attention_state_size(subgraph, heads);
  }

#define MF_DEFINE(Operation)               \
  void run(const Operation& op) override { \
    const Stage range(*this, #Operation);  \
    device_.begin_operation();             \
    gpu::run(device(), op);                \
  }
  MF_OPERATIONS(MF_DEFINE)
#undef MF_DEFINE

 private:
  /// While it lasts, operations belong to a recording and use its scratch memory.
  class Inside {
   public:
    Inside(CudaBackend& backend, Recording& recording)
        : backend_(backend), using_scratch_(backend.device_, recording.scratch) {
      backend_.inside_recording_ = true;
      backend_.device_.current_scratch().makes_plans = !recording.has_run;
    }
    Inside(const Inside&) = delete;
    Inside& operator=(const Inside&) = delete;
    ~Inside() { backend_.inside_recording_ = false; }

   private:
    CudaBackend& backend_;
    UsingScratch using_scratch_;
  };

  Device& device() {
    device_.make_current();
    return device_;
  }

  void play(Recording& recording) {
    if (inside_recording_) {
      recording.work();  // It becomes part of the outer graph.
    } else if (!recording.has_run) {
      // The first run sizes the scratch memory and loads the kernels, which a capture may not do.
      const Inside inside(*this, recording);
      recording.work();
      recording.has_run = true;
    } else {
      if (!recording.graph) recording.graph = capture(recording);
      const Stage range(*this, "graph replay");
      check(cudaGraphLaunch(recording.graph.get(), device().stream()));
    }
  }

  ExecutableGraph capture(Recording& recording) {
    const Stage range(*this, "graph capture");
    const auto lock = lock_whole_gpu();
    const Inside inside(*this, recording);
    check(cudaStreamBeginCapture(device().stream(), cudaStreamCaptureModeThreadLocal));
    std::exception_ptr failure;
    try {
      recording.work();
    } catch (...) {
      failure = std::current_exception();  // The stream is of no use until the capture has ended.
    }
    cudaGraph_t captured = nullptr;
    const cudaError_t status = cudaStreamEndCapture(device_.stream(), &captured);
    const Graph graph(captured);
    if (failure) std::rethrow_exception(failure);
    check(status);
    return create<ExecutableGraph>(cudaGraphInstantiateWithFlags, graph.get(), 0);
  }

  Device device_;
  bool inside_recording_ = false;
};

OpenedGpu open_backend(int index) {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaErrorInsufficientDriver) {
    return {nullptr,
            "there is no NVIDIA driver, or it is too old for CUDA " + std::to_string(CUDART_VERSION / 1000)};
  }
  if (status != cudaSuccess) return {nullptr, cudaGetErrorString(status)};
  if (index < 0 || index >= count) {
    return {nullptr, "there is no GPU " + std::to_string(index) + ": CUDA sees " + std::to_string(count) +
                         ", numbered from 0"};
  }
  try {
    return {std::make_unique<CudaBackend>(index), {}};
  } catch (const std::bad_alloc&) {
    return {nullptr, "GPU " + std::to_string(index) + " has no free memory"};
  } catch (const std::runtime_error& error) {
    return {nullptr, error.what()};
  }
}

}  // namespace
}  // namespace metafuse::gpu

extern "C" void metafuse::metafuse_open_gpu(int index, OpenedGpu* opened) {
  *opened = gpu::open_backend(index);
}
