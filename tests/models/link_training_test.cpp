#include <cmath>
#include <numeric>

#include "engine/eval/link_scores.h"
#include "engine/models/alias_table.h"
#include "engine/tasks/link_prediction.h"
#include "engine/train/trainer.h"
#include "tests/backends.h"

namespace metafuse {
namespace {

/// Users and items in three groups, with half of the pairs inside a group linked and no features.
Graph grouped_graph(bool within_type) {
  Graph graph{"groups", {{"user", 36}, {"item", 36}}, {{"likes", 0, within_type ? 0 : 1}}};
  for (int32_t user = 0; user < 36; ++user) {
    for (int32_t item = user % 3; item < 36; item += 3) {
      if (hash_word(user, item) % 2 == 0) continue;
      graph.relations[0].from_nodes.push_back(user);
      graph.relations[0].to_nodes.push_back(item);
    }
  }
  return graph;
}

struct LinkRun {
  LinkRun(Backend& on, bool within_type, const std::string& model_name)
      : backend(on),
        last_type(within_type ? 0 : 1),
        settings{.predicts = Predicts::links,
                 .model = model_name,
                 .dim = 8,
                 .heads = 2,
                 .walks = 30,
                 .walk_length = 30,
                 .epochs = 20,
                 .patience = 0,
                 .dropout = 0.2,
                 .learning_rate = 0.03},
        split(split_links(grouped_graph(within_type), {})),
        graph(backend, split.messages, {}, [](const std::string&) {}),
        trainer(backend, settings, 0),
        model(make_model({trainer.context(), graph, settings,
                          within_type ? std::vector{0} : std::vector{0, 1}, [](const std::string&) {}})),
        task(trainer.context(), model->embeddings(0), model->embeddings(last_type), split, 2) {
    trainer.allocate();
  }

  DenseMatrix embeddings(int32_t type) { return {36, 8, download(backend, model->embeddings(type).value)}; }

  double trained_auc() {
    trainer.train({*model, task}, [](const TrainingHistory&) {});
    const DenseMatrix from = embeddings(0);
    const DenseMatrix to = embeddings(last_type);
    const PairScorer score{from, to};
    return area_under_roc(score(split.test.positives), score(split.test.negatives));
  }

  float training_loss() {
    const Buffer<float> loss(backend, 1);
    model->refresh();
    model->forward(Mode::training);
    task.training_loss(loss.data());
    model->backward();
    return download(backend, loss.view())[0];
  }

  Backend& backend;
  int32_t last_type;
  Settings settings;
  LinkSplit split;
  DeviceGraph graph;
  Trainer trainer;
  std::unique_ptr<Model> model;
  LinkPrediction task;
};

MF_SUITE_ON_EACH_BACKEND(LinkTraining);

// A fifth of the negatives lie inside a group, where nothing tells them from links, so 0.9 is the best.
TEST_P(LinkTraining, FindsPlantedGroups) {
  for (const char* model : {"hmsg", "han", "gat", "gcn", "metapath2vec", "herec"}) {
    EXPECT_GT(LinkRun(backend(), false, model).trained_auc(), 0.75) << model;
  }
  EXPECT_GT(LinkRun(backend(), true, "hmsg").trained_auc(), 0.75);
}

TEST_P(LinkTraining, TheGradientIsTheSlopeOfTheLoss) {
  for (const bool within_type : {false, true}) {
    LinkRun run(backend(), within_type, "hmsg");
    Parameters& parameters = run.trainer.context().parameters;
    parameters.initialise(0);
    run.training_loss();
    const std::vector<float> start = download(backend(), parameters.values());
    const std::vector<float> gradient = download(backend(), parameters.gradients());
    const double length =
        std::sqrt(std::inner_product(gradient.begin(), gradient.end(), gradient.begin(), 0.0));
    const auto loss_at = [&](double distance) {
      std::vector<float> moved = start;
      for (size_t i = 0; i < moved.size(); ++i)
        moved[i] += static_cast<float>(distance * gradient[i] / length);
      backend().upload(parameters.values().data, moved.data(), moved.size() * sizeof(float));
      return static_cast<double>(run.training_loss());
    };
    EXPECT_NEAR((loss_at(1e-3) - loss_at(-1e-3)) / 2e-3, length, 2e-3 * length);
  }
}

TEST(AliasTable, GivesEachIndexItsWeight) {
  const std::vector<double> weights{0, 5, 1, 0, 0.25, 9.75};
  std::vector<double> chances(weights.size());
  for (int32_t index = 0; const AliasSlot slot : alias_table(weights)) {
    chances[index++] += slot.threshold / 0x1p32;
    chances[slot.alias] += 1 - slot.threshold / 0x1p32;
  }
  for (size_t i = 0; i < weights.size(); ++i) EXPECT_NEAR(chances[i] / 6, weights[i] / 16, 1e-9);
}

}  // namespace
}  // namespace metafuse
