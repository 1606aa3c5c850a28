// R-GCN (Schlichtkrull et al.) for labelled nodes. An epoch computes only what reaches them.
#include "engine/models/rgcn_encoder.h"

namespace metafuse {
namespace {

class NodeRgcn final : public Model {
 public:
  NodeRgcn(const ModelRequest& request, const NodeSplit& split)
      : backend_(request.run.backend),
        type_(request.types.front()),
        encoder_(request, {}),
        rows_(split.train) {
    rows_.insert(rows_.end(), split.validation.begin(), split.validation.end());
    output_ = {backend_, std::ssize(rows_), request.settings.dim};
    const std::vector<int32_t> trained = encoder_.graph().nodes_of(type_, split.train);
    const MessageBlocks blocks = encoder_.blocks_into(trained, Mode::training);
    encoder_.declare(blocks, trained);
    training_.emplace(encoder_, blocks, trained, output_.view().slice(0, std::ssize(trained)),
                      Mode::training);
    if (split.validation.empty()) return;
    const std::vector<int32_t> validated = encoder_.graph().nodes_of(type_, split.validation);
    validation_.emplace(encoder_, encoder_.blocks_into(validated, Mode::evaluation), validated,
                        output_.view().slice(std::ssize(trained), std::ssize(validated)), Mode::evaluation);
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

  Matrix<const float> all_embeddings(int32_t /*type*/) override {
    if (all_.view().empty()) {
      const std::vector<int32_t> nodes = encoder_.graph().nodes_of(type_);
      all_ = {backend_, std::ssize(nodes), output_.view().value.columns};
      RgcnPass(encoder_, encoder_.blocks_into(nodes, Mode::evaluation), nodes, {all_}, Mode::evaluation)
          .forward();
    }
    return all_;
  }

 private:
  Backend& backend_;
  int32_t type_;
  RgcnEncoder encoder_;
  std::vector<int32_t> rows_;
  ActivationBuffer output_;
  std::optional<RgcnPass> training_, validation_;
  MatrixBuffer<float> all_;
};

}  // namespace

std::unique_ptr<Model> make_rgcn(const ModelRequest& request) {
  return std::make_unique<NodeRgcn>(request, request.labelled);
}

}  // namespace metafuse
