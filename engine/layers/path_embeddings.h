// Embeddings whose dot products are a learnt, low-rank count of the short paths between two nodes.
#pragma once

#include "engine/graph/device_graph.h"
#include "engine/layers/layer.h"

namespace metafuse {

/// Over the nodes of all types, and the edges of all relations taken both ways:
///
///     output = (S + S² + S³) · (table + own) + own + degrees
///
/// S is the adjacency, with an edge from v to u weighing degree(v)^-¾ · degree(u)^-¼. `table` has a learnt
/// row for each node of the training graph. `own` projects each node's features, scaled to one length.
/// `degrees` sums a learnt row for the node's type and one for each threshold that its degree in a relation
/// reaches. The same weights can run over several sets of edges.
class PathEmbeddings {
 public:
  /// A set of edges to run over.
  struct Edges {
    DeviceCsr neighbours;
    Buffer<float> target_scales, source_scales;
    DeviceCsr degree_rows, degree_nodes;  ///< The rows of `degrees` that each node sums, and the transpose.
  };

  /// `links` is the number of pairs that the loss is a mean over; a saved model has its own.
  PathEmbeddings(RunContext& run, DeviceGraph& graph, int32_t width, int64_t links);

  /// Takes the graph's relations, or copies of them with fewer edges.
  Edges edges_of(std::span<const Relation> relations) const;

  /// Follows every change to the parameters.
  void refresh();
  void forward(const Edges& edges);
  /// A step's first backward pass assigns, and its others add.
  void backward(const Edges& edges, Write write);
  /// Follows a step's last backward pass.
  void finish_backward();

  Activation output(int32_t type) const { return rows_of(type, output_.view()); }

 private:
  struct OwnFeatures {
    int32_t type = 0;
    const DeviceFeatures* features = nullptr;
    Parameter weight;
    DeviceCsr diagonal;
    Buffer<float> scales;
    ActivationBuffer projected;
  };

  Activation rows_of(int32_t type, Activation all) const {
    return all.slice(firsts_[type], firsts_[type + 1] - firsts_[type]);
  }
  SparseMatrix degree_rows_of(std::span<const Relation> relations) const;
  void scale_rows(const OwnFeatures& own, Matrix<const float> x, Matrix<float> out, Write write) const;
  void spread(const Csr& edges, View<const float> row_scales, View<const float> neighbour_scales,
              Matrix<const float> x, Matrix<float> out, Write write) const;

  Backend& backend_;
  std::vector<int32_t> firsts_;
  std::vector<int32_t> trained_nodes_;  ///< The node of each of the table's rows.
  DeviceFeatures placement_;            ///< Scales those rows, and takes them to their nodes.
  Parameter table_, degrees_;
  std::vector<OwnFeatures> own_;
  ActivationBuffer input_, output_;
  MatrixBuffer<float> near_, far_;
};

}  // namespace metafuse
