// The nodes and edges that can reach some targets, layer by layer.
#pragma once

#include <memory>

#include "engine/graph/message_plan.h"
#include "engine/graph/relational_graph.h"
#include "engine/ranks.h"

namespace metafuse {

/// What one layer reads and writes. Its matrices have a row for each source and for each target.
struct MessageBlock {
  /// Ascending, and every target is a source too. Both are empty where each step draws its own.
  std::vector<int32_t> sources, targets;
  int32_t source_rows = 0, target_rows = 0;
  /// Of the targets. Where it is split, all that follows, and `target_rows`, is of this rank's alone.
  RowShare share;
  /// Each target's row among the sources, and the inverse. Empty where the rows are the same.
  Buffer<int32_t> own_rows, own_targets;
  /// For successive ranges of the targets. A backward pass needs there to be just one.
  std::vector<MessagePlan> plans;
  const int32_t* live_rows = nullptr;  ///< As in MatMul.

  std::span<const int32_t> own_nodes() const {
    return std::span(targets).subspan(share.first(), share.count());
  }
};

/// The first layer's block comes first. Layers with the same nodes share one.
using MessageBlocks = std::vector<std::shared_ptr<const MessageBlock>>;

class ReceptiveFields {
 public:
  ReceptiveFields(Backend& backend, const RelationalGraph& graph, Normaliser normaliser);

  /// Takes time in proportion to the edges that it finds. With `most_edges`, a block has several plans, of
  /// about that many edges each, and serves forward passes only.
  MessageBlocks into(std::vector<int32_t> targets, int32_t layers, std::optional<int64_t> most_edges = {},
                     const Ranks& ranks = {});

 private:
  MessageBlock block_into(std::vector<int32_t> targets, std::optional<int64_t> most_edges,
                          const Ranks& ranks);

  Backend& backend_;
  const RelationalGraph& graph_;
  Normaliser normaliser_;
  std::vector<int32_t> rows_;  ///< Of the block in hand's sources; kNoRow for other nodes.
};

}  // namespace metafuse
