#pragma once

#include "engine/tasks/joint_link_prediction.h"

namespace metafuse {

/// The model that the settings ask for, and the task that trains it on the links of one or several targets.
class LinkObjective {
 public:
  LinkObjective(const ModelRequest& request, const std::vector<LinkSplit>& splits);

  Model& model() const { return *model_; }
  Task& task() const { return separate_ ? *separate_ : *whole_; }
  /// Only where there are several targets.
  LinkHead& head(std::size_t target) const { return joint_->head(target); }

 private:
  std::unique_ptr<Model> model_;
  std::unique_ptr<Task> whole_, separate_;
  JointLinkPrediction* joint_ = nullptr;  ///< `whole_`, if it is one.
};

}  // namespace metafuse
