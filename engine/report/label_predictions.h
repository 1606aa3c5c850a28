#pragma once

#include <iosfwd>
#include <span>

#include "engine/graph/graph.h"

namespace metafuse {

/// The cells that say what a head's output, or a true label, is: `label`, `predicted` and `probability`.
/// Several classes share a cell, parted by |. Several numbers get a column each, such as `predicted.price`.
class LabelCells {
 public:
  explicit LabelCells(const Labels& labels) : labels_(labels) {}

  void add_truth_header(std::vector<std::string>& cells) const { add_header("label", cells); }
  void add_truth(std::int32_t item, std::vector<std::string>& cells) const;
  void add_prediction_header(std::vector<std::string>& cells) const;
  void add_prediction(std::span<const float> predicted, std::vector<std::string>& cells) const;

 private:
  void add_header(const std::string& name, std::vector<std::string>& cells) const;

  const Labels& labels_;
};

/// A row for every item: its id, its group under the given heading, its label and the prediction.
void write_label_predictions(std::ostream& out, const NodeType& items, const Labels& labels,
                             const DenseMatrix& predicted, const std::string& heading,
                             std::span<const std::string> groups);

}  // namespace metafuse
