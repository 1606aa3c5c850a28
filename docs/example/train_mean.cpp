// train_nodeclf with one more model: a node's embedding is the mean of its neighbours' projected features,
// along the first metapath that returns to its type.
#include "apps/command_line/trainer_program.h"
#include "engine/experiments/classify_nodes.h"
#include "engine/layers/neighbour_pooling.h"
#include "engine/layers/projection.h"
#include "engine/models/chosen_metapaths.h"

namespace {

using namespace metafuse;

class MeanModel final : public Model {
 public:
  // train_nodeclf asks for the embeddings of one type. Layers declare their own parameters.
  MeanModel(const ModelRequest& request, int32_t type)
      : projection_(request.run, "projection", request.graph.features(type), request.settings.dim),
        output_(request.run.backend, request.graph.host().node_types[type].count, request.settings.dim),
        pooling_(request.run,
                 {.subgraph = chosen_subgraphs(request, type, /*within_type_only=*/true).front(),
                  .sources = projection_.output(),
                  .targets = output_.view()},
                 NeighbourPooling::Kind::mean, static_cast<float>(request.settings.dropout)) {}

  void refresh() override { projection_.forward(); }
  void forward(Mode mode) override { pooling_.forward(mode); }

  void backward() override {
    pooling_.backward();
    projection_.backward();
  }

  Activation embeddings(int32_t /*type*/) const override { return output_.view(); }

 private:
  Projection projection_;
  ActivationBuffer output_;
  NeighbourPooling pooling_;
};

std::unique_ptr<Model> make_mean(const ModelRequest& request) {
  return std::make_unique<MeanModel>(request, request.types.front());
}

}  // namespace

int main(int argc, char** argv) {
  return run_trainer({.name = "train_mean",
                      .description = "Trains a node classifier, and adds --model mean.",
                      .predicts = Predicts::nodes,
                      .run = classify_nodes,
                      .own_models = {{"mean", make_mean}}},
                     argc, argv);
}
