#include "engine/inspect/training_labels.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace metafuse {

TrainingLabels::TrainingLabels(const NodeType& type, std::span<const std::int32_t> training_nodes) {
  if (!type.labels || training_nodes.empty()) return;
  const Labels& labels = *type.labels;
  nodes_.assign(training_nodes.begin(), training_nodes.end());
  members_.assign(type.count, kNoMember);
  vectors_.columns = static_cast<std::int32_t>(labels.class_names.size());
  const auto add_entry = [&](std::int32_t column, float value) {
    vectors_.indices.push_back(column);
    vectors_.values.push_back(value);
  };
  for (const std::int32_t node : nodes_) {
    members_[node] = vectors_.rows++;
    if (labels.kind == LabelKind::one_class) {
      add_entry(labels.classes[node], 1);
    } else {
      for (std::int32_t column = 0; column < columns(); ++column) {
        const float value = labels.values.values[std::int64_t{node} * columns() + column];
        if (value != 0 || labels.kind == LabelKind::numbers) add_entry(column, value);
      }
    }
    vectors_.offsets.push_back(std::ssize(vectors_.indices));
  }
  measure_columns();
  if (labels.kind == LabelKind::numbers) standardise();
  vary_ = std::ranges::any_of(variances_, [](double variance) { return variance > 0; });

  chance_.resize(size());
  if (!vary_) return;
  std::vector<std::int32_t> members(size());
  std::ranges::iota(members, 0);
  Group all(*this);
  all.assign(members);
  for (const std::int32_t member : members) chance_[member] = all.difference_from_rest(member);
}

void TrainingLabels::measure_columns() {
  means_.assign(columns(), 0);
  variances_.assign(columns(), 0);
  std::vector<double> zeros(columns(), size());
  for (std::size_t entry = 0; entry < vectors_.indices.size(); ++entry) {
    means_[vectors_.indices[entry]] += vectors_.values[entry];
    --zeros[vectors_.indices[entry]];
  }
  for (double& mean : means_) mean /= size();
  for (std::size_t entry = 0; entry < vectors_.indices.size(); ++entry)
    variances_[vectors_.indices[entry]] +=
        std::pow(vectors_.values[entry] - means_[vectors_.indices[entry]], 2);
  for (std::int32_t column = 0; column < columns(); ++column)
    variances_[column] = (variances_[column] + zeros[column] * std::pow(means_[column], 2)) / size();
}

// The columns' variances add up to 1, as those of many equally common classes do.
void TrainingLabels::standardise() {
  for (std::size_t entry = 0; entry < vectors_.indices.size(); ++entry) {
    const std::int32_t column = vectors_.indices[entry];
    const double scale = std::sqrt(variances_[column] * columns());
    vectors_.values[entry] =
        scale > 0 ? static_cast<float>((vectors_.values[entry] - means_[column]) / scale) : 0;
  }
  measure_columns();
}

double TrainingLabels::difference(std::int32_t member, std::int32_t other) const {
  std::int64_t a = vectors_.offsets[member];
  std::int64_t b = vectors_.offsets[other];
  const std::int64_t a_end = vectors_.offsets[member + 1];
  const std::int64_t b_end = vectors_.offsets[other + 1];
  double squares = 0;
  while (a < a_end || b < b_end) {
    const std::int32_t a_column = a < a_end ? vectors_.indices[a] : INT32_MAX;
    const std::int32_t b_column = b < b_end ? vectors_.indices[b] : INT32_MAX;
    double gap = 0;
    if (a_column <= b_column) gap += vectors_.values[a++];
    if (b_column <= a_column) gap -= vectors_.values[b++];
    squares += gap * gap;
  }
  return squares / 2;
}

void TrainingLabels::Group::assign(std::span<const std::int32_t> members) {
  for (const std::int32_t column : columns_) sums_[column] = 0;
  columns_.clear();
  squares_ = 0;
  size_ = static_cast<double>(members.size());
  const SparseMatrix& vectors = labels_.vectors_;
  for (const std::int32_t member : members) {
    for (auto entry = vectors.offsets[member]; entry < vectors.offsets[member + 1]; ++entry) {
      const double value = vectors.values[entry];
      if (sums_[vectors.indices[entry]] == 0) columns_.push_back(vectors.indices[entry]);
      sums_[vectors.indices[entry]] += value;
      squares_ += value * value;
    }
  }
}

double TrainingLabels::Group::difference_from_rest(std::int32_t member) const {
  const SparseMatrix& vectors = labels_.vectors_;
  double distances = squares_;
  for (auto entry = vectors.offsets[member]; entry < vectors.offsets[member + 1]; ++entry) {
    const double value = vectors.values[entry];
    distances += value * (size_ * value - 2 * sums_[vectors.indices[entry]]);
  }
  return std::max(distances, 0.0) / (2 * (size_ - 1));
}

}  // namespace metafuse
