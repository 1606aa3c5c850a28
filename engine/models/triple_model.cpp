#include "engine/models/triple_model.h"

#include <cmath>

namespace metafuse {

TripleModel::TripleModel(const ModelRequest& request, Mode mode)
    : run_(request.run),
      settings_(request.settings),
      encoder_(request, {.projected = true, .biased = false}) {
  const RelationalGraph& graph = encoder_.graph();
  const Graph& host = request.graph.host();
  rows_.resize(graph.nodes(), kNoRow);
  for (int32_t type = 0; type < std::ssize(host.node_types); ++type) {
    type_rows_.push_back(static_cast<int32_t>(nodes_.size()));
    const bool has_features = settings_.layers > 0 && columns_of(host.node_types[type].features) > 0;
    // A saved table may hold entities that this graph gives no edge.
    if (const auto saved = run_.row_keys.find("input." + host.node_types[type].name);
        saved != run_.row_keys.end()) {
      for (const int64_t node : saved->second) rows_[graph.first_node(type) + node] = 0;
    }
    for (const int32_t node : graph.nodes_of(type)) {
      if (!has_features && graph.into(node).empty() && rows_[node] == kNoRow) continue;
      rows_[node] = static_cast<int32_t>(nodes_.size());
      nodes_.push_back(node);
    }
  }
  type_rows_.push_back(static_cast<int32_t>(nodes_.size()));

  encoder_.declare({}, nodes_);
  const int64_t relations = std::ssize(host.relations);
  relations_ = run_.parameters.declare("decoder.relations", relations, settings_.dim,
                                       Initial::glorot(relations, settings_.dim));
  input_ = std::make_unique<RgcnInput>(encoder_, nodes_, mode);
  entities_ = {run_.backend, std::ssize(nodes_), settings_.dim};
  whole_graph_ = std::make_unique<RgcnLayers>(encoder_, encoder_.blocks_into(nodes_, Mode::evaluation),
                                              Activation{entities_}, Mode::evaluation);
  if (mode == Mode::training) sampler_ = std::make_unique<Sampler>(request, *this);
}

TripleModel::Sampler::Sampler(const ModelRequest& request, const TripleModel& model) {
  Backend& backend = request.run.backend;
  const Settings& settings = request.settings;
  const RelationalGraph& graph = model.encoder_.graph();
  const std::vector<Triple> all = model.triples();
  if (all.empty()) throw InputError("{}: there are no triples to train on", request.graph.host().name);

  const int64_t drawn = std::min<int64_t>(settings.sample, std::ssize(all));
  if (drawn * (settings.negatives + 2) > INT32_MAX)
    throw InputError("--sample {} with --negatives {} is more than 2^31 scores a step; lower either", drawn,
                     settings.negatives);
  const auto rows = static_cast<int32_t>(std::min(2 * drawn, std::ssize(model.nodes_)));
  triples = {backend, all};
  sample = {backend, drawn};
  // Half of the triples pass messages, so that the other half has to be inferred.
  edges = {backend, settings.layers > 0 ? drawn / 2 * 2 : 0};
  ends = {backend, graph.ends()};
  type_rows = {backend, model.type_rows_};
  corruptions = {backend, drawn * settings.negatives};
  entities = {backend, rows};
  numbers = {backend, std::ssize(model.nodes_)};
  count = {backend, 1};
  block = std::make_shared<MessageBlock>(
      MessageBlock{.source_rows = rows, .target_rows = rows, .live_rows = count.data()});
  block->plans.emplace_back(backend, MessagePlan::Shape{rows, graph.relations(), rows, edges.size()},
                            normaliser_of(settings));
  // A step's output takes the place of the last evaluation's, and its gradient is spent before a second layer
  // needs room for the input's.
  inputs = {backend, rows, settings.dim};
  d_outputs = {backend, rows, settings.dim};
  if (settings.layers < 2) d_inputs = {backend, rows, settings.dim};
  input = {inputs, settings.layers < 2 ? d_inputs : d_outputs};
  output = {model.entities_.view().slice(0, rows), d_outputs};
  layers = std::make_unique<RgcnLayers>(model.encoder_, MessageBlocks(settings.layers, block), output,
                                        Mode::training);
}

void TripleModel::forward(Mode mode) {
  input_->forward();
  if (mode == Mode::evaluation) {
    whole_graph_->forward(input_->value());
    return;
  }
  const Sampler& step = *sampler_;
  Backend& backend = run_.backend;
  {
    const Stage stage(backend, "sampling");
    backend.run(SampleTriples{step.triples,
                              step.ends,
                              step.type_rows,
                              {run_.seed},
                              run_.step(),
                              step.sample,
                              step.edges,
                              step.corruptions,
                              step.entities,
                              step.numbers,
                              step.count.data()});
    if (settings_.layers > 0) step.block->plans[0].build(step.edges);
    backend.run(GatherRows{input_->value(), step.entities, step.input.value});
  }
  step.layers->forward(step.input.value);
}

TripleLoss TripleModel::sample_loss(float* loss) const {
  const Sampler& step = *sampler_;
  const RowShare share = run_.ranks.evenly(step.sample.size());
  const int64_t each = step.corruptions.size() / step.sample.size();
  // A rank with no triple scores one all the same, which then weighs nothing.
  const int64_t count = std::max(share.count(), 1);
  return {step.sample.view().slice(share.first(), count),
          step.corruptions.view().slice(share.first() * each, count * each),
          step.output.value,
          relations_.value(),
          step.count.data(),
          static_cast<float>(settings_.penalty),
          loss,
          step.output.gradient,
          relations_.gradient()};
}

float TripleModel::sample_fraction() const { return run_.ranks.evenly(sampler_->sample.size()).fraction(); }

void TripleModel::backward() {
  const Activation input = sampler_->input;
  sampler_->layers->backward(input.value, input.gradient);
  run_.backend.run(GatherRows{input.gradient, sampler_->numbers, input_->gradient()});
  input_->backward();
}

std::vector<Triple> TripleModel::triples() const {
  std::vector<Triple> all = encoder_.graph().triples();
  for (Triple& triple : all) triple = {rows_[triple.head], triple.relation, rows_[triple.tail]};
  return all;
}

std::vector<float> TripleModel::scores(std::span<const Triple> triples) const {
  const std::vector<float> entity_values = download(run_.backend, entities());
  const std::vector<float> relation_values = download(run_.backend, relations());
  const int64_t width = settings_.dim;
  std::vector<float> all(triples.size(), NAN);
  for (size_t index = 0; index < triples.size(); ++index) {
    const auto [head, relation, tail] = triples[index];
    if (head == kNoRow || relation == kNoRow || tail == kNoRow) continue;
    double sum = 0;
    for (int64_t c = 0; c < width; ++c)
      sum += double{entity_values[head * width + c]} * relation_values[relation * width + c] *
             entity_values[tail * width + c];
    all[index] = static_cast<float>(sum);
  }
  return all;
}

Activation TripleModel::embeddings(int32_t type) const {
  return {entities_.view().slice(type_rows_[type], type_rows_[type + 1] - type_rows_[type])};
}

std::vector<int32_t> TripleModel::embedded_nodes(int32_t type) const {
  std::vector<int32_t> nodes(nodes_.begin() + type_rows_[type], nodes_.begin() + type_rows_[type + 1]);
  for (int32_t& node : nodes) node -= encoder_.graph().first_node(type);
  return nodes;
}

int32_t TripleModel::entity_row(int32_t type, int32_t node) const {
  const RelationalGraph& graph = encoder_.graph();
  return node < graph.first_node(type + 1) - graph.first_node(type) ? rows_[graph.first_node(type) + node]
                                                                    : kNoRow;
}

Matrix<const float> TripleModel::all_embeddings(int32_t type) {
  const RelationalGraph& graph = encoder_.graph();
  const auto rows = std::span<const int32_t>(rows_).subspan(
      graph.first_node(type), graph.first_node(type + 1) - graph.first_node(type));
  if (embeddings(type).value.rows == std::ssize(rows)) return embeddings(type).value;
  of_type_ = {run_.backend, std::ssize(rows), settings_.dim};
  run_.backend.run(GatherRows{entities_, Buffer<int32_t>(run_.backend, rows), of_type_});
  return of_type_;
}

}  // namespace metafuse
