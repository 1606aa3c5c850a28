// R-GCN (Schlichtkrull et al.) for labelled nodes. An epoch computes only what reaches them.
#include "engine/models/rgcn_encoder.h"

namespace metafuse {
namespace {

/// The last layer gives the task's outputs, as in the paper, unless blocks need it square or it is also the
/// only layer that could give embeddings.
int32_t outputs_of_last_layer(const ModelRequest& request) {
  return request.settings.blocks > 1 || request.settings.layers == 1 ? 0 : request.outputs;
}

class NodeRgcn final : public Model {
 public:
  NodeRgcn(const ModelRequest& request, const NodeSplit& split)
      : backend_(request.run.backend),
        type_(request.types.front()),
        dim_(request.settings.dim),
        outputs_(outputs_of_last_layer(request)),
        encoder_(request, {.outputs = outputs_}),
        rows_(split.train) {
    rows_.insert(rows_.end(), split.validation.begin(), split.validation.end());
    output_ = {backend_, std::ssize(rows_), outputs_ > 0 ? outputs_ : dim_};
    const std::vector<int32_t> trained = encoder_.graph().nodes_of(type_, split.train);
    const MessageBlocks blocks = encoder_.blocks_into(trained, Mode::training, 0, request.run.ranks);
    encoder_.declare(blocks, trained);
    training_.emplace(encoder_, blocks, trained, output_.view().slice(0, std::ssize(trained)),
                      Mode::training);
    if (split.validation.empty()) return;
    const std::vector<int32_t> validated = encoder_.graph().nodes_of(type_, split.validation);
    validation_.emplace(encoder_, encoder_.blocks_into(validated, Mode::evaluation, 0, request.run.ranks),
                        validated, output_.view().slice(std::ssize(trained), std::ssize(validated)),
                        Mode::evaluation);
  }

  void forward(Mode mode) override {
    if (const std::optional<RgcnPass>& pass = mode == Mode::training ? training_ : validation_)
      pass->forward();
  }

  void backward() override {
    if (training_) training_->backward();
  }

  Activation embeddings(int32_t /*type*/) const override { return output_.view(); }
  std::vector<int32_t> embedded_nodes(int32_t /*type*/) const override { return rows_; }

  bool gives_outputs() const override { return outputs_ > 0; }
  Matrix<const float> all_task_inputs(int32_t /*type*/) override { return for_all_nodes(0); }
  Matrix<const float> all_embeddings(int32_t /*type*/) override {
    return for_all_nodes(outputs_ > 0 ? 1 : 0);
  }

 private:
  Matrix<const float> for_all_nodes(int32_t layers_left_out) {
    MatrixBuffer<float>& all = all_[layers_left_out];
    if (all.view().empty()) {
      const std::vector<int32_t> nodes = encoder_.graph().nodes_of(type_);
      all = {backend_, std::ssize(nodes), layers_left_out > 0 ? dim_ : output_.view().value.columns};
      RgcnPass(encoder_, encoder_.blocks_into(nodes, Mode::evaluation, layers_left_out), nodes, {all},
               Mode::evaluation)
          .forward();
    }
    return all;
  }

  Backend& backend_;
  int32_t type_, dim_, outputs_;
  RgcnEncoder encoder_;
  std::vector<int32_t> rows_;
  ActivationBuffer output_;
  std::optional<RgcnPass> training_, validation_;
  std::array<MatrixBuffer<float>, 2> all_;
};

}  // namespace

std::unique_ptr<Model> make_rgcn(const ModelRequest& request) {
  return std::make_unique<NodeRgcn>(request, request.labelled);
}

}  // namespace metafuse
