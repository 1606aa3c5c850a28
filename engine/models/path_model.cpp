#include "engine/models/path_model.h"

#include <cmath>

#include "kernels/matmul.h"

namespace metafuse {
namespace {

// The encoder has seen the links that it was trained on, and so is too sure of itself. A saved model's
// answers depend on these.
constexpr float kEncoderScoreWeight = 0.4F, kPathScoreWeight = 0.7F;

MatrixBuffer<float> column_mover(Backend& backend, int32_t columns, int32_t first, int32_t width,
                                 float score_weight) {
  std::vector<float> values(int64_t{columns} * width);
  for (int64_t column = 0; column < columns; ++column)
    values[column * width + first + column] = std::sqrt(score_weight);
  MatrixBuffer<float> mover(backend, columns, width);
  upload(backend, mover.view(), values);
  return mover;
}

}  // namespace

PathModel::PathModel(const ModelRequest& request, std::unique_ptr<Model> encoder, int64_t links)
    : backend_(request.run.backend),
      encoder_(std::move(encoder)),
      paths_(request.run, request.graph, request.settings.path_dim, links),
      all_edges_(paths_.edges_of(request.graph.host().relations)) {
  const int32_t first = encoder_->embeddings(request.types.front()).value.columns;
  const int32_t width = first + request.settings.path_dim;
  encoder_place_ = column_mover(backend_, first, 0, width, kEncoderScoreWeight);
  paths_place_ = column_mover(backend_, request.settings.path_dim, first, width, kPathScoreWeight);
  for (const int32_t type : request.types)
    joined_.try_emplace(type, backend_, request.graph.host().node_types[type].count, width);
}

void PathModel::refresh() {
  encoder_->refresh();
  paths_.refresh();
}

void PathModel::forward(Mode mode) {
  encoder_->forward(mode);
  if (mode == Mode::training) return;
  paths_.forward(all_edges_);
  for (const auto& [type, joined] : joined_) {
    backend_.run(MatMul{.a = encoder_->embeddings(type).value, .b = encoder_place_, .out = joined});
    backend_.run(
        MatMul{.a = paths_.output(type).value, .b = paths_place_, .out = joined, .write = Write::add});
  }
}

void PathModel::backward() {
  encoder_->backward();
  paths_.finish_backward();
}

}  // namespace metafuse
