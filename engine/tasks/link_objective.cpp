#include "engine/tasks/link_objective.h"

#include "engine/tasks/separate_link_losses.h"

namespace metafuse {

LinkObjective::LinkObjective(const ModelRequest& request, const std::vector<LinkSplit>& splits)
    : model_(make_model(request)) {
  RunContext& run = request.run;
  const int32_t negatives = request.settings.negatives;
  PathModel* with_paths = nullptr;
  if (request.settings.path_dim > 0) {
    int64_t links = 0;
    for (const LinkSplit& split : splits) links += split.training.positives.size();
    auto wider = std::make_unique<PathModel>(request, std::move(model_), ceil_div(links, std::ssize(splits)));
    with_paths = wider.get();
    model_ = std::move(wider);
  }
  if (splits.size() == 1) {
    const Relation& relation = request.graph.host().relations[splits.front().relation];
    whole_ = std::make_unique<LinkPrediction>(run, model_->embeddings(relation.from),
                                              model_->embeddings(relation.to), splits.front(), negatives);
  } else {
    auto joint =
        std::make_unique<JointLinkPrediction>(run, *model_, splits, negatives, with_paths != nullptr);
    joint_ = joint.get();
    whole_ = std::move(joint);
  }
  if (with_paths != nullptr)
    separate_ = std::make_unique<SeparateLinkLosses>(run, *with_paths, splits, negatives, *whole_, joint_);
}

}  // namespace metafuse
