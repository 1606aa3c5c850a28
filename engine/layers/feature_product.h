// Products of nodes' features with weights, for chosen nodes of any types. A type with no features counts as
// having an identity matrix, so its product is a look-up in a table.
#pragma once

#include "engine/graph/device_graph.h"
#include "engine/graph/message_plan.h"
#include "engine/graph/relational_graph.h"
#include "engine/layers/layer.h"

namespace metafuse {

/// The rows of a product: for each node type, a list of nodes for each of the type's weights.
using ProductRows = std::vector<SparseMatrix>;

/// One weight for each type. `nodes` ascend.
ProductRows rows_of_nodes(const Graph& host, const RelationalGraph& graph, std::span<const int32_t> nodes);
/// One weight for each directed relation, and a row for each pair of a fixed plan.
ProductRows rows_of_pairs(Backend& backend, const Graph& host, const RelationalGraph& graph,
                          const MessagePlan& plan, std::span<const int32_t> sources);
/// The same for the pairs that lead into some nodes, with no plan.
ProductRows rows_of_pairs(const Graph& host, const RelationalGraph& graph, std::span<const int32_t> targets);

class FeatureWeights {
 public:
  /// A table has only the rows that training uses, and reads as zero elsewhere. `fan_out` is for Glorot's
  /// bound.
  FeatureWeights(RunContext& run, const Graph& graph, const std::string& name, const ProductRows& trained,
                 int32_t width, int32_t fan_out, bool reads_features = true);

  int32_t width() const { return width_; }

 private:
  friend class FeatureProduct;

  struct OfType {
    Parameter weights;
    bool is_table = false;
    MatrixBuffer<float> densified;    ///< Sparse features, where that is less than a copy for each row.
    std::vector<int64_t> table_keys;  ///< For each row, ascending: which weight · 2^32 + the node.
  };

  int32_t width_;
  std::vector<OfType> types_;
};

class FeatureProduct {
 public:
  FeatureProduct(Backend& backend, DeviceGraph& graph, const FeatureWeights& weights, const ProductRows& rows,
                 Mode mode);

  /// The rows that `room` needs. A product that is one whole table needs none.
  int64_t room_rows() const { return is_table_ ? 0 : rows_; }

  /// Returns value_in(room).
  Matrix<const float> forward(Matrix<float> room) const;
  /// Where the product lies, and where backward expects its gradient: in `room`, unless it is the table.
  Matrix<const float> value_in(Matrix<float> room) const;
  Matrix<float> gradient_in(Matrix<float> room) const;
  void backward(Matrix<float> room) const;

 private:
  /// One type's rows, in one of four ways.
  struct Part {
    int64_t first = 0, rows = 0;
    Parameter weights;
    Buffer<int32_t> table_rows, product_rows;  ///< A look-up, and its inverse.
    const DeviceFeatures* product = nullptr;   ///< Or all the features, which one weight multiplies.
    std::optional<DeviceFeatures::Sparse> sparse, sparse_transposed;  ///< Or copies of sparse features.
    DeviceCsr lists;  ///< Or rows of dense features, for each weight.
    Matrix<const float> dense;
  };

  void plan_look_up(Part& part, const std::vector<int64_t>& table_keys, const SparseMatrix& lists, Mode mode);

  Backend* backend_;
  std::vector<Part> parts_;
  int64_t rows_ = 0;
  bool is_table_ = false;
};

}  // namespace metafuse
