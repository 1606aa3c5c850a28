#include <cmath>

#include "engine/eval/classification.h"
#include "engine/graph/demo.h"
#include "tests/backends.h"
#include "tests/models/classifier_run.h"
#include "tests/models/star_graph.h"

namespace metafuse {
namespace {

constexpr int32_t kPapers = 120;

/// Thirds of the first nodes, whatever their labels.
NodeSplit split_by_position(int32_t nodes) {
  NodeSplit split;
  for (int32_t node = 0; node < nodes; ++node) {
    std::array{&split.train, &split.validation, &split.test}[node % 3]->push_back(node);
  }
  return split;
}

std::vector<int32_t>& classes_of(Graph& graph) {
  std::optional<Labels>& labels = graph.node_types[0].labels;
  if (!labels) throw std::logic_error("node type 0 has no labels");
  return labels->classes;
}

bool all_finite(const std::vector<float>& values) {
  return std::ranges::all_of(values, [](float value) { return std::isfinite(value); });
}

MF_SUITE_ON_EACH_BACKEND(Training);

TEST_P(Training, LearnsPlantedClassesWithEveryAggregator) {
  Graph graph = demo_graph(kPapers);
  const NodeSplit split = split_by_position(kPapers);
  for (const std::string aggregator : {"attention", "mean", "pool", "none"}) {
    ClassifierRun run(backend(), graph,
                      {.aggregator = aggregator, .dim = 16, .heads = 2, .epochs = 12, .learning_rate = 0.03},
                      split);
    const TrainingHistory history = run.train();
    ASSERT_EQ(history.losses.size(), 12);
    EXPECT_LT(history.losses.back().validation, 0.8 * history.losses.front().validation) << aggregator;
    EXPECT_GT(accuracy(classes_of(graph), run.classes()), 0.65) << aggregator;
  }
}

TEST_P(Training, KeepsTheBestEpochWhicheverWayItStops) {
  Graph graph = demo_graph(kPapers);
  const NodeSplit split = split_by_position(kPapers);
  // Wrong validation labels make that loss turn upwards early.
  for (const int32_t node : split.validation) {
    if (node % 2 == 0) classes_of(graph)[node] = classes_of(graph)[node] == 0 ? 1 : 0;
  }
  Settings settings{
      .dim = 16, .heads = 2, .epochs = 40, .patience = 3, .dropout = 0.1, .learning_rate = 0.03};
  ClassifierRun by_patience(backend(), graph, settings, split);
  const TrainingHistory history = by_patience.train();
  ASSERT_EQ(history.losses.size(), history.best_epoch + 3);
  EXPECT_EQ(
      std::ranges::min_element(history.losses, {}, &EpochLosses::validation) - history.losses.begin() + 1,
      history.best_epoch);

  settings.patience = 0;
  for (const int32_t epochs : {history.best_epoch, history.best_epoch + 2}) {
    settings.epochs = epochs;
    ClassifierRun by_limit(backend(), graph, settings, split);
    EXPECT_EQ(by_limit.train().best_epoch, history.best_epoch);
    EXPECT_EQ(by_limit.weights(), by_patience.weights());
    EXPECT_EQ(by_limit.predict().values, by_patience.predict().values);
  }
}

TEST_P(Training, TestLabelsChangeNoWeight) {
  Graph graph = demo_graph(kPapers);
  const NodeSplit split = split_by_position(kPapers);
  const auto weights = [&] {
    ClassifierRun run(backend(), graph, {.epochs = 3}, split);
    run.train();
    return run.weights();
  };
  const std::vector<float> before = weights();
  for (const int32_t node : split.test) classes_of(graph)[node] = node % 2;
  EXPECT_EQ(weights(), before);
}

TEST_P(Training, NodesAndRelationsWithoutEdgesStayFinite) {
  const Graph graph{"films",
                    {{"movie", 3, {}, DenseMatrix{3, 2, {1, 0, 0, 1, 1, 1}}, Labels{{"x", "y"}, {0, 1, 0}}},
                     {"director", 1},
                     {"studio", 2}},
                    {{"directed_by", 0, 1, {0, 1}, {0, 0}}, {"made_by", 0, 2, {}, {}}},
                    {"MDM", "MD", "MSM", "MS"}};
  for (const std::string aggregator : {"attention", "mean", "pool"}) {
    ClassifierRun run(backend(), graph, {.aggregator = aggregator, .epochs = 3}, {{0, 1, 2}});
    EXPECT_EQ(run.train().best_epoch, 3);
    EXPECT_TRUE(all_finite(download(backend(), run.parameters().gradients())));
    const std::vector<float> embeddings = download(backend(), run.model->embeddings(0).value);
    EXPECT_TRUE(all_finite(embeddings));
    EXPECT_EQ(std::count(embeddings.end() - 64, embeddings.end(), 0.0F), 64);
    const DenseMatrix predicted = run.predict();
    EXPECT_EQ(predicted.rows, 3);
    EXPECT_TRUE(all_finite(predicted.values));
    EXPECT_NE(run.notes.find("1 of 3 movie nodes have no neighbour"), std::string::npos) << run.notes;
    EXPECT_NE(run.notes.find("3 of 3 movie nodes have no neighbour"), std::string::npos) << run.notes;
  }
}

TEST_P(Training, MetapathWeightsAndPredictionsIgnoreWhichNodesAreAskedAbout) {
  const Graph graph = demo_graph(kPapers);
  // With no learning, the runs differ only in how many nodes their losses cover.
  const Settings settings{.epochs = 1, .learning_rate = 0};
  ClassifierRun one(backend(), graph, settings, {{0}, {4}});
  ClassifierRun four(backend(), graph, settings, {{0, 1, 2, 3}, {4, 5, 6, 7}});
  one.train();
  four.train();
  EXPECT_EQ(one.predict().values, four.predict().values);
  const std::vector<MetapathShare> shares = one.model->metapath_shares();
  float total = 0;
  for (size_t i = 0; i < shares.size(); ++i) {
    EXPECT_EQ(shares[i].share, four.model->metapath_shares()[i].share);
    total += shares[i].share;
  }
  EXPECT_NEAR(total, 1, 1e-6);
}

TEST_P(Training, AStarOf100000LeavesRepeatsExactly) {
  Graph graph = star_graph(100'000);
  graph.node_types[1].features = DenseMatrix{1, 1, {1}};
  graph.metapaths = {"PS"};
  const auto weights = [&] {
    ClassifierRun run(backend(), graph, {.dim = 2, .heads = 1, .epochs = 2},
                      {split_by_position(100'000).train});
    run.train();
    return run.weights();
  };
  const std::vector<float> first = weights();
  EXPECT_TRUE(all_finite(first));
  EXPECT_EQ(weights(), first);
}

TEST_P(Training, ALossThatIsNotFiniteStopsTheRun) {
  const Graph graph = demo_graph(kPapers);
  ClassifierRun run(backend(), graph, {.dim = 8, .heads = 2, .learning_rate = 1e30},
                    split_by_position(kPapers));
  try {
    run.train();
    FAIL() << "it trained";
  } catch (const std::runtime_error& error) {
    EXPECT_NE(std::string(error.what()).find("NaN or infinite in epoch"), std::string::npos) << error.what();
  }
}

}  // namespace
}  // namespace metafuse
