#include "engine/layers/feature_product.h"

#include "engine/error.h"
#include "kernels/sparse_matmul.h"
#include "kernels/typed_matmul.h"

namespace metafuse {
namespace {

int64_t table_key(int32_t weight, int32_t node) { return int64_t{weight} << 32 | node; }

void for_each_product_row(const SparseMatrix& lists, const auto& visit) {
  for (int32_t weight = 0; weight < lists.rows; ++weight) {
    for (int64_t row = lists.offsets[weight]; row < lists.offsets[weight + 1]; ++row)
      visit(weight, lists.indices[row]);
  }
}

/// Each row's features, moved to the columns that meet its weight, where the weights lie one below another.
SparseMatrix shifted_features(const SparseMatrix& features, const SparseMatrix& lists) {
  SparseMatrix shifted{static_cast<int32_t>(lists.indices.size()), lists.rows * features.columns};
  for_each_product_row(lists, [&](int32_t weight, int32_t node) {
    for (int64_t entry = features.offsets[node]; entry < features.offsets[node + 1]; ++entry) {
      shifted.indices.push_back(weight * features.columns + features.indices[entry]);
      shifted.values.push_back(features.values[entry]);
    }
    shifted.offsets.push_back(std::ssize(shifted.indices));
  });
  return shifted;
}

/// An entry of a copy takes four floats' room: its column and its value, listed both ways.
bool copies_outweigh_dense(const SparseMatrix& features, const SparseMatrix& lists) {
  int64_t entries = 0;
  for (const int32_t node : lists.indices) entries += features.offsets[node + 1] - features.offsets[node];
  return lists.rows > 1 && 4 * entries > int64_t{features.rows} * features.columns;
}

/// `sources` lists each directed relation's.
ProductRows pairs_by_type(const Graph& host, const RelationalGraph& graph, std::span<const int64_t> offsets,
                          std::span<const int32_t> sources) {
  ProductRows rows;
  for (int32_t type = 0; type < std::ssize(host.node_types); ++type) {
    SparseMatrix& lists = rows.emplace_back(SparseMatrix{0, host.node_types[type].count});
    for (int32_t relation = graph.first_relation(type); relation < graph.first_relation(type + 1);
         ++relation) {
      for (int64_t pair = offsets[relation]; pair < offsets[relation + 1]; ++pair)
        lists.indices.push_back(sources[pair] - graph.first_node(type));
      lists.offsets.push_back(std::ssize(lists.indices));
      ++lists.rows;
    }
  }
  return rows;
}

}  // namespace

ProductRows rows_of_nodes(const Graph& host, const RelationalGraph& graph, std::span<const int32_t> nodes) {
  ProductRows rows;
  for (int32_t type = 0; type < std::ssize(host.node_types); ++type) {
    SparseMatrix& list = rows.emplace_back(SparseMatrix{1, host.node_types[type].count});
    for (const int32_t node : graph.part_of(nodes, type))
      list.indices.push_back(node - graph.first_node(type));
    list.offsets.push_back(std::ssize(list.indices));
  }
  return rows;
}

ProductRows rows_of_pairs(Backend& backend, const Graph& host, const RelationalGraph& graph,
                          const MessagePlan& plan, std::span<const int32_t> sources) {
  std::vector<int32_t> nodes = download(backend, plan.pairs().neighbours);
  for (int32_t& node : nodes) node = sources[node];
  return pairs_by_type(host, graph,
                       download(backend, View<const int64_t>{plan.pairs().offsets, plan.pairs().rows + 1}),
                       nodes);
}

ProductRows rows_of_pairs(const Graph& host, const RelationalGraph& graph, std::span<const int32_t> targets) {
  std::vector<int32_t> relations;
  std::vector<int32_t> sources;
  for (const int32_t target : targets) {
    for (const RelationalGraph::Incoming edge : graph.into(target)) {
      relations.push_back(edge.relation);
      sources.push_back(edge.source);
    }
  }
  const SparseMatrix pairs = pattern_of(graph.relations(), graph.nodes(), relations, sources);
  return pairs_by_type(host, graph, pairs.offsets, pairs.indices);
}

FeatureWeights::FeatureWeights(RunContext& run, const Graph& graph, const std::string& name,
                               const ProductRows& trained, int32_t width, int32_t fan_out,
                               bool reads_features)
    : width_(width) {
  for (size_t index = 0; index < trained.size(); ++index) {
    const NodeType& type = graph.node_types[index];
    const std::string full_name = name + "." + type.name;
    OfType& own = types_.emplace_back();
    if (const int32_t columns = columns_of(type.features); columns > 0 && reads_features) {
      const int64_t rows = int64_t{trained[index].rows} * columns;
      if (rows > INT32_MAX) {
        throw InputError("{} has {} features and {} relations, too many for full weights; use --bases",
                         type.name, columns, trained[index].rows);
      }
      own.weights = run.parameters.declare(full_name, rows, width, Initial::glorot(columns, fan_out));
      if (const auto* sparse = std::get_if<SparseMatrix>(&type.features);
          sparse != nullptr && copies_outweigh_dense(*sparse, trained[index])) {
        own.densified = {run.backend, type.count, columns};
        upload(run.backend, own.densified.view(), densified(*sparse).values);
      }
      continue;
    }
    own.is_table = true;
    for_each_product_row(trained[index], [&](int32_t weight, int32_t node) {
      own.table_keys.push_back(table_key(weight, node));
    });
    own.table_keys = run.row_keys.try_emplace(full_name, std::move(own.table_keys)).first->second;
    own.weights = run.parameters.declare(full_name, std::ssize(own.table_keys), width,
                                         Initial::glorot(type.count, fan_out));
  }
}

FeatureProduct::FeatureProduct(Backend& backend, DeviceGraph& graph, const FeatureWeights& weights,
                               const ProductRows& rows, Mode mode)
    : backend_(&backend) {
  for (int32_t type = 0; type < std::ssize(rows); ++type) {
    const SparseMatrix& lists = rows[type];
    const NodeType& nodes = graph.host().node_types[type];
    const FeatureWeights::OfType& own = weights.types_[type];

    if (lists.indices.empty() && (own.is_table ? own.table_keys.empty() : lists.rows == 0)) continue;
    Part& part = parts_.emplace_back(Part{rows_, std::ssize(lists.indices), own.weights});
    rows_ += part.rows;
    const auto* sparse = std::get_if<SparseMatrix>(&nodes.features);
    if (own.is_table) {
      plan_look_up(part, own.table_keys, lists, mode);
    } else if (lists.rows == 1 && part.rows == nodes.count) {
      part.product = &graph.features(type);
    } else if (sparse != nullptr && own.densified.view().empty()) {
      const SparseMatrix copies = shifted_features(*sparse, lists);
      part.sparse.emplace(backend, copies);
      if (mode == Mode::training) part.sparse_transposed.emplace(backend, transposed(copies));
    } else {
      part.lists = {backend, lists};
      part.dense = sparse != nullptr ? own.densified.view() : graph.features(type).dense();
    }
  }
  is_table_ = is_table_ && parts_.size() == 1;
}

void FeatureProduct::plan_look_up(Part& part, const std::vector<int64_t>& table_keys,
                                  const SparseMatrix& lists, Mode mode) {
  std::vector<int32_t> table_rows;
  auto next = table_keys.begin();
  for_each_product_row(lists, [&](int32_t weight, int32_t node) {
    const int64_t key = table_key(weight, node);
    if (next != table_keys.end() && *next < key) next = std::lower_bound(next, table_keys.end(), key);
    const bool found = next != table_keys.end() && *next == key;

    table_rows.push_back(found ? static_cast<int32_t>(next++ - table_keys.begin()) : kNoRow);
  });
  is_table_ = table_rows.size() == table_keys.size() && !std::ranges::contains(table_rows, kNoRow);
  part.table_rows = {*backend_, table_rows};
  if (mode == Mode::evaluation) return;
  std::vector<int32_t> product_rows(table_keys.size(), kNoRow);
  for (int32_t row = 0; row < part.rows; ++row) {
    if (table_rows[row] != kNoRow) product_rows[table_rows[row]] = row;
  }
  part.product_rows = {*backend_, product_rows};
}

Matrix<const float> FeatureProduct::forward(Matrix<float> room) const {
  if (is_table_) return value_in(room);
  for (const Part& part : parts_) {
    if (part.rows == 0) continue;
    const Matrix<float> out = room.slice(part.first, part.rows);
    if (part.product != nullptr) {
      part.product->multiply(part.weights.value(), {}, out);
    } else if (part.sparse) {
      backend_->run(
          SparseMatMul{part.sparse->pattern.view(), part.sparse->values, part.weights.value(), {}, out});
    } else if (part.dense.columns > 0) {
      backend_->run(TypedMatMul{part.lists.view(), part.dense, part.weights.value(), 1, out});
    } else {
      backend_->run(GatherRows{part.weights.value(), part.table_rows, out});
    }
  }
  return value_in(room);
}

Matrix<const float> FeatureProduct::value_in(Matrix<float> room) const {
  return is_table_ ? parts_[0].weights.value() : room.slice(0, rows_);
}

Matrix<float> FeatureProduct::gradient_in(Matrix<float> room) const {
  return is_table_ ? parts_[0].weights.gradient() : room.slice(0, rows_);
}

void FeatureProduct::backward(Matrix<float> room) const {
  if (is_table_) return;
  for (const Part& part : parts_) {
    const Matrix<float> d_out = room.slice(part.first, part.rows);
    if (part.product != nullptr) {
      part.product->multiply_transposed(d_out, part.weights.gradient());
    } else if (const auto& turned = part.sparse_transposed) {
      backend_->run(SparseMatMul{turned->pattern.view(), turned->values, d_out, {}, part.weights.gradient()});
    } else if (part.dense.columns > 0) {
      backend_->run(TypedMatMulBackward{
          {part.lists.view(), part.dense, part.weights.value()}, d_out, part.weights.gradient()});
    } else {
      backend_->run(GatherRows{d_out, part.product_rows, part.weights.gradient()});
    }
  }
}

}  // namespace metafuse
