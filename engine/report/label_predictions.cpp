#include "engine/report/label_predictions.h"

#include <fmt/format.h>

#include "engine/eval/label_scores.h"
#include "engine/report/csv_writer.h"

namespace metafuse {

void LabelCells::add_header(const std::string& name, std::vector<std::string>& cells) const {
  if (labels_.kind != LabelKind::numbers || labels_.class_names.size() == 1) {
    cells.push_back(name);
    return;
  }
  for (const std::string& column : labels_.class_names) cells.push_back(fmt::format("{}.{}", name, column));
}

void LabelCells::add_prediction_header(std::vector<std::string>& cells) const {
  add_header("predicted", cells);
  if (labels_.kind != LabelKind::numbers) cells.emplace_back("probability");
}

void LabelCells::add_truth(int32_t item, std::vector<std::string>& cells) const {
  const bool known = labels_.classes[item] != kNoLabel;
  if (labels_.kind == LabelKind::one_class) {
    cells.push_back(known ? labels_.class_names[labels_.classes[item]] : "");
  } else if (labels_.kind == LabelKind::numbers) {
    for (const float value : labels_.values.row(item)) cells.push_back(known ? fmt::to_string(value) : "");
  } else {
    std::vector<std::string_view> names;
    for (int32_t c = 0; known && c < labels_.values.columns; ++c) {
      if (labels_.values.row(item)[c] != 0) names.emplace_back(labels_.class_names[c]);
    }
    cells.push_back(fmt::to_string(fmt::join(names, "|")));
  }
}

void LabelCells::add_prediction(std::span<const float> predicted, std::vector<std::string>& cells) const {
  if (labels_.kind == LabelKind::numbers) {
    for (const float value : predicted) cells.push_back(fmt::to_string(value));
    return;
  }
  const int32_t likeliest = likeliest_class(predicted);
  std::vector<std::string_view> names;
  std::vector<float> probabilities;
  for (int32_t c = 0; c < std::ssize(predicted); ++c) {
    if (labels_.kind == LabelKind::one_class ? c != likeliest : !is_predicted(predicted[c])) continue;
    names.emplace_back(labels_.class_names[c]);
    probabilities.push_back(predicted[c]);
  }
  cells.push_back(fmt::to_string(fmt::join(names, "|")));
  cells.push_back(fmt::to_string(fmt::join(probabilities, "|")));
}

void write_label_predictions(std::ostream& out, const NodeType& items, const Labels& labels,
                             const DenseMatrix& predicted, const std::string& heading,
                             std::span<const std::string> groups) {
  const LabelCells label_cells(labels);
  std::vector<std::string> cells{"id", heading};
  label_cells.add_truth_header(cells);
  label_cells.add_prediction_header(cells);
  write_csv_cells(out, cells);
  for (int32_t item = 0; item < items.count; ++item) {
    cells = {items.id(item), groups[item]};
    label_cells.add_truth(item, cells);
    label_cells.add_prediction(predicted.row(item), cells);
    write_csv_cells(out, cells);
  }
}

}  // namespace metafuse
