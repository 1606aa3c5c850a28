#include <cmath>
#include <nlohmann/json.hpp>

#include "tests/backends.h"
#include "tests/models/classifier_run.h"
#include "tests/models/slopes.h"

namespace metafuse {
namespace {

nlohmann::json hmsg_fixture() {
  return nlohmann::json::parse(
#include "tests/models/hmsg_fixture.inc"
  );
}

Graph fixture_graph(const nlohmann::json& fixture) {
  Graph graph{.metapaths = {"MAM", "MA", "MDM", "MD"}};
  for (const std::string name : {"movie", "actor", "director"}) {
    NodeType type{name, fixture["counts"][name]};
    if (const int32_t columns = fixture["features"].value(name, 0); columns > 0) {
      type.features = DenseMatrix{type.count, columns, wave(100 + type.count, type.count * columns)};
    }
    if (name != "movie") {
      const nlohmann::json& edges = fixture["edges"][name];
      graph.relations.push_back(
          {"has_" + name, 0, static_cast<int32_t>(graph.node_types.size()), edges[0], edges[1]});
    }
    graph.node_types.push_back(type);
  }
  graph.node_types[0].labels = Labels{{"a", "b", "c"}, fixture["labels"]};
  return graph;
}

MF_SUITE_ON_EACH_BACKEND(HmsgGradients);

TEST_P(HmsgGradients, MatchPyTorchAutograd) {
  const nlohmann::json fixture = hmsg_fixture();
  const Graph graph = fixture_graph(fixture);
  for (const auto& [aggregator, expected] : fixture["results"].items()) {
    SCOPED_TRACE(aggregator);
    const Settings settings{
        .aggregator = aggregator, .dim = fixture["width"], .heads = fixture["heads"], .dropout = 0};
    ClassifierRun run(backend(), graph, settings, {fixture["train"]});
    std::map<std::string, Parameter> by_name;
    for (const auto& entry : run.parameters().entries()) by_name[entry.name] = entry.parameter;
    ASSERT_EQ(by_name.size(), expected["gradients"].size());
    for (int phase = 0; const auto& [name, parameter] : by_name) {
      upload(backend(), parameter.value(), wave(phase++, parameter.value().rows * parameter.value().columns));
    }

    EXPECT_NEAR(run.loss_and_gradients(), expected["loss"].get<double>(), 2e-6);
    for (const auto& [name, parameter] : by_name) {
      const std::vector<float> gradient = download(backend(), parameter.gradient());
      const std::vector<double> wanted = expected["gradients"].at(name);
      ASSERT_EQ(gradient.size(), wanted.size()) << name;
      for (size_t i = 0; i < wanted.size(); ++i) {
        ASSERT_NEAR(gradient[i], wanted[i], 1e-6 + 1e-5 * std::abs(wanted[i])) << name << " at " << i;
      }
    }
  }
}

TEST_P(HmsgGradients, MatchFiniteDifferencesWithDiffusedViews) {
  const Graph graph = fixture_graph(hmsg_fixture());
  for (const std::vector<std::string>& metapaths : {graph.metapaths, {"MA"}}) {
    const Settings settings{
        .metapaths = metapaths, .dim = 8, .heads = 2, .diffusion = 3, .input_dropout = 0.3, .dropout = 0.2};
    ClassifierRun run(backend(), graph, settings, {{0, 1, 2, 3, 5, 6}});
    set_to_waves(backend(), run.parameters());
    expect_slopes_match(backend(), run.parameters(), [&] { return run.loss_and_gradients(); });
    // The node itself; and with two metapaths that return, three steps of each and their mix.
    EXPECT_EQ(run.model->metapath_shares().size(), metapaths.size() == 1 ? 2 : 12);
  }
}

TEST_P(HmsgGradients, MatchFiniteDifferencesWithDropoutOn) {
  const Graph graph = fixture_graph(hmsg_fixture());
  for (const std::string aggregator : {"attention", "mean", "pool", "none"}) {
    SCOPED_TRACE(aggregator);
    ClassifierRun run(backend(), graph, {.aggregator = aggregator, .dropout = 0.4}, {{0, 1, 2, 3, 5, 6}});
    // A difference is no slope across a corner of LeakyReLU or of a maximum. Zero biases would put scores
    // exactly on one; this point has none within a step.
    set_to_waves(backend(), run.parameters());
    expect_slopes_match(backend(), run.parameters(), [&] { return run.loss_and_gradients(); });
  }
}

}  // namespace
}  // namespace metafuse
