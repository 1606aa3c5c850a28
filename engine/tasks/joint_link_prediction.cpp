#include "engine/tasks/joint_link_prediction.h"

#include <algorithm>

#include "kernels/matmul.h"

namespace metafuse {

JointLinkPrediction::JointLinkPrediction(RunContext& run, const Model& model,
                                         const std::vector<LinkSplit>& splits, int32_t negatives,
                                         bool heads_start_as_identity)
    : backend_(run.backend), losses_(backend_, std::ssize(splits), 1), sum_(backend_, 1, 1) {
  for (const LinkSplit& split : splits) {
    const Relation& relation = splits.front().messages.relations[split.relation];
    const LinkHead& head = heads_.emplace_back(run, relation.name, model.embeddings(relation.from),
                                               model.embeddings(relation.to), heads_start_as_identity);
    tasks_.emplace_back(run, head.from(), head.to(), split, negatives, static_cast<uint32_t>(tasks_.size()));
  }
}

void JointLinkPrediction::sum_losses(Mode mode, float* loss) {
  for (int64_t target = 0; target < std::ssize(tasks_); ++target) {
    heads_[target].forward();
    float* own = losses_.view().slice(target, 1).data;
    if (mode == Mode::training) {
      tasks_[target].training_loss(own);
    } else {
      tasks_[target].validation_loss(own);
    }
  }
  backend_.run(SumRows{losses_.view(), sum_.view()});
  backend_.copy(loss, sum_.view().data, sizeof(float));
}

void JointLinkPrediction::training_loss(float* loss) {
  sum_losses(Mode::training, loss);
  std::set<const float*> assigned;
  for (LinkHead& head : heads_) head.backward(assigned);
}

bool JointLinkPrediction::has_validation() const {
  return std::ranges::any_of(tasks_, &LinkPrediction::has_validation);
}

void JointLinkPrediction::validation_loss(float* loss) { sum_losses(Mode::evaluation, loss); }

}  // namespace metafuse
