#include "engine/eval/label_scores.h"

#include <algorithm>
#include <cmath>

#include "engine/eval/classification.h"

namespace metafuse {
namespace {

Scores label_set_scores(const DenseMatrix& truth, const DenseMatrix& predicted,
                        std::span<const int32_t> items) {
  std::vector<double> both(truth.columns);
  std::vector<double> either(truth.columns);  // True labels plus predicted ones.
  double exact = 0;
  for (const int32_t item : items) {
    bool is_exact = true;
    for (int32_t c = 0; c < truth.columns; ++c) {
      const int has = truth.row(item)[c] != 0 ? 1 : 0;
      const int given = is_predicted(predicted.row(item)[c]) ? 1 : 0;
      both[c] += has * given;
      either[c] += has + given;
      is_exact = is_exact && has == given;
    }
    exact += is_exact ? 1 : 0;
  }
  double macro = 0;
  double all_both = 0;
  double all_either = 0;
  for (int32_t c = 0; c < truth.columns; ++c) {
    macro += 2 * both[c] / std::max(either[c], 1.0);
    all_both += both[c];
    all_either += either[c];
  }
  return {{"accuracy", exact / static_cast<double>(items.size())},
          {"macro_f1", macro / truth.columns},
          {"micro_f1", 2 * all_both / std::max(all_either, 1.0)}};
}

Scores regression_scores(const DenseMatrix& truth, const DenseMatrix& predicted,
                         std::span<const int32_t> items) {
  const auto count = static_cast<double>(items.size());
  double all_squared = 0;
  double absolute = 0;
  double explained = 0;
  for (int32_t c = 0; c < truth.columns; ++c) {
    double mean = 0;
    for (const int32_t item : items) mean += truth.row(item)[c];
    mean /= count;
    double squared = 0;
    double spread = 0;
    for (const int32_t item : items) {
      const double value = truth.row(item)[c];
      squared += std::pow(predicted.row(item)[c] - value, 2);
      absolute += std::abs(predicted.row(item)[c] - value);
      spread += std::pow(value - mean, 2);
    }
    all_squared += squared;
    explained += spread > 0 ? 1 - squared / spread : NAN;
  }
  Scores scores{{"rmse", std::sqrt(all_squared / count / truth.columns)},
                {"mae", absolute / count / truth.columns}};
  if (!std::isnan(explained)) scores.emplace_back("r2", explained / truth.columns);
  return scores;
}

}  // namespace

int32_t likeliest_class(std::span<const float> probabilities) {
  return static_cast<int32_t>(std::ranges::max_element(probabilities) - probabilities.begin());
}

Scores label_scores(const Labels& labels, const DenseMatrix& predicted, std::span<const int32_t> items) {
  if (items.empty()) return {};
  if (labels.kind == LabelKind::several_classes) return label_set_scores(labels.values, predicted, items);
  if (labels.kind == LabelKind::numbers) return regression_scores(labels.values, predicted, items);
  std::vector<int32_t> truth;
  std::vector<int32_t> classes;
  for (const int32_t item : items) {
    truth.push_back(labels.classes[item]);
    classes.push_back(likeliest_class(predicted.row(item)));
  }
  return classification_scores(truth, classes);
}

}  // namespace metafuse
