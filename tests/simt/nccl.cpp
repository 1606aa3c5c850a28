// Stands in for NCCL, as one rank of a job whose other ranks hold their own number plus one in every value.
#if __has_include(<nccl.h>)
#include <nccl.h>

#include <algorithm>

#include "tests/simt/runtime.h"

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the names are NCCL's.
struct ncclComm {
  int count, rank;
};

namespace metafuse::simt {
namespace {

constexpr char kIdMark = 42;

int& open_groups() {
  static int depth = 0;
  return depth;
}

template <class Change>
ncclResult_t change_in_place(const void* from, void* to, size_t count, ncclDataType_t type,
                             cudaStream_t stream, Change change) {
  require(from == to && type == ncclFloat, "the stand-in takes floats in place");
  require_on_device(to, count * sizeof(float), "NCCL's buffer");
  auto* values = static_cast<float*>(to);
  const cudaError_t status = enqueue(stream, [=] { std::transform(values, values + count, values, change); });
  return status == cudaSuccess ? ncclSuccess : ncclUnhandledCudaError;
}

float sum_of_others(const ncclComm& ranks) {
  const int of_all = ranks.count * (ranks.count + 1) / 2;
  return static_cast<float>(of_all - ranks.rank - 1);
}

}  // namespace

extern "C" {

const char* ncclGetErrorString(ncclResult_t /*result*/) { return "the emulated library refused a call"; }

ncclResult_t ncclGetUniqueId(ncclUniqueId* id) {
  id->internal[0] = kIdMark;
  return ncclSuccess;
}

ncclResult_t ncclCommInitRank(ncclComm_t* ranks, int count, ncclUniqueId id, int rank) {
  require(id.internal[0] == kIdMark, "every rank has the first one's id");
  require(0 <= rank && rank < count, "a rank is below the count");
  *ranks = new ncclComm{count, rank};
  return ncclSuccess;
}

ncclResult_t ncclCommDestroy(ncclComm_t ranks) {
  require(open_groups() == 0, "every group was ended");
  delete ranks;
  return ncclSuccess;
}

ncclResult_t ncclCommAbort(ncclComm_t ranks) {
  delete ranks;
  return ncclSuccess;
}

ncclResult_t ncclGroupStart() {
  ++open_groups();
  return ncclSuccess;
}

ncclResult_t ncclGroupEnd() { return open_groups()-- > 0 ? ncclSuccess : ncclInvalidUsage; }

ncclResult_t ncclAllReduce(const void* from, void* to, size_t count, ncclDataType_t type,
                           ncclRedOp_t operation, ncclComm_t ranks, cudaStream_t stream) {
  return ncclReduce(from, to, count, type, operation, ranks->rank, ranks, stream);
}

ncclResult_t ncclReduce(const void* from, void* to, size_t count, ncclDataType_t type, ncclRedOp_t operation,
                        int root, ncclComm_t ranks, cudaStream_t stream) {
  require(operation == ncclSum && 0 <= root && root < ranks->count,
          "a reduction is a sum to one of the ranks");
  const float others = root == ranks->rank ? sum_of_others(*ranks) : 0;
  return change_in_place(from, to, count, type, stream, [=](float own) { return own + others; });
}

ncclResult_t ncclBroadcast(const void* from, void* to, size_t count, ncclDataType_t type, int root,
                           ncclComm_t ranks, cudaStream_t stream) {
  require(0 <= root && root < ranks->count, "a broadcast is from one of the ranks");
  const bool is_root = root == ranks->rank;
  return change_in_place(from, to, count, type, stream,
                         [=](float own) { return is_root ? own : static_cast<float>(root + 1); });
}

}  // extern "C"
}  // namespace metafuse::simt
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
#endif
