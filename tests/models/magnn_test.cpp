#include <complex>

#include "engine/eval/classification.h"
#include "engine/graph/demo.h"
#include "tests/backends.h"
#include "tests/models/classifier_run.h"
#include "tests/models/slopes.h"

namespace metafuse {
namespace {

/// Film 5 has no edge, directors have no features, and `sequel` is walked one way and both.
Graph sequel_graph() {
  return {.node_types =
              {{"film", 6, {}, DenseMatrix{6, 3, wave(1, 18)}, Labels{{"a", "b", "c"}, {0, 1, 2, 1, 0, 2}}},
               {"actor", 4, {}, DenseMatrix{4, 2, wave(2, 8)}},
               {"director", 2}},
          .relations = {{"stars", 0, 1, {0, 0, 1, 1, 2, 3, 3}, {0, 1, 0, 1, 1, 2, 1}},
                        {"directs", 2, 0, {0, 0, 1, 1}, {0, 2, 2, 4}},
                        {"sequel", 0, 0, {0, 1, 3}, {1, 2, 4}}}};
}

/// MAGNN as its paper states it, in double precision, one instance at a time.
class PlainMagnn {
 public:
  using Row = std::vector<double>;
  using Rows = std::vector<Row>;
  using Layer = std::map<int32_t, std::vector<Metapath>>;

  std::map<std::string, Rows> weights;

  PlainMagnn(const Graph& graph, std::vector<Layer> layers) : graph_(graph), layers_(std::move(layers)) {}

  double loss(const std::vector<int32_t>& classes) const {
    std::map<int32_t, Rows> nodes;
    for (int32_t type = 0; type < std::ssize(graph_.node_types); ++type) nodes[type] = projected(type);
    for (size_t layer = 0; layer < layers_.size(); ++layer) {
      std::map<int32_t, Rows> next;
      for (const auto& [type, metapaths] : layers_[layer]) {
        next[type] = embedded("layer" + std::to_string(layer + 1), metapaths, nodes);
        if (layer + 1 == layers_.size()) continue;
        for (Row& row : next[type]) {
          for (double& value : row) value = std::max(value, 0.0);
        }
      }
      nodes = next;
    }
    double total = 0;
    for (size_t node = 0; node < classes.size(); ++node)
      total -= std::log(shares_of(linear("classifier", nodes[0][node]))[classes[node]]);
    return total / static_cast<double>(classes.size());
  }

 private:
  static double dot(const Row& a, const Row& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
  }

  static void add(Row& sum, double factor, const Row& row) {
    for (size_t c = 0; c < row.size(); ++c) sum[c] += factor * row[c];
  }

  static Row shares_of(Row scores) {
    double total = 0;
    for (double& score : scores) total += score = std::exp(score);
    for (double& score : scores) score /= total;
    return scores;
  }

  Row linear(const std::string& name, const Row& x) const {
    Row out = weights.at(name + ".bias")[0];
    for (size_t k = 0; k < x.size(); ++k) add(out, x[k], weights.at(name + ".weight").at(k));
    return out;
  }

  Rows projected(int32_t type) const {
    const NodeType& nodes = graph_.node_types[type];
    Rows rows;
    for (int32_t node = 0; node < nodes.count; ++node) {
      const auto* features = std::get_if<DenseMatrix>(&nodes.features);
      rows.push_back(linear("projection." + nodes.name,
                            features != nullptr ? Row(std::from_range, features->row(node)) : Row()));
    }
    return rows;
  }

  /// o_i = h(t_i) + o_(i-1) r_i, for every walk that arrives at `node` from the metapath's far end.
  Rows arrivals(const Rows& angles, const Metapath& metapath, const std::map<int32_t, Rows>& nodes,
                size_t place, int32_t node) const {
    const Row& own = nodes.at(metapath.types[place])[node];
    if (place == metapath.hops.size()) return {own};
    const Hop hop = reversed(metapath.hops[place]);
    const HopEdges edges = hop_edges(graph_, hop);
    Rows all;
    for (size_t edge = 0; edge < edges.to.size(); ++edge) {
      if (edges.to[edge] != node) continue;
      for (const Row& earlier : arrivals(angles, metapath, nodes, place + 1, edges.from[edge])) {
        Row& sum = all.emplace_back(own);
        for (size_t c = 0; c < own.size(); c += 2) {
          std::complex<double> r =
              std::polar(1.0, hop.direction == Direction::both ? 0 : angles[hop.relation][c / 2]);
          if (hop.direction == Direction::backward) r = std::conj(r);
          const std::complex<double> turned = std::complex(earlier[c], earlier[c + 1]) * r;
          sum[c] += turned.real();
          sum[c + 1] += turned.imag();
        }
      }
    }
    return all;
  }

  Row attended(const std::string& layer, const Metapath& metapath, const std::map<int32_t, Rows>& nodes,
               int32_t target) const {
    const Rows sums = arrivals(weights.at(layer + ".angles"), metapath, nodes, 0, target);
    const double mean = 1 / static_cast<double>(metapath.types.size());
    Row heads;
    for (const Row& head : weights.at(layer + ".attention." + metapath.name)) {
      Row scores;
      for (const Row& sum : sums) scores.push_back(mean * std::max(dot(head, sum), 0.01 * dot(head, sum)));
      const Row shares = shares_of(scores);
      Row out(padded(std::ssize(head)));
      for (size_t e = 0; e < sums.size(); ++e) add(out, shares[e] * mean, sums[e]);
      for (const double value : out) heads.push_back(value > 0 ? value : std::expm1(value));
    }
    return heads;
  }

  Rows embedded(const std::string& layer, const std::vector<Metapath>& metapaths,
                const std::map<int32_t, Rows>& nodes) const {
    const NodeType& type = graph_.node_types[metapaths[0].target()];
    const std::string mixer = layer + ".mixer." + type.name;
    std::vector<Rows> views(metapaths.size());
    Row scores(metapaths.size());
    for (size_t view = 0; view < views.size(); ++view) {
      for (int32_t node = 0; node < type.count; ++node) {
        views[view].push_back(attended(layer, metapaths[view], nodes, node));
        if (views.size() == 1) continue;
        Row hidden = linear(mixer, views[view].back());
        for (double& value : hidden) value = std::tanh(value);
        scores[view] += dot(hidden, weights.at(mixer + ".query")[0]) / type.count;
      }
    }
    const Row shares = shares_of(scores);
    Rows rows;
    for (int32_t node = 0; node < type.count; ++node) {
      Row mixed(views[0][node].size());
      for (size_t view = 0; view < views.size(); ++view) add(mixed, shares[view], views[view][node]);
      rows.push_back(linear(layer + ".output." + type.name, mixed));
    }
    return rows;
  }

  const Graph& graph_;
  std::vector<Layer> layers_;
};

const std::vector<std::string> kFilmMetapaths{"film-actor-film", "film-director-film-@sequel.forward-film",
                                              "film-film"};

Settings small_magnn(int32_t layers, double dropout) {
  return {.model = "magnn",
          .metapaths = kFilmMetapaths,
          .dim = 6,
          .heads = 2,
          .layers = layers,
          .dropout = dropout};
}

PlainMagnn plain_magnn(const Graph& graph, int32_t layers) {
  PlainMagnn::Layer last;
  for (const std::string& spelling : kFilmMetapaths) last[0].push_back(parse_metapath(graph, spelling));
  PlainMagnn::Layer earlier = last;
  earlier[1] = {parse_metapath(graph, "actor-film-actor")};
  earlier[2] = {parse_metapath(graph, "director-film-@sequel.forward-film-director")};
  std::vector<PlainMagnn::Layer> all(layers - 1, earlier);
  all.push_back(last);
  return {graph, all};
}

MF_SUITE_ON_EACH_BACKEND(MagnnModel);

TEST_P(MagnnModel, MatchesAPlainStatementAndItsSlopes) {
  const Graph graph = sequel_graph();
  const std::vector<int32_t> classes = graph.node_types[0].labels.value_or(Labels()).classes;
  for (const int32_t layers : {1, 2}) {
    ClassifierRun run(backend(), graph, small_magnn(layers, 0), {{0, 1, 2, 3, 4, 5}});
    set_to_waves(backend(), run.parameters());
    PlainMagnn plain = plain_magnn(graph, layers);
    for (const auto& entry : run.parameters().entries()) {
      const std::vector<float> values = download(backend(), entry.parameter.value());
      const auto [rows, columns] = entry.parameter.shape();
      for (int64_t row = 0; row < rows; ++row)
        plain.weights[entry.name].emplace_back(&values[row * columns], &values[row * columns] + columns);
    }
    EXPECT_NEAR(run.loss_and_gradients(), plain.loss(classes), 2e-6) << layers << " layers";

    for (const auto& entry : run.parameters().entries()) {
      const std::vector<float> gradient = download(backend(), entry.parameter.gradient());
      const size_t columns = entry.parameter.shape().second;
      // A spread of each matrix's values. The stride is odd, so it meets real and imaginary parts.
      for (size_t i = 0; i < gradient.size(); i += 1 + gradient.size() / 10 * 2) {
        constexpr double kStep = 1e-6;
        double& weight = plain.weights[entry.name][i / columns][i % columns];
        const double start = std::exchange(weight, weight + kStep);
        const double above = plain.loss(classes);
        weight = start - kStep;
        const double slope = (above - plain.loss(classes)) / (2 * kStep);
        weight = start;
        ASSERT_NEAR(gradient[i], slope, 1e-6 + 1e-5 * std::abs(slope)) << entry.name << " at " << i;
      }
    }
  }
}

TEST_P(MagnnModel, MatchesFiniteDifferencesWithDropoutAndASample) {
  const Graph graph = sequel_graph();
  Settings settings = small_magnn(2, 0.3);
  settings.max_neighbours = 3;
  ClassifierRun run(backend(), graph, settings, {{0, 1, 2, 3, 4, 5}});
  set_to_waves(backend(), run.parameters());
  expect_slopes_match(backend(), run.parameters(), [&] { return run.loss_and_gradients(); });
  EXPECT_TRUE(run.notes.contains("2 of 6 film nodes have no instance of film-actor-film")) << run.notes;
}

TEST_P(MagnnModel, LearnsPlantedClasses) {
  constexpr int32_t kNodes = 90;
  const Graph graph = demo_graph(kNodes);
  NodeSplit split;
  for (int32_t node = 0; node < kNodes; ++node)
    (node % 2 == 0 ? split.train : split.validation).push_back(node);
  ClassifierRun run(backend(), graph,
                    {.model = "magnn",
                     .dim = 16,
                     .heads = 2,
                     .max_neighbours = 8,
                     .layers = 1,
                     .epochs = 12,
                     .dropout = 0.2,
                     .learning_rate = 0.03},
                    split);
  const TrainingHistory history = run.train();
  EXPECT_LT(history.losses.back().training, 0.5 * history.losses.front().training);
  EXPECT_GT(accuracy(run.labels.classes, run.classes()), 0.65);
}

}  // namespace
}  // namespace metafuse
