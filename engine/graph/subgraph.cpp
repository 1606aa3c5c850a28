#include "engine/graph/subgraph.h"

#include <ranges>

#include "engine/byte_size.h"
#include "engine/graph/subgraph_bound.h"
#include "kernels/reach.h"
#include "kernels/scan.h"

namespace metafuse {
namespace {

/// A count that passes the limit stops within this share of the rows.
constexpr int64_t kCountingBatches = 32;

std::vector<SparseMatrix> adjacencies(const Graph& graph, const std::vector<Hop>& hops) {
  std::vector<SparseMatrix> matrices;
  matrices.reserve(hops.size());
  for (const Hop hop : hops) matrices.push_back(adjacency(graph, hop));
  return matrices;
}

/// Without this, a sampled walk could end with nothing although its start has neighbours.
void drop_dead_ends(std::vector<SparseMatrix>& hops) {
  for (size_t next = hops.size() - 1; next > 0; --next) {
    const std::vector<int64_t>& onwards = hops[next].offsets;
    SparseMatrix& hop = hops[next - 1];
    int64_t kept = 0;
    int64_t edge = 0;
    for (int32_t row = 0; row < hop.rows; ++row) {
      for (; edge < hop.offsets[row + 1]; ++edge) {
        const int32_t node = hop.indices[edge];
        if (onwards[node + 1] > onwards[node]) hop.indices[kept++] = node;
      }
      hop.offsets[row + 1] = kept;
    }
    hop.indices.resize(kept);
  }
}

/// The hops from the far end, to this rank's starts alone.
std::vector<SparseMatrix> hops_back(std::vector<SparseMatrix> hops, const RowShare& starts) {
  const SparseMatrix& first = hops.front();
  const auto offsets = std::span(first.offsets).subspan(starts.first(), starts.count() + 1);
  SparseMatrix own{starts.count(), first.columns};
  own.indices.assign(first.indices.begin() + offsets.front(), first.indices.begin() + offsets.back());
  for (const int64_t offset : offsets.subspan(1)) own.offsets.push_back(offset - offsets.front());
  hops.front() = std::move(own);
  for (SparseMatrix& hop : hops) hop = transposed(hop);
  std::ranges::reverse(hops);
  return hops;
}

/// Counts and lists the ends of the walks along some hops.
class Walks {
 public:
  Walks(Backend& backend, std::span<const SparseMatrix> hops, const Reach& sampling, const RowShare& starts)
      : backend_(backend), reach_(sampling), offsets_(backend, int64_t{starts.count()} + 1) {
    for (const SparseMatrix& hop : hops) views_.push_back(hops_.emplace_back(backend, hop).view());
    reach_.hops = views_;
    reach_.first_row = starts.first();
    reach_.rows = starts.count();
  }

  /// The number of pairs; or, as soon as it passes `most`, the number so far.
  int64_t count(int64_t most) {
    const int64_t batch = std::max<int64_t>(1024, ceil_div(reach_.rows, kCountingBatches));
    for (int64_t first = 0; first < reach_.rows && pairs_ <= most; first += batch) {
      Reach rows = reach_;
      rows.first_row += static_cast<int32_t>(first);
      rows.rows = static_cast<int32_t>(std::min(batch, reach_.rows - first));
      const View<int64_t> counts = offsets_.view().slice(first, rows.rows);
      backend_.run(CountReach{rows, counts});
      for (const int64_t count : download(backend_, counts)) pairs_ += count;
    }
    return pairs_;
  }

  /// Follows `count`, and is zero where that stopped.
  std::vector<int64_t> counts() const { return download(backend_, offsets_.view().slice(0, reach_.rows)); }

  /// Follows a whole count.
  DeviceCsr list() {
    backend_.run(ExclusiveScan{offsets_});
    Buffer<int32_t> neighbours(backend_, pairs_);
    backend_.run(ListReach{reach_, offsets_, neighbours});
    return {backend_, views_.back().columns, std::move(offsets_), std::move(neighbours)};
  }

 private:
  Backend& backend_;
  std::vector<DeviceCsr> hops_;
  std::vector<Csr> views_;
  Reach reach_;
  Buffer<int64_t> offsets_;
  int64_t pairs_ = 0;
};

std::string describe_hub(const Graph& graph, const Metapath& metapath, const Hub& hub) {
  if (hub.position == 0) return {};
  const NodeType& type = graph.node_types[metapath.types[hub.position]];
  return fmt::format(" Its largest hub, {} {}, joins {} {} nodes to {} {} nodes.", type.name,
                     type.id(hub.node), hub.targets, graph.node_types[metapath.target()].name, hub.sources,
                     graph.node_types[metapath.source()].name);
}

}  // namespace

void count_edges(Backend& backend, const Graph& graph, const Metapath& metapath, const SubgraphLimits& limits,
                 const RowShare& share, std::span<int64_t> edges) {
  Walks walks(backend, adjacencies(graph, metapath.hops), {.cap = limits.max_neighbours}, share);
  // An even part may hold as many edges as all ranks have room for.
  const int64_t ranks = std::ssize(share.starts) - 1;
  walks.count(std::min(limits.bytes / 8, INT64_MAX / ranks) * ranks);
  for (const auto [row, count] : std::views::enumerate(walks.counts())) edges[share.first() + row] += count;
}

void Subgraph::add_tiles(Backend& backend) {
  // Not a share of the free memory, because tiles change the rounding and a run must repeat exactly.
  constexpr int64_t kMostBytes = 128 << 20;
  target_tiles = {backend, by_target, kMostBytes};
  if (by_source) source_tiles = {backend, *by_source, kMostBytes};
  // Within a type only attention reads the transpose, and it then takes the tiles.
  if (!source_tiles.view().empty() && metapath.source() == metapath.target()) by_source.emplace();
}

Subgraph build_subgraph(Backend& backend, const Graph& graph, const Metapath& metapath,
                        const SubgraphLimits& limits, const std::optional<RowShare>& share) {
  const Stage stage(backend, "build subgraph");
  const RowShare rows = share.value_or(RowShare::whole(graph.node_types[metapath.target()].count));
  const bool sampled = limits.max_neighbours > 0;
  const bool symmetric = metapath.hops == reversed(metapath.hops);
  const bool own_transpose = symmetric && !sampled && !rows.is_split();
  const int64_t bytes_per_pair = own_transpose ? 4 : 8;
  const int64_t most_pairs = limits.bytes / bytes_per_pair;

  std::vector<SparseMatrix> hops = adjacencies(graph, metapath.hops);
  // A longer symmetric walk comes back to its start by retracing its steps.
  const bool needs_loops = symmetric && hops.size() == 1;
  if (needs_loops) hops[0] = with_diagonal(hops[0]);
  const Hub hub = largest_hub(hops);
  const auto refuse_past_limit = [&](int64_t pairs) {
    if (pairs <= most_pairs) return;
    throw SubgraphTooLarge(
        "metapath {} joins at least {} pairs and needs at least {}, but only {} of memory is left.{} "
        "Use --max-neighbours {} to sample each node's neighbours, or leave this metapath out",
        metapath.name, pairs, byte_size(static_cast<double>(pairs) * static_cast<double>(bytes_per_pair)),
        byte_size(static_cast<double>(limits.bytes)), describe_hub(graph, metapath, hub),
        sampled ? "with a lower number" : "N");
  };
  const int64_t cap = sampled ? limits.max_neighbours : INT32_MAX;
  int64_t fewest_pairs = 0;
  for (const int32_t reached :
       fewest_reached(hops) | std::views::drop(rows.first()) | std::views::take(rows.count()))
    fewest_pairs += std::min<int64_t>(reached, cap);
  // Some rank has its part of the hub's pairs, or more.
  refuse_past_limit(
      std::max(fewest_pairs, hub.targets * std::min(hub.sources, cap) / (std::ssize(rows.starts) - 1)));

  if (sampled) drop_dead_ends(hops);
  Walks walks(backend, hops,
              {.cap = limits.max_neighbours,
               .keep_start = needs_loops || (symmetric && hops.size() % 2 == 0),
               .random = limits.random},
              rows);
  refuse_past_limit(walks.count(most_pairs));
  Subgraph subgraph{.metapath = metapath, .by_target = walks.list(), .share = rows};
  if (sampled) {
    subgraph.by_source = subgraph.by_target.transposed(backend);
  } else if (!own_transpose) {
    // Walking back needs no sort, whose scratch memory would be several times the subgraph's.
    const RowShare sources = RowShare::whole(hops.back().columns);
    Walks walks_back(backend, hops_back(std::move(hops), rows), {}, sources);
    walks_back.count(INT64_MAX);
    subgraph.by_source = walks_back.list();
  }
  if (limits.wants_tiles) subgraph.add_tiles(backend);
  return subgraph;
}

}  // namespace metafuse
