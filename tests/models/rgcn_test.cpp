#include <set>

#include "engine/models/graph_batch.h"
#include "engine/tasks/triple_completion.h"
#include "tests/backends.h"
#include "tests/models/classifier_run.h"
#include "tests/models/slopes.h"

namespace metafuse {
namespace {

/// Dense features, sparse ones of another width, and none; a repeated edge, a loop, a relation with no edges
/// and a node with none.
Graph mixed_graph() {
  Graph graph{"mixed",
              {{"paper", 6}, {"author", 4}, {"venue", 3}},
              {{"cites", 0, 0, {0, 1, 2, 2, 3, 3, 4}, {1, 2, 0, 0, 3, 0, 1}},
               {"writes", 1, 0, {0, 0, 1, 2, 3, 3}, {0, 1, 1, 3, 4, 0}},
               {"appears_in", 0, 2, {0, 1, 2, 3}, {0, 0, 1, 2}},
               {"edits", 1, 2, {}, {}}}};
  graph.node_types[0].features = DenseMatrix{6, 5, wave(7, 30)};
  graph.node_types[1].features = SparseMatrix{4, 9, {0, 2, 3, 3, 5}, {0, 8, 3, 3, 4}, wave(9, 5)};
  graph.node_types[0].labels = Labels{{"a", "b", "c"}, {0, 1, 2, 0, 1, 2}};
  return graph;
}

Parameter parameter_named(Parameters& parameters, const std::string& name) {
  const auto found = std::ranges::find(parameters.entries(), name, &Parameters::Entry::name);
  if (found == parameters.entries().end()) throw std::out_of_range("no parameter is called " + name);
  return found->parameter;
}

/// The layer's equation, edge by edge in double precision, over the whole graph.
class PlainRgcn {
 public:
  using Row = std::vector<double>;

  PlainRgcn(ClassifierRun& run, const Graph& graph)
      : run_(run), graph_(graph), numbering_(graph), width_(run.settings.dim) {
    for (const Parameters::Entry& entry : run.parameters().entries())
      weights_[entry.name] = download(run.backend, entry.parameter.value());
    for (size_t index = 0; index < graph.relations.size(); ++index) {
      const Relation& relation = graph.relations[index];
      for (size_t edge = 0; edge < relation.from_nodes.size(); ++edge) {
        const int32_t head = numbering_.first_node(relation.from) + relation.from_nodes[edge];
        const int32_t tail = numbering_.first_node(relation.to) + relation.to_nodes[edge];
        edges_.insert(
            {{tail, numbering_.ends()[index].forward, head}, {head, numbering_.ends()[index].inverse, tail}});
      }
    }
  }

  std::vector<Row> after(int32_t layers) {
    const Settings& settings = run_.settings;
    std::vector<Row> x;
    for (int32_t node = 0; settings.blocks > 1 && node < numbering_.nodes(); ++node)
      x.push_back(of_features("input", node, 0, width_));
    for (int32_t layer = 1; layer <= layers; ++layer) {
      if (layer == settings.layers) width_ = run_.model->embeddings(0).value.columns;
      const std::string name = "layer" + std::to_string(layer);
      std::vector<Row> out(numbering_.nodes());
      for (int32_t node = 0; node < numbering_.nodes(); ++node)
        out[node] = x.empty() ? of_features(name + ".own", node, 0, width_)
                              : times(x[node], weights_.at(name + ".own").data(), width_);
      for (const auto& [target, relation, source] : edges_) {
        const Row sent = message(name, x, relation, source);
        for (int32_t c = 0; c < width_; ++c) out[target][c] += sent[c] / divisor(target, relation);
      }
      for (Row& row : out) {
        for (int32_t c = 0; c < width_; ++c) row[c] += weights_.at(name + ".bias")[c];
        for (double& value : row) value = layer < settings.layers ? std::max(value, 0.0) : value;
      }
      x = std::move(out);
    }
    return x;
  }

 private:
  static Row times(const Row& x, const float* weight, int32_t columns) {
    Row out(columns);
    for (size_t index = 0; index < x.size() * columns; ++index)
      out[index % columns] += x[index / columns] * weight[index];
    return out;
  }

  int32_t type_of(int32_t node) const {
    int32_t type = 0;
    while (numbering_.first_node(type + 1) <= node) ++type;
    return type;
  }

  Row of_features(const std::string& prefix, int32_t node, int64_t which, int32_t columns) const {
    const NodeType& type = graph_.node_types[type_of(node)];
    const int32_t own = node - numbering_.first_node(type_of(node));
    const std::string name = prefix + "." + type.name;
    Row x(columns_of(type.features));
    if (const auto* dense = std::get_if<DenseMatrix>(&type.features)) {
      std::ranges::copy(dense->row(own), x.begin());
    } else if (const auto* sparse = std::get_if<SparseMatrix>(&type.features)) {
      for (int64_t entry = sparse->offsets[own]; entry < sparse->offsets[own + 1]; ++entry)
        x[sparse->indices[entry]] = sparse->values[entry];
    } else {
      for (const int64_t key : run_.trainer.context().row_keys.at(name))
        x.push_back(key == (which << 32 | own) ? 1 : 0);
      which = 0;
    }
    return times(x, weights_.at(name).data() + which * std::ssize(x) * columns, columns);
  }

  Row message(const std::string& name, const std::vector<Row>& x, int32_t relation, int32_t source) const {
    const int32_t bases = run_.settings.bases;
    Row sent(width_);
    if (bases > 0) {
      const Row all = x.empty() ? of_features(name + ".bases", source, 0, bases * width_)
                                : times(x[source], weights_.at(name + ".bases").data(), bases * width_);
      for (int32_t c = 0; c < bases * width_; ++c)
        sent[c % width_] += all[c] * weights_.at(name + ".coefficients")[relation * bases + c / width_];
      return sent;
    }
    if (x.empty())
      return of_features(name + ".relations", source, relation - numbering_.first_relation(type_of(source)),
                         width_);
    const int32_t blocks = std::max(run_.settings.blocks, 1);
    const int32_t inputs = run_.settings.dim;
    for (int32_t from = 0; from < inputs; ++from) {
      for (int32_t to = from % blocks; to < width_; to += blocks)
        sent[to] += x[source][from] *
                    weights_.at(name + ".relations")[(relation * inputs + from) / blocks * width_ + to];
    }
    return sent;
  }

  double divisor(int32_t target, int32_t relation) const {
    const std::string& normaliser = run_.settings.normaliser;
    if (normaliser == "none") return 1;
    return static_cast<double>(std::ranges::count_if(edges_, [&](const auto& edge) {
      return edge[0] == target && (normaliser == "degree" || edge[1] == relation);
    }));
  }

  ClassifierRun& run_;
  const Graph& graph_;
  RelationalGraph numbering_;
  int32_t width_;
  std::map<std::string, std::vector<float>> weights_;
  std::set<std::array<int32_t, 3>> edges_;
};

std::vector<Settings> rgcn_variants() {
  return {{.model = "rgcn", .dim = 6, .layers = 1, .dropout = 0},
          {.model = "rgcn", .dim = 6, .layers = 3, .normaliser = "degree", .dropout = 0.25},
          {.model = "rgcn", .dim = 6, .bases = 3, .normaliser = "none", .dropout = 0},
          {.model = "rgcn", .dim = 6, .blocks = 3, .dropout = 0.25}};
}

void expect_rows_near(const std::vector<float>& values, const std::vector<float>& wanted) {
  ASSERT_EQ(values.size(), wanted.size());
  for (size_t i = 0; i < values.size(); ++i)
    ASSERT_NEAR(values[i], wanted[i], 2e-6 + 1e-5 * std::abs(wanted[i])) << "at " << i;
}

MF_SUITE_ON_EACH_BACKEND(Rgcn);

TEST_P(Rgcn, EveryPassFollowsTheEquation) {
  const Graph graph = mixed_graph();
  for (Settings settings : rgcn_variants()) {
    SCOPED_TRACE(testing::Message() << settings.layers << " layers, " << settings.bases << " bases, "
                                    << settings.blocks << " blocks");
    settings.dropout = 0;
    ClassifierRun run(backend(), graph, settings, {{1, 4}, {3}});
    set_to_waves(backend(), run.parameters());
    std::vector<PlainRgcn::Row> wanted = PlainRgcn(run, graph).after(settings.layers);
    const auto rows = [&](const std::vector<int32_t>& nodes) {
      std::vector<float> values;
      for (const int32_t node : nodes) values.insert(values.end(), wanted[node].begin(), wanted[node].end());
      return values;
    };
    run.model->forward(Mode::training);
    run.model->forward(Mode::evaluation);
    expect_rows_near(download(backend(), run.model->embeddings(0).value), rows({1, 4, 3}));
    expect_rows_near(download(backend(), run.model->all_task_inputs(0)), rows({0, 1, 2, 3, 4, 5}));
    if (run.model->gives_outputs()) wanted = PlainRgcn(run, graph).after(settings.layers - 1);
    expect_rows_near(download(backend(), run.model->all_embeddings(0)), rows({0, 1, 2, 3, 4, 5}));
  }
}

TEST_P(Rgcn, SparseFeaturesThatAreTooFullToCopyGiveTheSame) {
  Graph graph = mixed_graph();
  graph.node_types[1].features = SparseMatrix{4, 2, {0, 2, 3, 3, 5}, {0, 1, 1, 0, 1}, wave(9, 5)};
  ClassifierRun run(backend(), graph, rgcn_variants()[0], {{0, 1, 4}});
  set_to_waves(backend(), run.parameters());
  const PlainRgcn::Row wanted = PlainRgcn(run, graph).after(1)[0];
  expect_rows_near(download(backend(), run.model->all_embeddings(0).slice(0, 1)),
                   {wanted.begin(), wanted.end()});
  expect_slopes_match(backend(), run.parameters(), [&] { return run.loss_and_gradients(); });
}

TEST_P(Rgcn, GradientsMatchFiniteDifferences) {
  const Graph graph = mixed_graph();
  for (const Settings& settings : rgcn_variants()) {
    SCOPED_TRACE(testing::Message() << settings.layers << " layers, " << settings.bases << " bases, "
                                    << settings.blocks << " blocks");
    // A difference is no slope across a ReLU's corner. These nodes' fields have none within a step.
    ClassifierRun run(backend(), graph, settings, {{0, 2, 4, 5}});
    set_to_waves(backend(), run.parameters());
    expect_slopes_match(backend(), run.parameters(), [&] { return run.loss_and_gradients(); });
  }
}

TEST_P(Rgcn, SeveralLabelsAndNumbersHaveTheRightGradients) {
  Graph graph = mixed_graph();
  for (const LabelKind kind : {LabelKind::several_classes, LabelKind::numbers}) {
    graph.node_types[0].labels =
        Labels{{"a", "b"}, {0, 0, 0, kNoLabel, 0, 0}, {}, kind, {6, 2, {1, 0, 1, 1, 0, 0, 0, 0, 0, 1, 1, 0}}};
    ClassifierRun run(backend(), graph, rgcn_variants()[2], {{1, 2, 5}});
    set_to_waves(backend(), run.parameters());
    expect_slopes_match(backend(), run.parameters(), [&] { return run.loss_and_gradients(); });
  }
}

TEST_P(Rgcn, NoFeaturesEqualAnIdentityMatrix) {
  Graph bare{"one way", {{"node", 4}}, {{"first", 0, 0, {0, 1}, {1, 2}}, {"second", 0, 0, {3, 0}, {1, 3}}}};
  bare.node_types[0].labels = Labels{{"a", "b"}, {0, 1, 1, 0}};
  Graph with_identity = bare;
  with_identity.node_types[0].features = DenseMatrix{4, 4, {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1}};
  const Settings settings{.model = "rgcn", .dim = 3, .dropout = 0};
  ClassifierRun table(backend(), bare, settings, {{0, 1, 2, 3}});
  ClassifierRun product(backend(), with_identity, settings, {{0, 1, 2, 3}});
  set_to_waves(backend(), product.parameters());
  const auto rows_in_table = [&](const std::string& name, Matrix<float> whole) {
    const std::vector<float> all = download(backend(), whole);
    const auto keys = table.trainer.context().row_keys.find(name);
    if (keys == table.trainer.context().row_keys.end()) return std::vector(all);
    std::vector<float> kept;
    for (const int64_t key : keys->second)
      std::copy_n(&all[((key >> 32) * 4 + key % 4) * 3], 3, std::back_inserter(kept));
    return kept;
  };
  // Of the 16 pairs of a node and a directed relation, 8 occur.
  EXPECT_EQ(parameter_named(table.parameters(), "layer1.relations.node").value().rows, 8);
  for (const auto& [name, parameter, initial] : product.parameters().entries())
    upload(backend(), parameter_named(table.parameters(), name).value(),
           rows_in_table(name, parameter.value()));
  EXPECT_NEAR(table.loss_and_gradients(), product.loss_and_gradients(), 1e-6);
  expect_rows_near(download(backend(), table.model->all_embeddings(0)),
                   download(backend(), product.model->all_embeddings(0)));
  for (const auto& [name, parameter, initial] : product.parameters().entries())
    expect_rows_near(download(backend(), parameter_named(table.parameters(), name).gradient()),
                     rows_in_table(name, parameter.gradient()));
}

/// One hidden layer on given rows, with the weights that `relation_weight(r, from, to)` gives in full.
std::vector<float> convolved(Backend& backend, ConvShape shape,
                             const std::function<float(int32_t, int32_t, int32_t)>& relation_weight) {
  const Graph graph = mixed_graph();
  const RelationalGraph numbering(graph);
  DeviceGraph device_graph(backend, graph, {INT64_MAX}, [](const std::string&) {});
  RunContext run(backend, 0, nullptr);
  const ConvContext context{run, device_graph, numbering, shape};
  const ConvWeights weights(context, "layer", shape.width);
  run.parameters.allocate();
  const int32_t width = shape.width;
  const int32_t relations = numbering.relations();
  std::vector<float> shared(int64_t{relations} * width * width / shape.blocks);
  std::vector<float> identity(int64_t{relations} * relations);
  for (int32_t index = 0; index < relations * width * width; ++index) {
    const int32_t relation = index / width / width;
    const int32_t from = index / width % width;
    const int32_t to = index % width;
    identity[relation * relations + relation] = 1;
    if (from % shape.blocks != to % shape.blocks) continue;
    shared[shape.bases > 0 ? (from * relations + relation) * width + to
                           : (relation * width + from) / shape.blocks * width + to] =
        relation_weight(relation, from, to);
  }
  upload(backend, parameter_named(run.parameters, "layer.own").value(), wave(1, int64_t{width} * width));
  upload(backend,
         parameter_named(run.parameters, shape.bases > 0 ? "layer.bases" : "layer.relations").value(),
         shared);
  if (shape.bases > 0)
    upload(backend, parameter_named(run.parameters, "layer.coefficients").value(), identity);

  std::vector<int32_t> nodes(numbering.nodes());
  std::ranges::iota(nodes, 0);
  // The full layer takes its edges a few at a time, as a large graph's evaluation does.
  const std::optional<int64_t> most_edges =
      shape.bases == 0 && shape.blocks == 1 ? std::optional(5) : std::nullopt;
  const RelationalConv layer(
      context, weights,
      ReceptiveFields(backend, numbering, Normaliser::relation).into(nodes, 1, most_edges)[0],
      Mode::evaluation);
  const MatrixBuffer<float> x(backend, numbering.nodes(), width);
  const MatrixBuffer<float> out(backend, numbering.nodes(), width);
  const MatrixBuffer<float> room(backend, layer.room_rows(), width);
  upload(backend, x.view(), wave(2, int64_t{numbering.nodes()} * width));
  layer.forward(x, out, room);
  return download(backend, out.view());
}

TEST_P(Rgcn, AsManyBasesAsRelationsOrOneBlockEqualTheFullLayer) {
  const auto any = [](int32_t relation, int32_t from, int32_t to) {
    return std::sin(static_cast<float>(relation * 37 + from * 7 + to * to));
  };
  const std::vector<float> full = convolved(backend(), conv_shape({.dim = 6}), any);
  expect_rows_near(convolved(backend(), conv_shape({.dim = 6, .bases = 8}), any), full);
  expect_rows_near(convolved(backend(), conv_shape({.dim = 6, .blocks = 1}), any), full);
  const auto diagonal = [&](int32_t relation, int32_t from, int32_t to) {
    return from % 3 == to % 3 ? any(relation, from, to) : 0.0F;
  };
  expect_rows_near(convolved(backend(), conv_shape({.dim = 6, .blocks = 3}), diagonal),
                   convolved(backend(), conv_shape({.dim = 6}), diagonal));
}

TEST_P(Rgcn, TrainingHoldsOnlyWhatReachesTheLabelledNodes) {
  const auto peak_on_chain = [&](int32_t nodes) {
    Graph chain{"chain",
                {{"node", nodes}},
                {{"next", 0, 0, std::vector<int32_t>(nodes - 1), std::vector<int32_t>(nodes - 1)}}};
    std::ranges::iota(chain.relations[0].from_nodes, 0);
    std::ranges::iota(chain.relations[0].to_nodes, 1);
    chain.node_types[0].labels = Labels{{"a", "b"}, std::vector<int32_t>(nodes, 1)};
    const std::unique_ptr<Backend> fresh = GetParam().open();
    ClassifierRun(*fresh, chain, {.model = "rgcn", .epochs = 2}, {{4, 5}}).train();
    return fresh->peak_bytes();
  };
  EXPECT_EQ(peak_on_chain(20'000), peak_on_chain(10));
}

TEST_P(Rgcn, SampledTriplesHaveTheRightGradients) {
  const Graph graph = mixed_graph();
  for (Settings settings :
       {Settings{.dim = 6, .blocks = 3}, Settings{.dim = 6, .bases = 2}, Settings{.dim = 6, .layers = 0}}) {
    SCOPED_TRACE(testing::Message() << settings.layers << " layers, " << settings.bases << " bases");
    settings.sample = 7;
    settings.penalty = 0.3;
    settings.dropout = 0.25;
    const Notify ignore = [](const std::string&) {};
    DeviceGraph device_graph(backend(), graph, {INT64_MAX}, ignore);
    Trainer trainer(backend(), settings, 0);
    TripleModel model({trainer.context(), device_graph, settings, {}, ignore}, Mode::training);
    trainer.allocate();
    set_to_waves(backend(), trainer.context().parameters);
    const Buffer<float> loss(backend(), 1);
    expect_slopes_match(backend(), trainer.context().parameters, [&] {
      model.forward(Mode::training);
      backend().run(model.sample_loss(loss.data()));
      model.backward();
      return download(backend(), loss.view())[0];
    });
  }
}

TEST_P(Rgcn, FilteredRanksLeaveOutTheValidationTriplesToo) {
  // Entities a to e; (a, b) is trained on, (a, c) validates and (a, d) is tested.
  const Graph graph{"five", {{"entity", 5}}, {{"r", 0, 0, {0, 2, 3}, {1, 4, 4}}}};
  const TripleSplit split{graph, {{0, 0, 2}}, {{0, 0, 3}, {0, 0, 5}}};
  const Settings settings{.dim = 1, .layers = 0};
  const Notify ignore = [](const std::string&) {};
  DeviceGraph device_graph(backend(), graph, {INT64_MAX}, ignore);
  Trainer trainer(backend(), settings, 0);
  TripleModel model({trainer.context(), device_graph, settings, {}, ignore}, Mode::evaluation);
  const TripleCompletion task(backend(), model, split);
  trainer.allocate();
  const auto ranks_with = [&](const std::vector<float>& entities) {
    upload(backend(), parameter_named(trainer.context().parameters, "input.entity").value(), entities);
    upload(backend(), parameter_named(trainer.context().parameters, "decoder.relations").value(),
           std::vector{1.0F});
    model.forward(Mode::evaluation);
    return task.rank_test();
  };
  const TripleRanks ranks = ranks_with({1, 4, 3, 2, 0.5});
  EXPECT_EQ(ranks.raw, (std::vector<double>{3, 4, 3.5, 3.5}));
  EXPECT_EQ(ranks.filtered, (std::vector<double>{1, 4, 3.5, 3.5}));
  EXPECT_EQ(task.unseen_in_test(), 1);
  EXPECT_EQ(ranks_with({0, 0, 0, 0, 0}).raw[0], 3);
  EXPECT_THROW(ranks_with({1, 4, NAN, 2, 0.5}), std::runtime_error);
}

TEST_P(Rgcn, AGraphEmbedsTheSameInAnyBatchAndHasTheRightGradients) {
  GraphSet set{
      {"three", {{"node", 7}}, {{"single", 0, 0, {0, 1, 3, 4}, {1, 2, 4, 5}}, {"double", 0, 0, {2}, {0}}}},
      {0, 3, 6, 7},
      {0, 1, 0, 1, 1, 0, 1},
      {"carbon", "oxygen"}};
  set.joined.node_types[0].features = DenseMatrix{7, 2, wave(3, 14)};
  const Labels labels{{"a", "b"}, {0, 1, 1}};
  for (const char* readout : {"sum", "mean"}) {
    const Settings settings{.readout = readout, .dim = 5, .dropout = 0};
    const Notify ignore = [](const std::string&) {};
    DeviceGraph device_graph(backend(), set.joined, {INT64_MAX}, ignore);
    Trainer trainer(backend(), settings, 0);
    const ModelRequest request{trainer.context(), device_graph, settings, {}, ignore};
    const std::unique_ptr<RgcnEncoder> encoder = make_graph_encoder(request, set);
    GraphBatch all(request, *encoder, set, {0, 1, 2}, Mode::training);
    GraphBatch alone(request, *encoder, set, {1}, Mode::evaluation);
    const LabelHead head(trainer.context(), all, 0, labels, {{0, 1, 2}});
    LabelTask task(head, all.embeddings(0), all.embedded_nodes(0));
    trainer.allocate();
    set_to_waves(backend(), trainer.context().parameters);
    const Buffer<float> loss(backend(), 1);
    expect_slopes_match(backend(), trainer.context().parameters, [&] {
      all.forward(Mode::training);
      task.training_loss(loss.data());
      all.backward();
      return download(backend(), loss.view())[0];
    });
    all.forward(Mode::evaluation);
    alone.forward(Mode::evaluation);
    expect_rows_near(download(backend(), alone.embeddings(0).value),
                     download(backend(), all.embeddings(0).value.slice(1, 1)));
  }
}

}  // namespace
}  // namespace metafuse
