#pragma once

#include "engine/eval/link_scores.h"
#include "engine/report/run_folder.h"

namespace metafuse {

/// predictions.csv: every test pair under the user's ids, with its label, score and probability.
/// With several splits, each has its own scorer, and a last column names the relation.
void write_link_predictions(RunFolder& folder, const std::vector<LinkSplit>& splits,
                            const std::vector<PairScorer>& scorers);

}  // namespace metafuse
