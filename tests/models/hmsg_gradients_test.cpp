#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>
#include <random>

#include "tests/backends.h"
#include "tests/models/classifier_run.h"

namespace metafuse {
namespace {

nlohmann::json hmsg_fixture() {
  return nlohmann::json::parse(
#include "tests/models/hmsg_fixture.inc"
  );
}

/// As in make_hmsg_fixture.py.
std::vector<float> wave(double phase, int64_t size) {
  std::vector<float> values(size);
  for (int64_t i = 0; i < size; ++i) {
    const auto index = static_cast<double>(i);
    values[i] = static_cast<float>(0.8 * std::sin(phase + 1.7 * index + 0.3 * index * index));
  }
  return values;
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

/// Compares the slope of the loss along one direction, which leans on the gradient so that it is not tiny.
void expect_slope_matches(ClassifierRun& run, const Parameters::Entry& entry,
                          const std::vector<float>& gradient) {
  const auto length = [](const auto& v) {
    return std::sqrt(std::inner_product(v.begin(), v.end(), v.begin(), 1e-30));
  };
  std::mt19937 random(gradient.size());
  std::vector<double> direction(gradient.size());
  for (double& value : direction) value = std::normal_distribution<double>()(random);
  const double noise_length = length(direction);
  const double gradient_length = length(gradient);
  for (size_t i = 0; i < direction.size(); ++i)
    direction[i] = direction[i] / noise_length + gradient[i] / gradient_length;

  const std::vector<float> start = download(run.backend, entry.parameter.value());
  const auto loss_at = [&](double distance) {
    std::vector<float> moved = start;
    for (size_t i = 0; i < moved.size(); ++i) moved[i] += static_cast<float>(distance * direction[i]);
    upload(run.backend, entry.parameter.value(), moved);
    return static_cast<double>(run.loss_and_gradients());
  };
  // A float loss near 2 is good to about 4e-7, which over this step is 1e-4 of slope.
  constexpr double kStep = 2e-3;
  const double measured = (loss_at(kStep) - loss_at(-kStep)) / (2 * kStep);
  upload(run.backend, entry.parameter.value(), start);
  EXPECT_NEAR(std::inner_product(gradient.begin(), gradient.end(), direction.begin(), 0.0), measured,
              2e-4 + 2e-3 * gradient_length)
      << entry.name;
}

TEST_P(HmsgGradients, MatchFiniteDifferencesWithDropoutOn) {
  const Graph graph = fixture_graph(hmsg_fixture());
  for (const std::string aggregator : {"attention", "mean", "pool", "none"}) {
    SCOPED_TRACE(aggregator);
    ClassifierRun run(backend(), graph, {.aggregator = aggregator, .dropout = 0.4}, {{0, 1, 2, 3, 5, 6}});
    // A difference is no slope across a corner of LeakyReLU or of a maximum. Zero biases would put scores
    // exactly on one; this point has none within a step.
    for (int phase = 1; const auto& entry : run.parameters().entries()) {
      std::vector<float> values =
          wave(phase++, entry.parameter.value().rows * entry.parameter.value().columns);
      for (float& value : values) value /= 2;
      upload(backend(), entry.parameter.value(), values);
    }
    run.loss_and_gradients();
    std::vector<std::vector<float>> gradients;
    for (const auto& entry : run.parameters().entries())
      gradients.push_back(download(backend(), entry.parameter.gradient()));
    for (size_t i = 0; i < gradients.size(); ++i)
      expect_slope_matches(run, run.parameters().entries()[i], gradients[i]);
  }
}

}  // namespace
}  // namespace metafuse
