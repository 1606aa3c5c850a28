// The labels of the training nodes and of no others, so that what is given only this cannot see the rest.
#pragma once

#include <span>

#include "engine/graph/graph.h"

namespace metafuse {

/// Every kind of label is held as a vector: classes as zeros and ones, and numbers standardised. Two labels
/// differ by half their squared distance, which for two single classes is 0 or 1.
///
/// A `member` is a place in the list of training nodes.
class TrainingLabels {
 public:
  static constexpr std::int32_t kNoMember = -1;

  /// With no training nodes, the type needs no labels.
  TrainingLabels(const NodeType& type, std::span<const std::int32_t> training_nodes);

  std::int32_t size() const { return vectors_.rows; }
  std::int32_t columns() const { return vectors_.columns; }
  std::int32_t node(std::int32_t member) const { return nodes_[member]; }
  std::int32_t member(std::int32_t node) const { return members_.empty() ? kNoMember : members_[node]; }

  double difference(std::int32_t member, std::int32_t other) const;
  /// A member's mean difference from all the others.
  double chance_difference(std::int32_t member) const { return chance_[member]; }
  /// Whether any two labels differ.
  bool vary() const { return vary_; }

  /// The sum of some members' labels, in time that grows with those members alone.
  class Group {
   public:
    explicit Group(const TrainingLabels& labels) : labels_(labels), sums_(labels.columns()) {}

    void assign(std::span<const std::int32_t> members);
    /// The mean difference of one of two or more members from the rest.
    double difference_from_rest(std::int32_t member) const;
    /// The columns in which a member has an entry; they may repeat.
    const std::vector<std::int32_t>& columns() const { return columns_; }
    double sum(std::int32_t column) const { return sums_[column]; }

   private:
    const TrainingLabels& labels_;
    std::vector<double> sums_;
    std::vector<std::int32_t> columns_;
    double squares_ = 0, size_ = 0;
  };

  double column_mean(std::int32_t column) const { return means_[column]; }
  double column_variance(std::int32_t column) const { return variances_[column]; }

 private:
  void measure_columns();
  void standardise();

  std::vector<std::int32_t> nodes_, members_;
  SparseMatrix vectors_;
  std::vector<double> means_, variances_, chance_;
  bool vary_ = false;
};

}  // namespace metafuse
