#include "engine/graph/instance_sample.h"

#include <gtest/gtest.h>

#include <cmath>
#include <set>

#include "engine/graph/device_instances.h"
#include "kernels/devices.h"
#include "tests/models/star_graph.h"

namespace metafuse {
namespace {

using Walk = std::vector<int32_t>;

Graph authorship(int32_t papers, int32_t authors, const std::vector<std::pair<int32_t, int32_t>>& edges) {
  Relation wrote{"by", 0, 1};
  for (const auto& [paper, author] : edges) {
    wrote.from_nodes.push_back(paper);
    wrote.to_nodes.push_back(author);
  }
  return {"authorship", {{"paper", papers}, {"author", authors}}, {wrote}};
}

/// Paper 0 has `shared` authors with paper 1, and one more with each of `others` further papers.
Graph one_close_neighbour(int32_t shared, int32_t others) {
  std::vector<std::pair<int32_t, int32_t>> edges{{0, shared}};
  for (int32_t author = 0; author < shared; ++author) edges.insert(edges.end(), {{0, author}, {1, author}});
  for (int32_t paper = 2; paper < 2 + others; ++paper) edges.emplace_back(paper, shared);
  return authorship(2 + others, shared + 1, edges);
}

std::vector<Walk> walks_of(const InstanceSampler& sampler, const Metapath& metapath, int32_t target) {
  const std::vector<int32_t> nodes = sampler.sample(target);
  std::vector<Walk> walks;
  for (auto first = nodes.begin(); first != nodes.end(); first += std::ssize(metapath.types))
    walks.emplace_back(first, first + std::ssize(metapath.types));
  return walks;
}

std::set<Walk> all_walks(const Graph& graph, const Metapath& metapath, int32_t target) {
  std::set<Walk> walks{{target}};
  for (const Hop hop : metapath.hops) {
    const HopEdges edges = hop_edges(graph, hop);
    for (const Walk& walk : std::exchange(walks, {})) {
      for (size_t edge = 0; edge < edges.from.size(); ++edge) {
        if (edges.from[edge] != walk.back()) continue;
        Walk longer = walk;
        longer.push_back(edges.to[edge]);
        walks.insert(longer);
      }
    }
  }
  return walks;
}

TEST(InstanceSample, IsAllOfThemOrAsManyDifferentOnesAsTheCap) {
  Graph graph = one_close_neighbour(4, 9);
  ++graph.node_types[0].count;
  graph.relations.push_back({"cites", 0, 0, {0, 0, 0, 0, 0, 0, 1, 2}, {1, 1, 2, 3, 4, 11, 2, 0}});
  for (const char* spelling :
       {"paper-@cites.forward-paper", "paper-@cites.forward-paper-@cites.forward-paper", "paper-author-paper",
        "paper-@cites.forward-paper-author-paper", "paper-author-paper-author-paper"}) {
    const Metapath metapath = parse_metapath(graph, spelling);
    for (const int32_t cap : {0, 1, 3, 12}) {
      const InstanceSampler sampler(graph, metapath, {.max_neighbours = cap});
      for (int32_t target = 0; target < graph.node_types[0].count; ++target) {
        const std::set<Walk> all = all_walks(graph, metapath, target);
        const std::vector<Walk> kept = walks_of(sampler, metapath, target);
        const std::set<Walk> different(kept.begin(), kept.end());
        const size_t expected = cap > 0 ? std::min<size_t>(cap, all.size()) : all.size();
        ASSERT_EQ(kept.size(), expected) << spelling << " from " << target << " with cap " << cap;
        ASSERT_EQ(sampler.kept(target), expected);
        ASSERT_EQ(different.size(), expected);
        ASSERT_TRUE(std::ranges::includes(all, different));
      }
    }
  }
}

// With a cap of one, an end that c instances share is drawn in proportion to c^(3/4).
TEST(InstanceSample, WeighsByTheFourthRoot) {
  constexpr int32_t kSeeds = 4000;
  // The first has few enough instances to list, and the second is drawn by rejection.
  for (const auto& [shared, others] : {std::pair{1, 1}, {16, 14}}) {
    const Graph graph = one_close_neighbour(shared, others);
    const Metapath metapath = parse_metapath(graph, "paper-author-paper");
    double far = 0;
    for (uint64_t seed = 0; seed < kSeeds; ++seed)
      far +=
          InstanceSampler(graph, metapath, {.max_neighbours = 1, .random = {seed}}).sample(0)[2] > 1 ? 1 : 0;
    const double expected = others / (others + std::pow(shared, 0.75) + std::pow(shared + 1, 0.75));
    EXPECT_NEAR(far / kSeeds, expected, 3 * std::sqrt(expected * (1 - expected) / kSeeds)) << shared;
  }
}

TEST(InstanceSample, PassesAHubWithoutListingIt) {
  const Graph graph = star_graph(100'000);
  const Metapath metapath = parse_metapath(graph, "paper-subject-paper-subject-paper-subject-paper");
  const InstanceSampler sampler(graph, metapath, {.max_neighbours = 100});
  std::set<int32_t> ends;
  for (const int32_t target : {0, 1}) {
    for (const Walk& walk : walks_of(sampler, metapath, target)) ends.insert(walk.back());
  }
  EXPECT_GT(ends.size(), 195);
  EXPECT_THROW(InstanceSampler(graph, metapath_along(graph, 0, there_and_back(metapath.hops)), {}),
               InputError);
}

TEST(DeviceInstances, HoldTheSampleWhateverTheThreads) {
  const Graph graph = star_graph(700);
  const Metapath metapath = parse_metapath(graph, "paper-subject-paper");
  const SubgraphLimits limits{.max_neighbours = 5, .random = {7}};
  const InstanceSampler sampler(graph, metapath, limits);
  const auto cpu = open_cpu(1);
  for (const int32_t threads : {1, 3}) {
    const DeviceInstances instances(*cpu, graph, metapath, limits, threads);
    const InstancePlan plan = instances.plan();
    const Csr& pairs = plan.pairs.by_target;
    for (int32_t target = 0; target < pairs.rows; ++target) {
      ASSERT_EQ(pairs.degree(target), 7);
      std::vector<int32_t> nodes;
      for (int64_t at = 3 * plan.offsets[target]; at < 3 * plan.offsets[target + 1]; ++at)
        nodes.push_back(pairs.neighbours[pairs.offsets[target] + plan.members[at]] -
                        instances.first_row(at % 3));
      ASSERT_EQ(nodes, sampler.sample(target));
    }
  }
}

TEST(DeviceInstances, AreRefusedPastTheMemoryLimit) {
  const Graph graph = star_graph(100'000);
  const Metapath metapath = parse_metapath(graph, "paper-subject-paper");
  const auto cpu = open_cpu(1);
  EXPECT_THROW(DeviceInstances(*cpu, graph, metapath, {}, 1), SubgraphTooLarge);
  EXPECT_THROW(DeviceInstances(*cpu, graph, metapath, {.bytes = 1 << 20, .max_neighbours = 100}, 1),
               SubgraphTooLarge);
}

}  // namespace
}  // namespace metafuse
