// From a head's outputs to labels, and their scores, for every kind of label.
#pragma once

#include <span>

#include "engine/eval/scores.h"
#include "engine/graph/graph.h"

namespace metafuse {

/// The first of the likeliest classes.
std::int32_t likeliest_class(std::span<const float> probabilities);

/// Where an item may have several classes, it is given each that is more likely than not.
inline bool is_predicted(float probability) { return probability > 0.5F; }

/// Over some items, with a row of `predicted` for every item; nothing if there are none.
/// - One class: accuracy, macro_f1 and micro_f1.
/// - Several: the same, where accuracy counts the items whose whole set is right.
/// - Numbers: rmse and mae over all columns, and the columns' mean r2 unless one is constant.
Scores label_scores(const Labels& labels, const DenseMatrix& predicted, std::span<const std::int32_t> items);

}  // namespace metafuse
