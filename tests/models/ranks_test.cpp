#include "engine/ranks.h"

#include "engine/graph/demo.h"
#include "engine/graph/subgraph.h"
#include "tests/backends.h"
#include "tests/pretend_processes.h"

namespace metafuse {
namespace {

MF_SUITE_ON_EACH_BACKEND(OneRank);

// On a GPU this goes through NCCL, and so needs it.
TEST_P(OneRank, CollectivesKeepItsValuesAlsoInAReplay) {
  std::shared_ptr<Collectives> collectives;
  const auto processes = std::make_shared<PretendProcesses>(Processes::Place());
  try {
    collectives = backend().join(processes);
  } catch (const std::runtime_error& error) {
    if (std::string_view(error.what()).contains("need NCCL")) GTEST_SKIP() << error.what();
    throw;
  }
  const Ranks ranks(backend(), processes);
  const Buffer<float> values(backend(), std::vector<float>{8, -16, 24});
  const std::function<void()> replay = backend().record([&] {
    ranks.sum(values, 0.5F);
    collectives->gather(values, std::array<int64_t, 2>{0, 3});
    collectives->scatter_sums(values, std::array<int64_t, 2>{0, 3});
  });
  for (int call = 0; call < 3; ++call) replay();
  EXPECT_EQ(download(backend(), values.view()), (std::vector<float>{1, -2, 3}));
}

TEST_P(OneRank, BuildsJustItsRowsOfASubgraph) {
  const Graph graph = demo_graph(60);
  const Metapath metapath = parse_metapath(graph, "paper-author-paper");
  for (const int32_t cap : {0, 3}) {
    const Subgraph whole = build_subgraph(backend(), graph, metapath, {.max_neighbours = cap});
    const auto all = download(backend(), whole.by_target.view().neighbours);
    std::vector<int32_t> joined;
    for (int32_t rank = 0; rank < 3; ++rank) {
      const RowShare share{{0, 25, 25, whole.share.all()}, rank};
      const Subgraph part = build_subgraph(backend(), graph, metapath, {.max_neighbours = cap}, share);
      joined.append_range(download(backend(), part.by_target.view().neighbours));
      EXPECT_EQ(part.plan().by_source.columns, share.count());
    }
    EXPECT_EQ(joined, all) << "cap " << cap;
  }
}

}  // namespace
}  // namespace metafuse
