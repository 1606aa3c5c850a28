#pragma once

#include <cstdint>
#include <span>

#include "engine/eval/scores.h"

namespace metafuse {

/// Classes are numbers from zero up, and the two lists are equally long and not empty.
double accuracy(std::span<const std::int32_t> truth, std::span<const std::int32_t> predicted);

/// The mean F1 of the classes that occur in either list, as in scikit-learn.
double macro_f1(std::span<const std::int32_t> truth, std::span<const std::int32_t> predicted);

/// accuracy, macro_f1 and micro_f1; nothing for empty lists.
Scores classification_scores(std::span<const std::int32_t> truth, std::span<const std::int32_t> predicted);

}  // namespace metafuse
