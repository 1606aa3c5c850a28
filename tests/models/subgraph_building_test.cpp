#include <ranges>
#include <set>

#include "engine/graph/demo.h"
#include "engine/graph/subgraph.h"
#include "tests/backends.h"
#include "tests/models/star_graph.h"
#include "tests/reference/graphs.h"

namespace metafuse {
namespace {

using NodePairs = std::set<std::pair<int32_t, int32_t>>;

NodePairs pairs_in(Backend& backend, const Csr& edges, bool swapped = false) {
  const auto offsets = download(backend, View<const int64_t>{edges.offsets, edges.rows + 1});
  const auto neighbours = download(backend, edges.neighbours);
  NodePairs pairs;
  for (int32_t row = 0; row < edges.rows; ++row) {
    for (int64_t edge = offsets[row]; edge < offsets[row + 1]; ++edge) {
      pairs.insert(swapped ? std::pair(neighbours[edge], row) : std::pair(row, neighbours[edge]));
    }
  }
  EXPECT_EQ(pairs.size(), neighbours.size());
  return pairs;
}

NodePairs pairs_by_walking(const Graph& graph, const Metapath& metapath) {
  NodePairs pairs;
  for (int32_t node = 0; node < graph.node_types[metapath.target()].count; ++node) pairs.emplace(node, node);
  for (const Hop hop : metapath.hops) {
    const SparseMatrix step = adjacency(graph, hop);
    NodePairs next;
    for (const auto& [start, node] : pairs) {
      for (int64_t edge = step.offsets[node]; edge < step.offsets[node + 1]; ++edge)
        next.emplace(start, step.indices[edge]);
    }
    pairs = next;
  }
  return pairs;
}

std::string refusal_of(Backend& backend, const Graph& graph, const std::string& metapath,
                       const SubgraphLimits& limits) {
  try {
    build_subgraph(backend, graph, parse_metapath(graph, metapath), limits);
  } catch (const SubgraphTooLarge& refusal) {
    return refusal.what();
  }
  return "built";
}

MF_SUITE_ON_EACH_BACKEND(SubgraphBuilding);

TEST_P(SubgraphBuilding, GivesTheSetOfPairsAndItsTranspose) {
  const Graph graph = demo_graph(60);
  for (const char* spelling :
       {"paper-author", "paper-author-paper", "author-paper-venue", "paper-venue-paper-author-paper"}) {
    const Metapath metapath = parse_metapath(graph, spelling);
    const Subgraph subgraph = build_subgraph(backend(), graph, metapath, {});
    const NodePairs expected = pairs_by_walking(graph, metapath);
    EXPECT_EQ(pairs_in(backend(), subgraph.plan().by_target), expected) << spelling;
    EXPECT_EQ(pairs_in(backend(), subgraph.plan().by_source, true), expected) << spelling;
  }
}

NodePairs pairs_in(Backend& backend, const Tiles& tiles) {
  const auto rows =
      download(backend, View<const int32_t>{tiles.rows, int64_t{tiles.slots.rows} * Tiles::kRows});
  NodePairs pairs;
  for (const auto& [tile, slot] : pairs_in(backend, tiles.slots)) {
    for (int32_t place = 0; place < Tiles::kRows; ++place) {
      if ((slot >> place & 1) != 0) pairs.emplace(rows[tile * Tiles::kRows + place], Tiles::neighbour(slot));
    }
  }
  return pairs;
}

DeviceCsr on_device(Backend& backend, const reference::HostCsr& graph) {
  return {backend, graph.columns, {backend, graph.offsets}, {backend, graph.neighbours}};
}

TEST_P(SubgraphBuilding, TilesGatherRowsThatAreAlikeAndHoldTheSamePairs) {
  const reference::HostCsr kinds = reference::near_dense_graph(20, 900, 0.3);
  reference::HostCsr graph{.columns = kinds.columns};
  for (int32_t row = 0; row < 301; ++row) {
    auto list = kinds.row(row % kinds.rows()) | std::ranges::to<std::vector>();
    list.push_back(row);
    graph.add_row(row == 7 ? std::vector<int32_t>() : list);
  }
  const DeviceCsr edges = on_device(backend(), graph);
  const DeviceTiles tiles(backend(), edges, INT64_MAX);
  ASSERT_FALSE(tiles.view().empty());
  EXPECT_EQ(pairs_in(backend(), tiles.view()), pairs_in(backend(), edges.view()));
  EXPECT_LT(tiles.view().slots.neighbours.size, graph.edge_count() * 2 / 5);
  EXPECT_TRUE(DeviceTiles(backend(), edges, tiles.bytes() / 2).view().empty());
}

TEST_P(SubgraphBuilding, RowsWithLittleInCommonGetNoTiles) {
  const DeviceCsr edges = on_device(backend(), reference::near_dense_graph(700, 700, 0.15));
  EXPECT_TRUE(DeviceTiles(backend(), edges, INT64_MAX).view().empty());
}

TEST_P(SubgraphBuilding, RefusesAHubBeforeAllocatingAnything) {
  const std::string message = refusal_of(backend(), star_graph(100'000), "PSP", {int64_t{16} << 30});
  for (const char* part :
       {"paper-subject-paper", "10000000000 pairs", "37.3 GiB", "subject graphs", "--max-neighbours"}) {
    EXPECT_NE(message.find(part), std::string::npos) << message;
  }
  EXPECT_LT(backend().peak_bytes(), size_t{64} << 20);
}

TEST_P(SubgraphBuilding, CountsPairsPast32Bits) {
  const std::string message = refusal_of(backend(), star_graph(46'341), "PSP", {int64_t{8} << 30});
  EXPECT_NE(message.find("2147488281 pairs"), std::string::npos) << message;
}

TEST_P(SubgraphBuilding, RefusesOnTheExactCountAndNeverOnPaths) {
  const Graph graph = demo_graph(60);
  const std::string spelling = "author-paper-venue-paper-author";
  const int64_t bytes = 4 * std::ssize(pairs_by_walking(graph, parse_metapath(graph, spelling)));
  EXPECT_EQ(refusal_of(backend(), graph, spelling, {bytes}), "built");
  EXPECT_NE(refusal_of(backend(), graph, spelling, {bytes - 1}), "built");
}

TEST_P(SubgraphBuilding, SamplesAHubInMemoryThatFollowsTheCap) {
  const Graph graph = star_graph(100'000);
  const Subgraph subgraph =
      build_subgraph(backend(), graph, parse_metapath(graph, "PSP"), {16 << 20, 10, {1}});
  EXPECT_EQ(subgraph.by_target.edge_count(), 1'000'000);
  const auto neighbours = download(backend(), subgraph.plan().by_target.neighbours);
  for (int32_t paper = 0; paper < 100'000; ++paper) {
    ASSERT_EQ(std::count(&neighbours[10 * paper], &neighbours[10 * paper] + 10, paper), 1);
  }
  EXPECT_LT(backend().peak_bytes(), size_t{128} << 20);
}

TEST_P(SubgraphBuilding, TheSeedDecidesTheSample) {
  const Graph graph = star_graph(200);
  const auto sample = [&](uint64_t seed) {
    const Subgraph subgraph =
        build_subgraph(backend(), graph, parse_metapath(graph, "PSP"), {INT64_MAX, 3, {seed}});
    NodePairs pairs = pairs_in(backend(), subgraph.plan().by_target);
    EXPECT_EQ(pairs_in(backend(), subgraph.plan().by_source, true), pairs);
    return pairs;
  };
  EXPECT_EQ(sample(1), sample(1));
  EXPECT_NE(sample(1), sample(2));
}

TEST_P(SubgraphBuilding, ASampleFindsTheOneWayThroughManyDeadEnds) {
  Graph graph = star_graph(5000);
  graph.node_types.push_back({"venue", 1});
  graph.relations.push_back({"appears_in", 0, 2, {1234}, {0}});
  const Subgraph subgraph = build_subgraph(backend(), graph, parse_metapath(graph, "SPV"), {INT64_MAX, 1});
  EXPECT_EQ(subgraph.by_target.edge_count(), 1);
}

}  // namespace
}  // namespace metafuse
