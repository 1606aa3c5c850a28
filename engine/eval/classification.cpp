#include "engine/eval/classification.h"

#include <algorithm>

namespace metafuse {

double accuracy(std::span<const std::int32_t> truth, std::span<const std::int32_t> predicted) {
  std::int64_t right = 0;
  for (std::size_t i = 0; i < truth.size(); ++i) right += truth[i] == predicted[i] ? 1 : 0;
  return static_cast<double>(right) / static_cast<double>(truth.size());
}

double macro_f1(std::span<const std::int32_t> truth, std::span<const std::int32_t> predicted) {
  struct Tally {
    double right = 0, occurrences = 0;
  };
  std::vector<Tally> tallies(1 + std::max(std::ranges::max(truth), std::ranges::max(predicted)));
  for (std::size_t i = 0; i < truth.size(); ++i) {
    ++tallies[truth[i]].occurrences;
    ++tallies[predicted[i]].occurrences;
    if (truth[i] == predicted[i]) ++tallies[truth[i]].right;
  }
  std::erase_if(tallies, [](const Tally& tally) { return tally.occurrences == 0; });
  double sum = 0;
  for (const Tally& tally : tallies) sum += 2 * tally.right / tally.occurrences;
  return sum / static_cast<double>(tallies.size());
}

Scores classification_scores(std::span<const std::int32_t> truth, std::span<const std::int32_t> predicted) {
  if (truth.empty()) return {};
  // With one class per node, every error is one false positive and one false negative: micro-F1 is accuracy.
  const double right = accuracy(truth, predicted);
  return {{"accuracy", right}, {"macro_f1", macro_f1(truth, predicted)}, {"micro_f1", right}};
}

}  // namespace metafuse
