#include "engine/graph/metapath.h"

#include "tests/engine/scratch.h"

namespace metafuse {
namespace {

Graph market() {
  return {.node_types = {{"user", 3}, {"shop", 2}, {"item", 1}, {"user-group", 1}, {"group", 1}},
          .relations = {{"visits", 0, 1, {0, 2, 2}, {1, 0, 0}},
                        {"sells", 1, 2},
                        {"rents-out", 1, 2},
                        {"follows", 0, 0, {0}, {1}},
                        {"joins", 0, 3},
                        {"runs", 0, 4}}};
}

TEST(Metapath, SpellingsLeadToOneName) {
  for (const auto& [spelling, name] : std::vector<std::pair<std::string, std::string>>{
           {"user-shop-user", "user-shop-user"},
           {"user-@visits-shop-@visits.backward-user", "user-shop-user"},
           {"shop-@rents-out-item-@sells-shop", "shop-@rents-out-item-@sells-shop"},
           {"user-@follows.both-user", "user-user"},
           {"user-@follows.backward-user", "user-@follows.backward-user"},
           {"user-user-group", "user-user-group"},
           {"user-@runs-group-user", "user-@runs-group-user"},
       }) {
    EXPECT_EQ(parse_metapath(market(), spelling).name, name);
  }
  const Metapath metapath = parse_metapath(market(), "shop-user-user-user-group");
  EXPECT_EQ(metapath.types, (std::vector{1, 0, 0, 3}));
  EXPECT_EQ(metapath.hops,
            (std::vector<Hop>{{0, Direction::backward}, {3, Direction::both}, {4, Direction::forward}}));
  EXPECT_EQ(reversed(metapath.hops),
            (std::vector<Hop>{{4, Direction::backward}, {3, Direction::both}, {0, Direction::forward}}));
}

TEST(Metapath, Initials) {
  const Graph graph{.node_types = {{"movie"}, {"Actor"}}, .relations = {{"stars", 0, 1}}};
  EXPECT_EQ(parse_metapath(graph, "MAM").name, "movie-Actor-movie");
  EXPECT_EQ(parse_metapath(graph, "am").name, "Actor-movie");
}

TEST(Metapath, FaultsNameTheStepAndWhatWouldFit) {
  for (const BadInput& bad : std::vector<BadInput>{
           {"user-shop-user-item", {"step 3", "from user to item", "user-@visits-shop"}},
           {"user-shop-item", {"step 2", "say which", "shop-@sells-item", "shop-@rents-out-item"}},
           {"user-@sells-shop", {"step 1", "sells does not", "user-@visits-shop"}},
           {"user-@visits.backward-shop", {"visits.backward does not"}},
           {"visits", {"is a relation", "user-shop"}},
           {"user-visits-shop", {"is a relation", "user-@visits-shop"}},
           {"user-@visit-shop", {"did you mean 'visits'"}},
           {"user-@visits", {"ends in a relation"}},
           {"user-shops", {"did you mean 'shop'"}},
           {"USU", {"user, user-group", "initial"}},
           {"shop", {"two node types"}},
           {"user-", {"not a node type"}},
           {"", {"not a node type"}},
       }) {
    EXPECT_TRUE(refuses([&] { parse_metapath(market(), bad.input); }, bad.message)) << bad.input;
  }
}

TEST(Metapath, NamesReadBack) {
  const Graph graph = market();
  EXPECT_EQ(hops_from(graph, 0).size(), 4U);
  for (std::int32_t type = 0; type < std::ssize(graph.node_types); ++type) {
    for (const Hop hop : hops_from(graph, type)) {
      for (const std::vector<Hop>& hops : {std::vector{hop}, there_and_back({hop})}) {
        const Metapath metapath = metapath_along(graph, type, hops);
        EXPECT_EQ(metapath.target(), type);
        EXPECT_EQ(parse_metapath(graph, metapath.name).hops, hops) << metapath.name;
      }
    }
  }
}

TEST(Metapath, AdjacencyHasARowForEachStart) {
  using Offsets = std::vector<std::int64_t>;
  EXPECT_EQ(adjacency(market(), {0, Direction::forward}).offsets, (Offsets{0, 1, 1, 2}));
  EXPECT_EQ(adjacency(market(), {0, Direction::backward}).indices, (std::vector{2, 0}));
  EXPECT_EQ(adjacency(market(), {3, Direction::backward}).offsets, (Offsets{0, 0, 1, 1}));
  EXPECT_EQ(adjacency(market(), {3, Direction::both}).indices, (std::vector{1, 0}));
}

}  // namespace
}  // namespace metafuse
