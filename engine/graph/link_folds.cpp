#include "engine/graph/link_folds.h"

#include <algorithm>
#include <ranges>

#include "kernels/math/random.h"

namespace metafuse {
namespace {

/// The split's own draws take the streams before it.
constexpr uint32_t kFoldStream = 16;

}  // namespace

LinkFolds::LinkFolds(std::span<const LinkSplit> splits, uint64_t seed)
    : splits_(splits),
      relations_(splits.front().messages.relations),
      key_(RandomSource{seed, kFoldStream}.draw(Purpose::split, 0).v[0]) {}

int32_t LinkFolds::fold_of(const Relation& relation, int32_t from, int32_t to) const {
  if (std::pair(relation.from, from) > std::pair(relation.to, to)) std::swap(from, to);
  return static_cast<int32_t>(word_below(hash_word(hash_word(key_, from), to), kCount));
}

std::vector<Relation> LinkFolds::messages_without(int32_t fold) const {
  std::vector<Relation> kept;
  for (const Relation& relation : relations_) {
    const bool beside_target = std::ranges::any_of(splits_, [&](const LinkSplit& split) {
      return join_the_same_types(relation, relations_[split.relation]);
    });
    Relation& rest = kept.emplace_back(relation.name, relation.from, relation.to);
    for (const auto [from, to] : std::views::zip(relation.from_nodes, relation.to_nodes)) {
      if (beside_target && fold_of(relation, from, to) == fold) continue;
      rest.from_nodes.push_back(from);
      rest.to_nodes.push_back(to);
    }
  }
  return kept;
}

LinkSplit LinkFolds::supervised(std::size_t target, int32_t fold) const {
  const LinkSplit& whole = splits_[target];
  LinkSplit part{.training = {.negatives = whole.training.negatives},
                 .training_edges = whole.training_edges,
                 .relation = whole.relation};
  for (const auto [from, to] : std::views::zip(whole.training.positives.from, whole.training.positives.to)) {
    if (fold_of(relations_[whole.relation], from, to) != fold) continue;
    part.training.positives.from.push_back(from);
    part.training.positives.to.push_back(to);
  }
  return part;
}

}  // namespace metafuse
