#include "engine/layers/path_embeddings.h"

#include <array>
#include <cmath>
#include <numeric>

#include "engine/error.h"
#include "engine/graph/joined_types.h"
#include "kernels/aggregate.h"

namespace metafuse {
namespace {

// A saved model's answers depend on all of these but the deviations.
constexpr std::array kDegreeSteps{1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 256, 512};
constexpr float kTargetExponent = 0.75F;
constexpr float kFeatureLength = 1.5F;
constexpr float kLinksPerUnitScale = 2000;
constexpr float kTableDeviation = 0.2F, kDegreeDeviation = 0.02F;

/// Few of the links touch any one row of the table, so its gradient shrinks as they grow in number, while the
/// weight decay does not. Scaling the rows by the root of that number keeps the two in proportion.
float table_scale(RunContext& run, int64_t links) {
  const std::vector<int64_t>& saved =
      run.row_keys.try_emplace("paths.links", std::vector{links}).first->second;
  if (saved.size() != 1 || saved[0] <= 0)
    throw InputError("the model does not say how many links it was trained on; train it again");
  return std::sqrt(static_cast<float>(saved[0]) / kLinksPerUnitScale);
}

/// A key has the node's type in its high 32 bits.
std::vector<int32_t> nodes_with_table_rows(RunContext& run, const std::vector<int32_t>& firsts) {
  const int64_t types = std::ssize(firsts) - 1;
  const auto [saved, is_new] = run.row_keys.try_emplace("paths.nodes");
  for (int64_t type = 0; is_new && type < types; ++type) {
    for (int32_t node = 0; node < firsts[type + 1] - firsts[type]; ++node)
      saved->second.push_back(type << 32 | node);
  }
  std::vector<int32_t> nodes;
  for (const int64_t key : saved->second) {
    const int64_t type = key >> 32;
    const int64_t node = key & UINT32_MAX;
    if (type >= types || node >= firsts[type + 1] - firsts[type])
      throw InputError("a row of the model's paths.nodes names no node; copy it again, or train again");
    nodes.push_back(static_cast<int32_t>(firsts[type] + node));
  }
  return nodes;
}

/// Column k has `value` in row rows[k], which ascend.
SparseMatrix one_entry_per_column(int32_t height, const std::vector<int32_t>& rows, float value) {
  std::vector<int32_t> columns(rows.size());
  std::ranges::iota(columns, 0);
  SparseMatrix matrix = pattern_of(height, static_cast<int32_t>(rows.size()), rows, columns);
  matrix.values.assign(rows.size(), value);
  return matrix;
}

/// What takes each node's features to one length, so that their units do not matter.
std::vector<float> feature_scales(const NodeType& type) {
  std::vector<float> scales(type.count);
  const auto* sparse = std::get_if<SparseMatrix>(&type.features);
  for (int32_t node = 0; node < type.count; ++node) {
    const std::span<const float> row =
        sparse == nullptr
            ? std::get<DenseMatrix>(type.features).row(node)
            : std::span(sparse->values)
                  .subspan(sparse->offsets[node], sparse->offsets[node + 1] - sparse->offsets[node]);
    double squares = 0;
    for (const double value : row) squares += value * value;
    constexpr double kShortest = 1e-12;
    if (std::sqrt(squares) > kShortest)
      scales[node] = static_cast<float>(kFeatureLength / std::sqrt(squares));
  }
  return scales;
}

std::vector<float> inverse_degree_powers(const SparseMatrix& adjacency, float exponent) {
  std::vector<float> powers(adjacency.rows);
  for (int32_t node = 0; node < adjacency.rows; ++node) {
    const int64_t degree = std::max<int64_t>(adjacency.offsets[node + 1] - adjacency.offsets[node], 1);
    powers[node] = std::pow(static_cast<float>(degree), -exponent);
  }
  return powers;
}

}  // namespace

PathEmbeddings::PathEmbeddings(RunContext& run, DeviceGraph& graph, int32_t width, int64_t links)
    : backend_(run.backend),
      firsts_(first_nodes_of(graph.host())),
      trained_nodes_(nodes_with_table_rows(run, firsts_)),
      placement_(backend_, firsts_.back(),
                 one_entry_per_column(firsts_.back(), trained_nodes_, table_scale(run, links))),
      input_(backend_, firsts_.back(), width),
      output_(backend_, firsts_.back(), width),
      near_(backend_, firsts_.back(), width),
      far_(backend_, firsts_.back(), width) {
  const Graph& host = graph.host();
  table_ = run.parameters.declare("paths.nodes", std::ssize(trained_nodes_), width,
                                  Initial::normal(kTableDeviation / table_scale(run, links)));
  degrees_ = run.parameters.declare(
      "paths.degrees",
      std::ssize(host.node_types) + 2 * std::ssize(host.relations) * std::ssize(kDegreeSteps), width,
      Initial::normal(kDegreeDeviation));
  for (int32_t type = 0; type < std::ssize(host.node_types); ++type) {
    const NodeType& nodes = host.node_types[type];
    const int32_t columns = columns_of(nodes.features);
    if (columns == 0) continue;
    std::vector<int32_t> all(nodes.count);
    std::ranges::iota(all, 0);
    own_.push_back({type,
                    &graph.features(type),
                    run.parameters.declare("paths.features." + nodes.name, columns, width, {}),
                    {backend_, one_entry_per_column(nodes.count, all, 1)},
                    {backend_, feature_scales(nodes)},
                    {backend_, nodes.count, width}});
  }
}

SparseMatrix PathEmbeddings::degree_rows_of(std::span<const Relation> relations) const {
  const int32_t types = static_cast<int32_t>(firsts_.size()) - 1;
  std::vector<int32_t> nodes;
  std::vector<int32_t> rows;
  int32_t first_row = types;
  const auto add_end = [&](int32_t type, const SparseMatrix& lists) {
    for (int32_t node = 0; node < lists.rows; ++node) {
      const int64_t degree = lists.offsets[node + 1] - lists.offsets[node];
      for (int32_t step = 0; step < std::ssize(kDegreeSteps) && kDegreeSteps[step] <= degree; ++step) {
        nodes.push_back(firsts_[type] + node);
        rows.push_back(first_row + step);
      }
    }
    first_row += kDegreeSteps.size();
  };
  for (const Relation& relation : relations) {
    const auto count = [&](int32_t type) { return firsts_[type + 1] - firsts_[type]; };
    std::vector<int32_t> from = relation.from_nodes;
    std::vector<int32_t> to = relation.to_nodes;
    if (relation.from == relation.to) {  // Such a link has no direction.
      from.append_range(relation.to_nodes);
      to.append_range(relation.from_nodes);
    }
    const SparseMatrix lists = pattern_of(count(relation.from), count(relation.to), from, to);
    add_end(relation.from, lists);
    add_end(relation.to, relation.from == relation.to ? SparseMatrix() : transposed(lists));
  }
  // A new node with no edge and no features gets no row, as nothing is known of it.
  std::vector<bool> is_known(firsts_.back());
  for (const int32_t node : nodes) is_known[node] = true;
  for (const int32_t node : trained_nodes_) is_known[node] = true;
  for (int32_t type = 0; type < types; ++type) {
    const bool has_features = std::ranges::contains(own_, type, &OwnFeatures::type);
    for (int32_t node = firsts_[type]; node < firsts_[type + 1]; ++node) {
      if (!is_known[node] && !has_features) continue;
      nodes.push_back(node);
      rows.push_back(type);
    }
  }
  return pattern_of(firsts_.back(), first_row, nodes, rows);
}

PathEmbeddings::Edges PathEmbeddings::edges_of(std::span<const Relation> relations) const {
  const SparseMatrix adjacency = joined_adjacency(firsts_, relations);
  Edges edges{{backend_, adjacency},
              {backend_, inverse_degree_powers(adjacency, kTargetExponent)},
              {backend_, inverse_degree_powers(adjacency, 1 - kTargetExponent)},
              {backend_, degree_rows_of(relations)}};
  edges.degree_nodes = edges.degree_rows.transposed(backend_);
  return edges;
}

void PathEmbeddings::scale_rows(const OwnFeatures& own, Matrix<const float> x, Matrix<float> out,
                                Write write) const {
  backend_.run(
      Aggregate{.edges = own.diagonal.view(), .x = x, .row_scale = own.scales, .out = out, .write = write});
}

// S · (x + S · (x + S · x)). The pattern is symmetric, so swapping the scales gives the transpose.
void PathEmbeddings::spread(const Csr& edges, View<const float> row_scales,
                            View<const float> neighbour_scales, Matrix<const float> x, Matrix<float> out,
                            Write write) const {
  Matrix<const float> so_far = x;
  for (const Matrix<float> sum : {near_.view(), far_.view()}) {
    backend_.copy(sum.data, x.data, x.flat().size * sizeof(float));
    backend_.run(Aggregate{edges, so_far, row_scales, neighbour_scales, sum, {}, Write::add});
    so_far = sum;
  }
  backend_.run(Aggregate{edges, so_far, row_scales, neighbour_scales, out, {}, write});
}

void PathEmbeddings::refresh() {
  const Stage stage(backend_, "path inputs");
  placement_.multiply(table_.value(), {}, input_.view().value);
  for (const OwnFeatures& own : own_) {
    own.features->multiply(own.weight.value(), {}, own.projected.view().value);
    scale_rows(own, own.projected.view().value, rows_of(own.type, input_.view()).value, Write::add);
  }
}

void PathEmbeddings::forward(const Edges& edges) {
  const Stage stage(backend_, "paths");
  const Matrix<float> out = output_.view().value;
  backend_.run(Aggregate{.edges = edges.degree_rows.view(), .x = degrees_.value(), .out = out});
  spread(edges.neighbours.view(), edges.target_scales, edges.source_scales, input_.view().value, out,
         Write::add);
  for (const OwnFeatures& own : own_)
    scale_rows(own, own.projected.view().value, output(own.type).value, Write::add);
}

void PathEmbeddings::backward(const Edges& edges, Write write) {
  const Stage stage(backend_, "paths backward");
  const Matrix<float> d_out = output_.view().gradient;
  backend_.run(
      Aggregate{.edges = edges.degree_nodes.view(), .x = d_out, .out = degrees_.gradient(), .write = write});
  spread(edges.neighbours.view(), edges.source_scales, edges.target_scales, d_out, input_.view().gradient,
         write);
  for (const OwnFeatures& own : own_)
    scale_rows(own, output(own.type).gradient, own.projected.view().gradient, write);
}

void PathEmbeddings::finish_backward() {
  const Stage stage(backend_, "path inputs backward");
  placement_.multiply_transposed(input_.view().gradient, table_.gradient());
  for (const OwnFeatures& own : own_) {
    scale_rows(own, rows_of(own.type, input_.view()).gradient, own.projected.view().gradient, Write::add);
    own.features->multiply_transposed(own.projected.view().gradient, own.weight.gradient());
  }
}

}  // namespace metafuse
