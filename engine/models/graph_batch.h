// Embeds whole graphs: R-GCN over their nodes, then a sum or a mean for each node type, side by side.
#pragma once

#include "engine/graph/graph_set.h"
#include "engine/models/rgcn_encoder.h"

namespace metafuse {

/// The encoder for a set of graphs, with its weights declared. The request's graph is the set's joined one.
std::unique_ptr<RgcnEncoder> make_graph_encoder(const ModelRequest& request, const GraphSet& set);

class GraphBatch final : public Model {
 public:
  /// `graphs` ascend. The encoder outlives the batch.
  GraphBatch(const ModelRequest& request, RgcnEncoder& encoder, const GraphSet& set,
             std::vector<int32_t> graphs, Mode mode);

  void forward(Mode mode) override;
  void backward() override;
  Activation embeddings(int32_t type) const override;
  std::vector<int32_t> embedded_nodes(int32_t /*type*/) const override { return graphs_; }
  /// For users: each node type's sum or mean, with nothing between them.
  DenseMatrix unpadded_embeddings() const;

 private:
  Backend& backend_;
  std::vector<int32_t> graphs_;
  int32_t types_;
  ActivationBuffer nodes_, pooled_;  ///< The second has a row for each graph and node type.
  std::optional<RgcnPass> pass_;
  DeviceCsr members_, groups_;
  Buffer<float> scales_;
};

}  // namespace metafuse
