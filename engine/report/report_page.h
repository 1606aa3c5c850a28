// report.html: one page about a run, with no script and nothing to fetch.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "engine/report/embedding_scatter.h"
#include "engine/report/run_files.h"

namespace metafuse {

/// What the page shows. A section whose members are empty is left out. However much these hold, the page
/// samples or groups it, and stays under a megabyte.
struct ReportPage {
  std::string title;
  std::vector<std::string> protocol;  ///< Lines that say what was trained and how it was scored.
  std::vector<std::pair<std::string, std::string>> settings;

  std::string run_word = "run";  ///< What one of `runs` is called, such as "fold".
  std::vector<Scores> runs;
  std::vector<RunHistory> histories;  ///< A validation loss is NaN in an epoch that had no validation.

  /// Where the weights and embeddings come from, such as "first fold", and where the test results do.
  std::string model_of, tests_of;
  std::vector<std::pair<std::string, double>> metapath_weights;
  std::vector<EmbeddingScatter> embeddings;

  /// The classes, the labels or the names of the numbers.
  std::vector<std::string> class_names;
  /// One class for each test item: a confusion matrix, and each class's precision and recall.
  std::vector<std::int32_t> true_classes, predicted_classes;
  /// Several labels, as a row of 0 and 1 for each test item: each label's precision and recall.
  DenseMatrix true_labels, predicted_labels;
  /// Regression, as a row for each test item: predicted against true.
  DenseMatrix true_numbers, predicted_numbers;
  /// The scores of test links and of negative pairs: the ROC curve.
  std::vector<float> positive_scores, negative_scores;
  /// The rank of each test query's answer, from 1: Hits@k against k.
  std::vector<double> ranks;
};

/// Adds the test `items` of any kind of label. `predicted` has a row for every item, tested or not.
void add_tested(ReportPage& page, const Labels& labels, const DenseMatrix& predicted,
                std::span<const std::int32_t> items);

std::string page_html(const ReportPage& page);

/// report.html
void write_report(RunFolder& folder, const ReportPage& page);

}  // namespace metafuse
