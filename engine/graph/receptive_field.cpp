#include "engine/graph/receptive_field.h"

#include <utility>

namespace metafuse {

ReceptiveFields::ReceptiveFields(Backend& backend, const RelationalGraph& graph, Normaliser normaliser)
    : backend_(backend), graph_(graph), normaliser_(normaliser), rows_(graph.nodes(), kNoRow) {}

MessageBlocks ReceptiveFields::into(std::vector<int32_t> targets, int32_t layers,
                                    std::optional<int64_t> most_edges, const Ranks& ranks) {
  MessageBlocks blocks(layers);
  for (int32_t layer = layers - 1; layer >= 0; --layer) {
    const bool repeats = layer + 1 < layers && blocks[layer + 1]->targets == targets;
    blocks[layer] =
        repeats ? blocks[layer + 1] : std::make_shared<MessageBlock>(block_into(targets, most_edges, ranks));
    targets = blocks[layer]->sources;
  }
  return blocks;
}

MessageBlock ReceptiveFields::block_into(std::vector<int32_t> targets, std::optional<int64_t> most_edges,
                                         const Ranks& ranks) {
  MessageBlock block{.targets = std::move(targets)};
  const auto add_source = [&](int32_t node) {
    if (std::exchange(rows_[node], 0) == kNoRow) block.sources.push_back(node);
  };
  std::vector<int64_t> degrees;
  degrees.reserve(block.targets.size());
  for (const int32_t target : block.targets) {
    degrees.push_back(std::ssize(graph_.into(target)));
    add_source(target);
    for (const RelationalGraph::Incoming edge : graph_.into(target)) add_source(edge.source);
  }
  std::ranges::sort(block.sources);
  for (const int32_t source : block.sources) rows_[source] = block.source_rows++;
  block.share = ranks.by_edges(degrees);
  block.target_rows = block.share.count();
  const std::span<const int32_t> own = block.own_nodes();

  if (block.source_rows > block.target_rows) {
    std::vector<int32_t> own_rows(block.target_rows);
    std::vector<int32_t> own_targets(block.source_rows, kNoRow);
    for (int32_t row = 0; row < block.target_rows; ++row) {
      own_rows[row] = rows_[own[row]];
      own_targets[own_rows[row]] = row;
    }
    block.own_rows = {backend_, own_rows};
    block.own_targets = {backend_, own_targets};
  }

  // Planning takes time for each source, which a plan's edges should outweigh.
  const int64_t enough = most_edges ? std::max<int64_t>(*most_edges, block.source_rows / 4) : INT64_MAX;
  int32_t row = 0;
  do {
    std::vector<Triple> edges;
    const int32_t first = row;
    for (; row < block.target_rows; ++row) {
      const auto incoming = graph_.into(own[row]);
      if (row > first && std::ssize(edges) + std::ssize(incoming) > enough) break;
      for (const RelationalGraph::Incoming edge : incoming)
        edges.push_back({rows_[edge.source], edge.relation, row - first});
    }
    MessagePlan& plan = block.plans.emplace_back(
        backend_, MessagePlan::Shape{block.source_rows, graph_.relations(), row - first, std::ssize(edges)},
        normaliser_);
    const Buffer<Triple> on_device(backend_, edges);
    plan.build(on_device);
    plan.fix();
    if (most_edges) plan.drop_backward_lists();
  } while (row < block.target_rows);

  for (const int32_t source : block.sources) rows_[source] = kNoRow;
  return block;
}

}  // namespace metafuse
