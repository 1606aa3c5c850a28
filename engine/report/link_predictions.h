#pragma once

#include "engine/eval/link_scores.h"
#include "engine/report/run_folder.h"

namespace metafuse {

/// predictions.csv: every test pair under the user's ids, with its label, score and probability.
void write_link_predictions(RunFolder& folder, const Relation& relation, const LinkSplit& split,
                            const PairScorer& scorer);

}  // namespace metafuse
