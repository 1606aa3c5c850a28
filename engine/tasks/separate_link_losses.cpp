#include "engine/tasks/separate_link_losses.h"

#include "engine/graph/link_folds.h"
#include "kernels/matmul.h"

namespace metafuse {

SeparateLinkLosses::SeparateLinkLosses(RunContext& run, PathModel& model,
                                       const std::vector<LinkSplit>& splits, int32_t negatives, Task& whole,
                                       JointLinkPrediction* joint)
    : backend_(run.backend),
      paths_(model.paths()),
      whole_(whole),
      losses_(backend_, std::ssize(splits) * (1 + LinkFolds::kCount), 1),
      sum_(backend_, 1, 1) {
  const std::vector<Relation>& relations = splits.front().messages.relations;
  uint32_t stream = 0;
  for (std::size_t target = 0; target < splits.size(); ++target) {
    const auto add_ends = [&](Part& part, int32_t first_column, Activation from, Activation to) {
      if (joint == nullptr) return part.ends.emplace_back(from, to);
      const LinkHead& head = part.heads.emplace_back(joint->head(target), first_column, from, to);
      return part.ends.emplace_back(head.from(), head.to());
    };
    const Relation& relation = relations[splits[target].relation];
    const Activation encoded = model.encoder().embeddings(relation.from);
    const auto [from, to] = add_ends(of_encoder_, 0, encoded, model.encoder().embeddings(relation.to));
    of_encoder_.tasks.emplace_back(run, from, to, splits[target], negatives, stream++);
    add_ends(of_paths_, encoded.value.columns, paths_.output(relation.from), paths_.output(relation.to));
  }

  const LinkFolds folds(splits, run.seed);
  for (int32_t fold = 0; fold < LinkFolds::kCount; ++fold) {
    folds_.push_back(paths_.edges_of(folds.messages_without(fold)));
    for (std::size_t target = 0; const auto& [from, to] : of_paths_.ends) {
      of_paths_.tasks.emplace_back(run, from, to, folds.supervised(target++, fold), negatives, stream++,
                                   1.0F / LinkFolds::kCount);
    }
  }
}

void SeparateLinkLosses::take_pass(Part& part, int32_t pass, int64_t first_loss) {
  for (LinkHead& head : part.heads) head.forward();
  const int64_t targets = std::ssize(part.ends);
  for (int64_t task = pass * targets; task < (pass + 1) * targets; ++task)
    part.tasks[task].training_loss(losses_.view().row(first_loss + task));
  std::set<const float*> assigned;
  for (LinkHead& head : part.heads) head.backward(assigned, pass == 0 ? Write::assign : Write::add);
}

void SeparateLinkLosses::training_loss(float* loss) {
  take_pass(of_encoder_, 0, 0);
  for (int32_t fold = 0; fold < LinkFolds::kCount; ++fold) {
    paths_.forward(folds_[fold]);
    take_pass(of_paths_, fold, std::ssize(of_encoder_.tasks));
    paths_.backward(folds_[fold], fold == 0 ? Write::assign : Write::add);
  }
  backend_.run(SumRows{losses_.view(), sum_.view()});
  backend_.copy(loss, sum_.view().data, sizeof(float));
}

}  // namespace metafuse
