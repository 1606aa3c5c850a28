// Any trainable model for links, with PathEmbeddings as further columns.
#pragma once

#include "engine/layers/path_embeddings.h"
#include "engine/models/model.h"

namespace metafuse {

/// A pair's score is a fixed blend of the two parts' scores. Each part learns from a loss of its own, in
/// SeparateLinkLosses, so the joined embeddings have no gradient and only an evaluation computes them.
class PathModel final : public Model {
 public:
  /// `links` is as for PathEmbeddings.
  PathModel(const ModelRequest& request, std::unique_ptr<Model> encoder, int64_t links = 0);

  void refresh() override;
  void forward(Mode mode) override;
  void backward() override;
  Activation embeddings(int32_t type) const override { return {joined_.at(type)}; }
  std::vector<MetapathShare> metapath_shares() const override { return encoder_->metapath_shares(); }

  /// Its columns come first.
  const Model& encoder() const { return *encoder_; }
  PathEmbeddings& paths() { return paths_; }

 private:
  Backend& backend_;
  std::unique_ptr<Model> encoder_;
  PathEmbeddings paths_;
  PathEmbeddings::Edges all_edges_;
  MatrixBuffer<float> encoder_place_, paths_place_;  ///< Each scales its part, and moves it to its columns.
  std::map<int32_t, MatrixBuffer<float>> joined_;
};

}  // namespace metafuse
