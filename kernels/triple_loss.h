#pragma once

#include "kernels/plan_messages.h"

namespace metafuse {

/// DistMult scores (h, r, t) as Σ entities[h][c] · relations[r][c] · entities[t][c] over the columns.
///   loss = the mean binary cross-entropy over the triples, which are true, and their corruptions, which are
///   not
///        + penalty · (the mean square of the entities in use + that of the relations)
/// Both gradients are assigned. Nothing as wide as a row is kept for a corruption.
struct TripleLoss {
  View<const Triple> triples;       ///< At least one.
  View<const int32_t> corruptions;  ///< As SampleTriples lists them.
  Matrix<const float> entities, relations;
  const int32_t* entity_count = nullptr;  ///< The rows in use. The others are zero, as is their gradient.
  float penalty = 0;
  float* loss = nullptr;
  Matrix<float> d_entities, d_relations;
};

}  // namespace metafuse
