// An entity table, R-GCN's layers and DistMult's relation vectors. With no layers it is DistMult alone.
#pragma once

#include "engine/models/rgcn_encoder.h"
#include "kernels/triple_loss.h"

namespace metafuse {

/// Training encodes a fresh sample of triples in each step, and evaluation encodes the whole graph.
class TripleModel final : public Model {
 public:
  /// A model that is only evaluated sets nothing aside for sampling.
  TripleModel(const ModelRequest& request, Mode mode);

  void forward(Mode mode) override;
  void backward() override;

  /// The rows of a type's entities in the last evaluation. Its other nodes have no edge, features or table
  /// row.
  Activation embeddings(int32_t type) const override;
  std::vector<int32_t> embedded_nodes(int32_t type) const override;
  Matrix<const float> all_embeddings(int32_t type) override;

  /// The entities of all types, from an evaluation until the next training pass, and a node's row or kNoRow.
  Matrix<const float> entities() const { return entities_; }
  int32_t entity_row(int32_t type, int32_t node) const;
  /// Each type's first row, and then the number of entities.
  const std::vector<int32_t>& type_rows() const { return type_rows_; }
  Matrix<const float> relations() const { return relations_.value(); }

  const std::vector<RelationEnds>& relation_ends() const { return encoder_.graph().ends(); }
  /// The graph's triples, in those rows.
  std::vector<Triple> triples() const;
  /// DistMult's, in the last evaluation; NaN for a triple that holds kNoRow.
  std::vector<float> scores(std::span<const Triple> triples) const;

  /// Frees what only training needs.
  void end_training() { sampler_.reset(); }
  /// The operation that scores the last training pass's sample.
  TripleLoss sample_loss(float* loss) const;
  /// The part of a step's triples that this rank's loss is over.
  float sample_fraction() const;

 private:
  struct Sampler {
    Sampler(const ModelRequest& request, const TripleModel& model);

    Buffer<Triple> triples, sample, edges;
    Buffer<RelationEnds> ends;
    Buffer<int32_t> type_rows, corruptions, entities, numbers, count;
    std::shared_ptr<MessageBlock> block;
    MatrixBuffer<float> inputs, d_inputs, d_outputs;
    Activation input, output;
    std::unique_ptr<RgcnLayers> layers;
  };

  RunContext& run_;
  const Settings& settings_;
  RgcnEncoder encoder_;
  std::vector<int32_t> nodes_, rows_, type_rows_;  ///< The entities' nodes, and the inverse.
  Parameter relations_;
  std::unique_ptr<RgcnInput> input_;
  MatrixBuffer<float> entities_, of_type_;
  std::unique_ptr<RgcnLayers> whole_graph_;
  std::unique_ptr<Sampler> sampler_;
};

}  // namespace metafuse
