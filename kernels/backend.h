// What the engine knows of a processor: its memory, and one method per operation.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>

#include "kernels/view.h"

/// Each operation is a struct whose header is its contract.
#define MF_OPERATIONS(X)       \
  X(Adam)                      \
  X(Aggregate)                 \
  X(Attention)                 \
  X(AttentionBackward)         \
  X(CountReach)                \
  X(DrawNegatives)             \
  X(DrawWalks)                 \
  X(Dropout)                   \
  X(EndEpoch)                  \
  X(ExclusiveScan)             \
  X(GatherRows)                \
  X(InstanceAttention)         \
  X(InstanceAttentionBackward) \
  X(LabelLoss)                 \
  X(ListReach)                 \
  X(MatMul)                    \
  X(MaxPool)                   \
  X(MaxPoolBackward)           \
  X(MixViews)                  \
  X(MixViewsBackward)          \
  X(PairLoss)                  \
  X(PlanMessages)              \
  X(RankAnswers)               \
  X(Rotate)                    \
  X(RotateBackward)            \
  X(SampleTriples)             \
  X(Scale)                     \
  X(ScoreViews)                \
  X(ScoreViewsBackward)        \
  X(SkipGram)                  \
  X(SparseMatMul)              \
  X(SumRows)                   \
  X(SumSquares)                \
  X(Transpose)                 \
  X(TripleLoss)                \
  X(TypedMatMul)               \
  X(TypedMatMulBackward)

namespace metafuse {

#define MF_DECLARE(Operation) struct Operation;
MF_OPERATIONS(MF_DECLARE)
#undef MF_DECLARE

struct AttentionSubgraph;
class Collectives;
class Processes;

/// Operations and copies run in the order given, and may still be running when their call returns.
/// One thread at a time may use a back end.
class Backend {
 public:
  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  /// For people, such as "cpu (2 threads, AVX2)".
  virtual std::string name() const = 0;

  /// Zeroed and aligned for any vector; null for no bytes. Throws std::bad_alloc.
  virtual void* allocate(size_t bytes) = 0;
  virtual void release(void* memory, size_t bytes) noexcept = 0;
  virtual size_t free_bytes() const = 0;
  /// The most that was allocated at once, scratch included.
  virtual size_t peak_bytes() const = 0;

  /// The host's side of an upload or a download is free for other use on return.
  virtual void upload(void* device, const void* host, size_t bytes) = 0;
  virtual void download(void* host, const void* device, size_t bytes) = 0;
  virtual void copy(void* to, const void* from, size_t bytes) = 0;

  virtual void synchronise() = 0;

  /// Returns a function that does what `work` does; on a GPU, from its second call on, as one CUDA graph.
  /// So `work` must issue the same operations each time, and neither allocate, upload, download nor wait.
  virtual std::function<void()> record(std::function<void()> work) = 0;

  /// Collectives on this back end's memory, which it must outlive. Every rank calls this together.
  virtual std::shared_ptr<Collectives> join(const std::shared_ptr<Processes>& processes) = 0;

  /// Names a stretch of operations for a profiler; see Stage.
  virtual void begin_stage(const char* /*name*/) {}
  virtual void end_stage() {}

  /// The Csr::piece_edges that balances this processor.
  virtual int32_t piece_edges() const = 0;
  /// The share of a tile's places that must be edges, for Tiles to gain on this processor.
  virtual double least_tile_fill() const = 0;
  /// Reads only the subgraph's shapes: those of `edges`, `features` and `a_target`.
  virtual int64_t attention_state_size(const AttentionSubgraph& subgraph, int32_t heads) const = 0;

#define MF_DECLARE(Operation) virtual void run(const Operation& op) = 0;
  MF_OPERATIONS(MF_DECLARE)
#undef MF_DECLARE
};

/// A profiler range that lasts as long as the object.
class Stage {
 public:
  Stage(Backend& backend, const char* name) : backend_(backend) { backend_.begin_stage(name); }
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;
  ~Stage() { backend_.end_stage(); }

 private:
  Backend& backend_;
};

}  // namespace metafuse
