#include "engine/report/report_page.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ostream>

#include "engine/eval/label_scores.h"
#include "engine/report/class_tables.h"
#include "engine/report/html.h"
#include "engine/report/report_figures.h"
#include "engine/report/summary.h"

namespace metafuse {
namespace {

constexpr std::size_t kMostTableRows = 60, kMostLineBytes = 400;

std::string capped_table(const html::Row& heads, std::span<const html::Row> rows) {
  if (rows.size() <= kMostTableRows) return html::table(heads, rows);
  return html::table(heads, rows.first(kMostTableRows)) +
         html::remark(fmt::format("{} more are left out.", rows.size() - kMostTableRows));
}

std::string scores_markup(const ReportPage& page) {
  const Summary summary = summarise(page.runs);
  std::vector<html::Row> rows;
  for (std::size_t index = 0; index < summary.mean.size(); ++index) {
    const auto& [name, mean] = summary.mean[index];
    const int places = decimal_places(name);
    const auto number = [&](double value) { return fmt::format("{:.{}f}", value, places); };
    rows.push_back({html::escaped(name), number(mean)});
    if (page.runs.size() == 1) continue;
    double lowest = INFINITY;
    double highest = -INFINITY;
    for (const Scores& run : page.runs) {
      const auto found = std::ranges::find(run, name, &Scores::value_type::first);
      if (found == run.end()) continue;
      lowest = std::min(lowest, found->second);
      highest = std::max(highest, found->second);
    }
    for (const double value : {summary.deviation[index].second, lowest, highest})
      rows.back().push_back(number(value));
  }
  if (page.runs.size() == 1) return capped_table({}, rows);
  return capped_table(
      {fmt::format("{} {}s", page.runs.size(), page.run_word), "mean", "deviation", "lowest", "highest"},
      rows);
}

std::string weights_markup(const ReportPage& page) {
  auto weights = page.metapath_weights;
  std::ranges::stable_sort(weights, std::greater(), &decltype(weights)::value_type::second);
  std::vector<html::Row> rows;
  rows.reserve(weights.size());
  for (const auto& [metapath, weight] : weights) rows.push_back({html::escaped(metapath), html::bar(weight)});
  return capped_table({}, rows);
}

std::string settings_markup(const ReportPage& page) {
  if (page.settings.empty()) return {};
  std::vector<html::Row> rows;
  rows.reserve(page.settings.size());
  for (const auto& [name, value] : page.settings)
    rows.push_back({html::escaped(name), html::escaped(value, kMostLineBytes)});
  return fmt::format("<div class='settings'>{}</div>\n", capped_table({}, rows));
}

void append_row(DenseMatrix& matrix, std::span<const float> row) {
  matrix.values.insert(matrix.values.end(), row.begin(), row.end());
  matrix.columns = static_cast<std::int32_t>(row.size());
  ++matrix.rows;
}

}  // namespace

void add_tested(ReportPage& page, const Labels& labels, const DenseMatrix& predicted,
                std::span<const std::int32_t> items) {
  page.class_names = labels.class_names;
  for (const std::int32_t item : items) {
    if (labels.kind == LabelKind::one_class) {
      page.true_classes.push_back(labels.classes[item]);
      page.predicted_classes.push_back(likeliest_class(predicted.row(item)));
    } else if (labels.kind == LabelKind::numbers) {
      append_row(page.true_numbers, labels.values.row(item));
      append_row(page.predicted_numbers, predicted.row(item));
    } else {
      append_row(page.true_labels, labels.values.row(item));
      append_row(page.predicted_labels, predicted.row(item));
      for (float& cell : page.predicted_labels.row(page.predicted_labels.rows - 1))
        cell = is_predicted(cell) ? 1 : 0;
    }
  }
}

std::string page_html(const ReportPage& page) {
  std::string body;
  for (std::size_t line = 0; line < std::min(page.protocol.size(), kMostTableRows); ++line)
    body += html::remark(html::escaped(page.protocol[line], kMostLineBytes));
  body += html::section("Scores", scores_markup(page));
  body += html::section("Training", loss_figures(page));
  const auto detail = [&](const char* heading, const std::string& source, const std::string& content) {
    body += html::section(fmt::format("{} <span class='remark'>{}</span>", heading, source), content);
  };
  detail("Metapath weights", page.model_of, weights_markup(page));
  detail("Confusion matrix", page.tests_of, confusion_table(page));
  detail("Precision and recall", page.tests_of, precision_table(page));
  detail("Predicted against true", page.tests_of, regression_figures(page));
  detail("ROC curve", page.tests_of, roc_figure(page));
  detail("Hits@k", page.tests_of, hits_figure(page));
  detail("Embeddings", page.model_of, embedding_figures(page));
  body += html::section("Settings", settings_markup(page));
  return html::document(page.title, body);
}

void write_report(RunFolder& folder, const ReportPage& page) {
  folder.write(kReportFile, [&](std::ostream& out) { out << page_html(page); });
}

}  // namespace metafuse
