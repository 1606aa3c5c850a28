#include "engine/graph/link_folds.h"
#include "engine/tasks/link_objective.h"
#include "engine/train/trainer.h"
#include "tests/backends.h"
#include "tests/models/slopes.h"

namespace metafuse {
namespace {

constexpr int32_t kShoppers = 9, kGoods = 7;
constexpr int32_t kBought = 0, kBoughtBy = 1, kKnows = 2;

/// Only the goods have features, and the last shopper has no edge.
Graph small_shop() {
  Graph graph{"shop",
              {{"shopper", kShoppers}, {"good", kGoods, {}, DenseMatrix{kGoods, 3, wave(0, 3L * kGoods)}}},
              {{"bought", 0, 1}, {"bought_by", 1, 0}, {"knows", 0, 0}},
              {"shopper-@bought-good", "good-@bought-shopper-@bought-good"}};
  const auto join = [&](int32_t relation, int32_t from, int32_t to) {
    graph.relations[relation].from_nodes.push_back(from);
    graph.relations[relation].to_nodes.push_back(to);
  };
  for (int32_t shopper = 0; shopper + 1 < kShoppers; ++shopper) {
    for (int32_t good = 0; good < kGoods; ++good) {
      if (hash_word(shopper, good) % 2 == 0) continue;
      join(kBought, shopper, good);
      join(kBoughtBy, good, shopper);
    }
    for (const int32_t step : {1, 3}) join(kKnows, shopper, (shopper + step) % (kShoppers - 1));
  }
  // Only relations that come with a split can be targets together.
  for (const int32_t target : {kBought, kKnows}) {
    Relation& relation = graph.relations[target];
    relation.held_out = {.validation = {{relation.from_nodes[0]}, {relation.to_nodes[0]}}};
  }
  return graph;
}

struct PathRun {
  PathRun(Backend& on, const std::vector<int32_t>& targets, std::vector<int32_t> types)
      : splits(split_links(small_shop(), targets, {})),
        graph(on, splits.front().messages, {}, [](const std::string&) {}),
        trainer(on, settings, 0),
        objective({trainer.context(), graph, settings, std::move(types), [](const std::string&) {}}, splits) {
    trainer.allocate();
  }

  const Settings settings{
      .predicts = Predicts::links, .negatives = 2, .path_dim = 3, .dim = 2, .heads = 1, .epochs = 3};
  std::vector<LinkSplit> splits;
  DeviceGraph graph;
  Trainer trainer;
  LinkObjective objective;
};

void expect_path_slopes_match(Backend& backend, const std::vector<int32_t>& targets,
                              std::vector<int32_t> types) {
  PathRun run(backend, targets, std::move(types));
  const Parameters& parameters = run.trainer.context().parameters;
  set_to_waves(backend, parameters);
  // Smaller weights keep the loss, and so its rounding, near that of training.
  std::vector<float> values = download(backend, parameters.values());
  for (float& value : values) value /= 2;
  backend.upload(parameters.values().data, values.data(), values.size() * sizeof(float));
  const Buffer<float> loss(backend, 1);
  expect_slopes_match(backend, parameters, [&] {
    Model& model = run.objective.model();
    model.refresh();
    model.forward(Mode::training);
    run.objective.task().training_loss(loss.data());
    model.backward();
    return download(backend, loss.view())[0];
  });
}

MF_SUITE_ON_EACH_BACKEND(PathColumns);

TEST_P(PathColumns, GradientsAreSlopesBetweenTwoTypes) {
  expect_path_slopes_match(backend(), {kBought}, {0, 1});
}

TEST_P(PathColumns, GradientsAreSlopesWithinOneType) { expect_path_slopes_match(backend(), {kKnows}, {0}); }

TEST_P(PathColumns, GradientsAreSlopesWithSeveralTargets) {
  expect_path_slopes_match(backend(), {kBought, kKnows}, {0, 1});
}

// No loss sees the products of one part's columns with the other's, so they would only add noise.
TEST_P(PathColumns, ATrainedHeadKeepsThePartsApart) {
  PathRun run(backend(), {kBought, kKnows}, {0, 1});
  run.trainer.train({run.objective.model(), run.objective.task()}, [](const TrainingHistory&) {});
  const auto& entries = run.trainer.context().parameters.entries();
  const auto head = std::ranges::find(entries, "decoder.bought", &Parameters::Entry::name);
  ASSERT_NE(head, entries.end());
  const std::vector<float> weights = download(backend(), head->parameter.value());
  ASSERT_EQ(weights.size(), 25);
  for (int32_t entry = 0; entry < 25; ++entry)
    EXPECT_EQ(weights[entry] == 0, (entry / 5 < 2) != (entry % 5 < 2)) << entry;
}

TEST(LinkFolds, EachLinkIsSupervisedOnceAndThenInNoRelation) {
  const std::vector<LinkSplit> splits = split_links(small_shop(), {kBought, kKnows}, {});
  ASSERT_EQ(splits.size(), 2);
  const LinkFolds folds(splits, 3);
  const auto holds = [](const Relation& relation, int32_t from, int32_t to) {
    for (size_t edge = 0; edge < relation.from_nodes.size(); ++edge) {
      if (relation.from_nodes[edge] == from && relation.to_nodes[edge] == to) return true;
    }
    return false;
  };
  for (size_t target = 0; target < splits.size(); ++target) {
    const Pairs& links = splits[target].training.positives;
    for (int64_t link = 0; link < links.size(); ++link) {
      const int32_t from = links.from[link];
      const int32_t to = links.to[link];
      int32_t times_supervised = 0;
      for (int32_t fold = 0; fold < LinkFolds::kCount; ++fold) {
        const Pairs own = folds.supervised(target, fold).training.positives;
        const bool is_supervised = holds({.from_nodes = own.from, .to_nodes = own.to}, from, to);
        times_supervised += is_supervised ? 1 : 0;
        const std::vector<Relation> messages = folds.messages_without(fold);
        const bool is_seen = holds(messages[splits[target].relation], from, to) ||
                             holds(messages[target == 0 ? kBoughtBy : kKnows], to, from);
        EXPECT_NE(is_seen, is_supervised);
      }
      EXPECT_EQ(times_supervised, 1);
    }
  }
}

}  // namespace
}  // namespace metafuse
