// A saved model, run once over a graph.
#pragma once

#include "engine/models/model.h"
#include "engine/predict/prediction_data.h"

namespace metafuse {

/// What the model makes of the nodes of one type, or of whole graphs, in the data's order.
struct Embedded {
  const NodeType* items = nullptr;
  DenseMatrix vectors;
  /// Nodes that are new and that nothing reaches, so that the model can say nothing of them.
  std::vector<bool> blank;
};

class Predictor {
 public:
  /// The model and the data outlive it. Throws InputError if the weights do not fit the data.
  Predictor(Backend& backend, const SavedModel& model, const PredictionData& data, int64_t memory_limit);

  Backend& backend() const { return run_.backend; }
  const SavedModel& model() const { return model_; }
  const PredictionData& data() const { return data_; }
  /// The messages' graph, with the subgraphs that the model used.
  DeviceGraph& device_graph() { return graph_; }

  /// By node type. Whole graphs are type zero.
  const std::map<int32_t, Embedded>& embedded() const { return embedded_; }
  /// Where several relations share an encoder, the vectors of each one's two ends, after its own matrix.
  const std::map<int32_t, std::array<DenseMatrix, 2>>& link_ends() const { return link_ends_; }
  /// For a model of labels, LabelHead::predict of the labelled type.
  const DenseMatrix& labels() const { return labels_; }

 private:
  std::vector<int32_t> embedded_types() const;
  std::unique_ptr<Model> build_node_model();
  void load_weights();
  void run_on_nodes();
  void run_on_graphs(const GraphSet& set);
  /// Loads the weights and evaluates, with the label head if the model has one.
  DenseMatrix evaluate(Model& model);
  void mark_new_nodes(int32_t type);
  /// A type's rows, in the data's order.
  DenseMatrix rows_of(int32_t type, Matrix<const float> all) const;

  const SavedModel& model_;
  const PredictionData& data_;
  Buffer<int32_t> step_;
  RunContext run_;
  DeviceGraph graph_;
  ModelRequest request_;
  std::map<int32_t, Embedded> embedded_;
  std::map<int32_t, std::array<DenseMatrix, 2>> link_ends_;
  DenseMatrix labels_;
};

}  // namespace metafuse
