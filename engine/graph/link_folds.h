// Divides the training links into folds, so that each can be learnt from a graph that lacks it.
#pragma once

#include <span>

#include "engine/graph/link_split.h"

namespace metafuse {

/// A pair's fold depends on the seed and its two nodes alone: not on its direction, nor on its relation.
class LinkFolds {
 public:
  static constexpr std::int32_t kCount = 5;

  /// The splits must outlive this object.
  LinkFolds(std::span<const LinkSplit> splits, std::uint64_t seed);

  /// The message graph's relations. Those between the two types of a target lack the fold's pairs.
  std::vector<Relation> messages_without(std::int32_t fold) const;
  /// What a task needs to train on one target's links in the fold. Supplied negatives serve every fold.
  LinkSplit supervised(std::size_t target, std::int32_t fold) const;

 private:
  std::int32_t fold_of(const Relation& relation, std::int32_t from, std::int32_t to) const;

  std::span<const LinkSplit> splits_;
  const std::vector<Relation>& relations_;
  std::uint32_t key_;
};

}  // namespace metafuse
