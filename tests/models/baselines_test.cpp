// GCN, GAT and HAN against their equations, node by node in double precision.
#include <set>

#include "tests/backends.h"
#include "tests/models/classifier_run.h"
#include "tests/models/slopes.h"

namespace metafuse {
namespace {

constexpr int32_t kFewPapers = 6, kBaselineWidth = 6, kBaselineHeads = 2;

/// The last paper has no edge, and citations go one way.
Graph papers_and_authors() {
  Graph graph{"papers",
              {{"paper", kFewPapers}, {"author", 3}},
              {{"writes", 1, 0, {0, 0, 1, 1, 1, 2}, {0, 1, 1, 2, 3, 4}},
               {"cites", 0, 0, {0, 0, 2, 4}, {1, 3, 0, 3}}}};
  graph.node_types[0].features = DenseMatrix{kFewPapers, 4, wave(5, int64_t{kFewPapers} * 4)};
  graph.node_types[0].labels = Labels{{"a", "b", "c"}, {0, 1, 2, 0, 1, 2}};
  return graph;
}

using PlainRows = std::vector<std::vector<double>>;
using NeighbourSets = std::vector<std::set<int32_t>>;

struct PlainBaseline {
  explicit PlainBaseline(ClassifierRun& run) {
    for (const auto& entry : run.parameters().entries())
      weights[entry.name] = download(run.backend, entry.parameter.value());
  }

  PlainRows linear(const std::string& name, const PlainRows& x) const {
    const std::vector<float>& bias = weights.at(name + ".bias");
    PlainRows out(x.size(), {bias.begin(), bias.end()});
    for (size_t node = 0; node < x.size(); ++node) {
      for (size_t index = 0; index < x[node].size() * bias.size(); ++index)
        out[node][index % bias.size()] += x[node][index / bias.size()] * weights.at(name + ".weight")[index];
    }
    return out;
  }

  PlainRows attend(const std::string& name, const NeighbourSets& sets, const PlainRows& x) const {
    PlainRows out(x.size(), std::vector<double>(kBaselineWidth));
    for (size_t node = 0; node < x.size(); ++node) {
      for (int32_t c = 0; c < kBaselineWidth && !sets[node].empty(); ++c) {
        double total = 0;
        for (const int32_t other : sets[node]) {
          double score = 0;
          for (int32_t k = c % kBaselineHeads; k < kBaselineWidth; k += kBaselineHeads)
            score +=
                weights.at(name + ".source")[k] * x[other][k] + weights.at(name + ".target")[k] * x[node][k];
          const double weight = std::exp(std::max(score, 0.2 * score));
          total += weight;
          out[node][c] += weight * x[other][c];
        }
        out[node][c] = out[node][c] > 0 ? out[node][c] / total : std::expm1(out[node][c] / total);
      }
    }
    return out;
  }

  static PlainRows convolve(const NeighbourSets& sets, const PlainRows& x, double floor) {
    PlainRows out(x.size(), std::vector<double>(kBaselineWidth));
    for (size_t node = 0; node < x.size(); ++node) {
      for (const int32_t other : sets[node]) {
        const auto sent = std::ranges::count_if(sets, [&](const auto& set) { return set.contains(other); });
        for (int32_t c = 0; c < kBaselineWidth; ++c)
          out[node][c] += x[other][c] / std::sqrt(sent * std::ssize(sets[node]));
      }
      for (double& value : out[node]) value = std::max(value, floor);
    }
    return out;
  }

  PlainRows two_layers(const std::string& model, const NeighbourSets& sets,
                       const PlainRows& projected) const {
    if (model == "gcn") return convolve(sets, linear("layer2", convolve(sets, projected, 0)), -INFINITY);
    return attend("attention.layer2", sets, linear("layer2", attend("attention.layer1", sets, projected)));
  }

  std::map<std::string, std::vector<float>> weights;
};

PlainRows paper_features(const Graph& graph) {
  const auto& dense = std::get<DenseMatrix>(graph.node_types[0].features);
  PlainRows rows;
  for (int32_t node = 0; node < dense.rows; ++node)
    rows.emplace_back(dense.row(node).begin(), dense.row(node).end());
  return rows;
}

void expect_papers_embed_as(ClassifierRun& run, const PlainRows& wanted) {
  run.model->refresh();
  run.model->forward(Mode::evaluation);
  const std::vector<float> values = download(run.backend, run.model->embeddings(0).value);
  for (size_t index = 0; index < values.size(); ++index)
    ASSERT_NEAR(values[index], wanted[index / kBaselineWidth][index % kBaselineWidth], 2e-6)
        << "at " << index;
}

Settings baseline_settings(const std::string& model, std::vector<std::string> metapaths,
                           Predicts predicts = Predicts::nodes) {
  return {.predicts = predicts,
          .model = model,
          .metapaths = std::move(metapaths),
          .dim = kBaselineWidth,
          .heads = kBaselineHeads,
          .dropout = 0.3};
}

MF_SUITE_ON_EACH_BACKEND(Baselines);

TEST_P(Baselines, GcnAndGatFollowTheirEquations) {
  const Graph graph = papers_and_authors();
  const std::map<std::string, NeighbourSets> sets_on{
      {"paper-author-paper", {{0, 1}, {0, 1, 2, 3}, {1, 2, 3}, {1, 2, 3}, {4}, {5}}},
      {"paper-@cites.forward-paper", {{0, 1, 3}, {1}, {0, 2}, {3}, {3, 4}, {5}}},
      // The whole graph, where the authors are 6 to 8.
      {"",
       {{0, 1, 2, 3, 6},
        {0, 1, 6, 7},
        {0, 2, 7},
        {0, 3, 4, 7},
        {3, 4, 8},
        {5},
        {0, 1, 6},
        {1, 2, 3, 7},
        {4, 8}}}};
  for (const std::string model : {"gcn", "gat"}) {
    for (const auto& [metapath, sets] : sets_on) {
      SCOPED_TRACE(testing::Message() << model << " on " << metapath);
      ClassifierRun run(backend(), graph,
                        metapath.empty() ? baseline_settings(model, {}, Predicts::links)
                                         : baseline_settings(model, {metapath}),
                        {{0, 1, 2, 4}});
      set_to_waves(backend(), run.parameters());
      const PlainBaseline plain(run);
      PlainRows projected = plain.linear("projection.paper", paper_features(graph));
      if (metapath.empty()) projected.append_range(plain.linear("projection.author", PlainRows(3)));
      expect_papers_embed_as(run, plain.two_layers(model, sets, projected));
      expect_slopes_match(backend(), run.parameters(), [&] { return run.loss_and_gradients(); });
    }
  }
}

TEST_P(Baselines, HanProjectsEachMetapathOnItsOwnAndLeavesOutThoseBetweenTypes) {
  const Graph graph = papers_and_authors();
  ClassifierRun run(
      backend(), graph,
      baseline_settings("han", {"paper-author-paper", "paper-author", "paper-@cites.forward-paper"}),
      {{0, 1, 2, 4}});
  set_to_waves(backend(), run.parameters());
  run.loss_and_gradients();
  run.model->forward(Mode::evaluation);
  const std::vector<MetapathShare> shares = run.model->metapath_shares();
  ASSERT_EQ(shares.size(), 2);
  const std::array<NeighbourSets, 2> sets{
      {{{0, 1}, {0, 1, 2, 3}, {1, 2, 3}, {1, 2, 3}, {4}, {}}, {{1, 3}, {}, {0}, {}, {3}, {}}}};
  const PlainBaseline plain(run);
  PlainRows mixed(kFewPapers, std::vector<double>(kBaselineWidth));
  for (size_t view = 0; view < shares.size(); ++view) {
    const auto& [name, share, is_diffused] = shares[view];
    const PlainRows rows = plain.attend("attention." + name, sets[view],
                                        plain.linear("projection." + name, paper_features(graph)));
    for (int32_t index = 0; index < kFewPapers * kBaselineWidth; ++index)
      mixed[index / kBaselineWidth][index % kBaselineWidth] +=
          share * rows[index / kBaselineWidth][index % kBaselineWidth];
  }
  expect_papers_embed_as(run, mixed);
  expect_slopes_match(backend(), run.parameters(), [&] { return run.loss_and_gradients(); });
}

}  // namespace
}  // namespace metafuse
