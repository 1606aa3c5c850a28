// Reads and checks the files of a user's own split.
#pragma once

#include "engine/graph/pair_set.h"

namespace metafuse {

struct LinkPart {
  PairSet positives;
  std::vector<NodePair> negatives;  ///< A user's may repeat.
};

struct LinkParts {
  LinkPart training, validation, test;
  PairSet directed_test;  ///< Under HGB's protocol, the test links as they were listed.
};

/// The relation's edges as training positives, and whatever its split files hold. In a type that only edges
/// name, a new id becomes a node of `split.messages` or, if only the test files have it, one of
/// `split.unseen_ids`. Throws InputError where two parts contradict each other.
LinkParts read_supplied_links(const Relation& relation, LinkSplit& split);

/// The relation's pairs among the nodes of `split.messages`, and among those and the unseen ones.
PairSpace seen_pairs(const Relation& relation, const LinkSplit& split);
PairSpace all_pairs(const Relation& relation, const LinkSplit& split);

}  // namespace metafuse
