// Collectives by NCCL, on the back end's stream, so that an epoch's CUDA graph holds them too. The library is
// large, and is loaded only when ranks join.
#include <dlfcn.h>

#include <exception>
#include <stdexcept>

#include "kernels/collectives.h"
#include "kernels/cuda/operations.h"

#if __has_include(<nccl.h>)
#include <nccl.h>

namespace metafuse::gpu {
namespace {

/// Looks among what is loaded first, so that a preloaded NCCL counts.
void* nccl_function(const char* name) {
  if (void* found = dlsym(RTLD_DEFAULT, name)) return found;
  void* library = dlopen("libnccl.so.2", RTLD_NOW | RTLD_GLOBAL);
  void* found = library == nullptr ? nullptr : dlsym(library, name);
  if (found == nullptr) throw std::runtime_error(std::string("several GPUs need NCCL: ") + dlerror());
  return found;
}

// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument names a function.
#define MF_NCCL(name) reinterpret_cast<decltype(&name)>(nccl_function(#name))

void check_nccl(ncclResult_t result) {
  if (result == ncclSuccess) return;
  throw std::runtime_error(std::string("NCCL: ") + MF_NCCL(ncclGetErrorString)(result) +
                           "; each rank needs a GPU of its own, and NCCL_DEBUG=WARN says more");
}

class NcclCollectives final : public Collectives {
 public:
  NcclCollectives(Device& device, Processes& processes) : stream_(device.stream()) {
    const auto [rank, count] = processes.in_job();
    ncclUniqueId id{};
    if (rank == 0) check_nccl(MF_NCCL(ncclGetUniqueId)(&id));
    processes.broadcast(std::as_writable_bytes(std::span(&id, 1)));
    check_nccl(MF_NCCL(ncclCommInitRank)(&ranks_, count, id, rank));
  }
  NcclCollectives(const NcclCollectives&) = delete;
  NcclCollectives& operator=(const NcclCollectives&) = delete;
  // After a failure, the others may never answer.
  ~NcclCollectives() override { std::uncaught_exceptions() > 0 ? abort_(ranks_) : destroy_(ranks_); }

  void sum(View<float> values) override {
    if (values.empty()) return;
    check_nccl(
        MF_NCCL(ncclAllReduce)(values.data, values.data, values.size, ncclFloat, ncclSum, ranks_, stream_));
  }

  void gather(View<float> values, std::span<const int64_t> starts) override {
    for_stretches(values, starts, [&](View<float> own, int owner) {
      return MF_NCCL(ncclBroadcast)(own.data, own.data, own.size, ncclFloat, owner, ranks_, stream_);
    });
  }

  void scatter_sums(View<float> values, std::span<const int64_t> starts) override {
    for_stretches(values, starts, [&](View<float> own, int owner) {
      return MF_NCCL(ncclReduce)(own.data, own.data, own.size, ncclFloat, ncclSum, owner, ranks_, stream_);
    });
  }

 private:
  /// NCCL's own all-gather and reduce-scatter need equal stretches. A group of rooted calls is one launch
  /// too.
  template <class Call>
  static void for_stretches(View<float> values, std::span<const int64_t> starts, const Call& call) {
    check_nccl(MF_NCCL(ncclGroupStart)());
    for (int owner = 0; owner + 1 < std::ssize(starts); ++owner) {
      const View<float> own = values.slice(starts[owner], starts[owner + 1] - starts[owner]);
      if (!own.empty()) check_nccl(call(own, owner));
    }
    check_nccl(MF_NCCL(ncclGroupEnd)());
  }

  decltype(&ncclCommDestroy) destroy_ = MF_NCCL(ncclCommDestroy), abort_ = MF_NCCL(ncclCommAbort);
  cudaStream_t stream_;
  ncclComm_t ranks_ = nullptr;
};

#undef MF_NCCL

}  // namespace

std::shared_ptr<Collectives> join_by_nccl(Device& device, Processes& processes) {
  return std::make_shared<NcclCollectives>(device, processes);
}

}  // namespace metafuse::gpu

#else

std::shared_ptr<metafuse::Collectives> metafuse::gpu::join_by_nccl(Device& /*device*/,
                                                                   Processes& /*processes*/) {
  throw std::runtime_error("several GPUs need NCCL, and this build has none; install it and delete build/");
}

#endif
