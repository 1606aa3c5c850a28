#include "engine/graph/device_graph.h"

#include "engine/byte_size.h"

namespace metafuse {

DeviceGraph::DeviceGraph(Backend& backend, const Graph& graph, const SubgraphLimits& limits, Notify notify,
                         Ranks ranks)
    : backend_(backend),
      graph_(graph),
      limits_(limits),
      notify_(std::move(notify)),
      ranks_(std::move(ranks)) {}

const DeviceFeatures& DeviceGraph::learn_features(int32_t type, DenseMatrix vectors) {
  return learnt_
      .insert_or_assign(type, DeviceFeatures(backend_, graph_.node_types[type].count, std::move(vectors)))
      .first->second;
}

const DeviceFeatures& DeviceGraph::features(int32_t type) {
  if (const auto found = learnt_.find(type); found != learnt_.end()) return found->second;
  const NodeType& nodes = graph_.node_types[type];
  return features_.try_emplace(type, backend_, nodes.count, nodes.features).first->second;
}

void DeviceGraph::share_out(int32_t type, const std::vector<Metapath>& metapaths) {
  if (ranks_.count() == 1 || shares_.contains(type)) return;
  std::vector<int64_t> edges(graph_.node_types[type].count);
  for (const Metapath& metapath : metapaths)
    count_edges(backend_, graph_, metapath, limits_, ranks_.evenly(std::ssize(edges)), edges);
  shares_.emplace(type, ranks_.by_edges(ranks_.totals(std::move(edges))));
}

const Subgraph& DeviceGraph::subgraph(const Metapath& metapath) {
  if (const auto found = subgraphs_.find(metapath.name); found != subgraphs_.end()) return found->second;
  SubgraphLimits limits = limits_;
  for (const auto& [name, built] : subgraphs_) limits.bytes -= std::min(limits.bytes, built.bytes());
  // A sample depends on the metapath and the seed, and not on which other metapaths are in use.
  for (const Hop hop : metapath.hops) {
    limits.random.stream =
        hash_word(limits.random.stream, 3 * hop.relation + static_cast<int32_t>(hop.direction) + 1);
  }
  const auto share = shares_.find(metapath.target());
  Subgraph built;
  std::exception_ptr refusal;
  try {
    built = build_subgraph(backend_, graph_, metapath, limits,
                           share == shares_.end() ? std::nullopt : std::optional(share->second));
  } catch (const SubgraphTooLarge&) {
    refusal = std::current_exception();
  }
  if (ranks_.total(refusal ? 1 : 0) > 0) {
    if (refusal) std::rethrow_exception(refusal);
    throw SubgraphTooLarge(
        "a rank's share of metapath {} does not fit in its memory; use more ranks, or --max-neighbours N",
        metapath.name);
  }

  const int64_t edges = ranks_.total(built.by_target.edge_count());
  const int64_t bytes = std::ranges::max(ranks_.of_each(built.bytes()));
  notify_(fmt::format("{}: {} edges, {}{}", metapath.name, edges, byte_size(static_cast<double>(bytes)),
                      ranks_.count() > 1 ? " on the fullest rank" : ""));
  return subgraphs_.emplace(metapath.name, std::move(built)).first->second;
}

void DeviceGraph::keep_only(int32_t type, const std::vector<Metapath>& metapaths) {
  std::erase_if(subgraphs_, [&](const auto& entry) {
    return entry.second.metapath.target() == type &&
           !std::ranges::contains(metapaths, entry.first, &Metapath::name);
  });
}

void DeviceGraph::reseed(uint64_t seed) {
  if (seed != limits_.random.seed && limits_.max_neighbours > 0) subgraphs_.clear();
  limits_.random.seed = seed;
  learnt_.clear();
}

}  // namespace metafuse
