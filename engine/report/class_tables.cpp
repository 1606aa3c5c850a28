#include "engine/report/class_tables.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "engine/report/html.h"

namespace metafuse {
namespace {

constexpr std::size_t kMostMatrixClasses = 20, kMostListedClasses = 100;

/// For each class, how many test items have it, were given it, and both.
struct ClassTallies {
  std::vector<std::int64_t> actual, predicted, right;

  explicit ClassTallies(const ReportPage& page)
      : actual(page.class_names.size()), predicted(actual), right(actual) {
    for (std::size_t item = 0; item < page.true_classes.size(); ++item) {
      ++actual.at(page.true_classes[item]);
      ++predicted.at(page.predicted_classes[item]);
      if (page.true_classes[item] == page.predicted_classes[item]) ++right[page.true_classes[item]];
    }
    for (std::size_t cell = 0; cell < page.true_labels.values.size(); ++cell) {
      const std::size_t label = cell % page.true_labels.columns;
      const bool has = page.true_labels.values[cell] != 0;
      const bool given = page.predicted_labels.values[cell] != 0;
      actual.at(label) += has ? 1 : 0;
      predicted[label] += given ? 1 : 0;
      right[label] += has && given ? 1 : 0;
    }
  }

  /// A class that is often predicted and never true matters as much as a large one.
  std::vector<std::int64_t> occurrences() const {
    std::vector<std::int64_t> sums(actual.size());
    std::ranges::transform(actual, predicted, sums.begin(), std::plus());
    return sums;
  }
};

std::string ratio_bar(std::int64_t part, std::int64_t whole) {
  return whole == 0 ? "–" : html::bar(static_cast<double>(part) / static_cast<double>(whole));
}

std::string shaded_cell(std::int64_t count, std::int64_t row_total) {
  if (count == 0) return "<td>·</td>";
  const double share = static_cast<double>(count) / static_cast<double>(row_total);
  return fmt::format("<td style='background:rgba(86,180,233,{:.2f})'>{}</td>", share, count);
}

std::size_t occurring(const std::vector<std::int64_t>& counts) {
  return counts.size() - std::ranges::count(counts, 0);
}

}  // namespace

std::vector<std::int32_t> commonest(std::span<const std::int64_t> counts, std::size_t most) {
  std::vector<std::int32_t> indices(counts.size());
  std::ranges::iota(indices, 0);
  std::erase_if(indices, [&](std::int32_t index) { return counts[index] == 0; });
  std::ranges::stable_sort(indices, std::greater(), [&](std::int32_t index) { return counts[index]; });
  indices.resize(std::min(indices.size(), most));
  std::ranges::sort(indices);
  return indices;
}

std::string confusion_table(const ReportPage& page) {
  if (page.true_classes.empty()) return {};
  const std::vector<std::int64_t> occurrences = ClassTallies(page).occurrences();
  const std::vector<std::int32_t> kept = commonest(occurrences, kMostMatrixClasses);
  const std::size_t others = occurring(occurrences) - kept.size();
  const std::size_t size = kept.size() + (others > 0 ? 1 : 0);
  const auto place = [&](std::int32_t index) { return std::ranges::find(kept, index) - kept.begin(); };
  std::vector counts(size, std::vector<std::int64_t>(size));
  for (std::size_t item = 0; item < page.true_classes.size(); ++item)
    ++counts[place(page.true_classes[item])][place(page.predicted_classes[item])];

  // Letters head the columns, because names may be long and may be numbers.
  const auto letter = [](std::size_t index) { return static_cast<char>('A' + index); };
  std::string markup = "<div class='wide matrix'><table>\n<tr><th>true ↓ predicted →</th>";
  for (std::size_t column = 0; column < size; ++column) markup += fmt::format("<th>{}</th>", letter(column));
  markup += "</tr>\n";
  for (std::size_t row = 0; row < size; ++row) {
    markup += fmt::format("<tr><td><b>{}</b> {}</td>", letter(row),
                          row < kept.size() ? html::escaped(page.class_names[kept[row]])
                                            : fmt::format("<i>the other {}, right or wrong</i>", others));
    const std::int64_t total = std::accumulate(counts[row].begin(), counts[row].end(), std::int64_t{0});
    for (const std::int64_t count : counts[row]) markup += shaded_cell(count, total);
    markup += "</tr>\n";
  }
  return markup + "</table></div>\n" +
         html::remark(
             fmt::format("{} test items. A cell's shade is its share of the row.", page.true_classes.size()));
}

std::string precision_table(const ReportPage& page) {
  const ClassTallies tallies(page);
  const std::vector<std::int64_t> occurrences = tallies.occurrences();
  std::vector<html::Row> rows;
  for (const std::int32_t index : commonest(occurrences, kMostListedClasses)) {
    const std::int64_t right = tallies.right[index];
    rows.push_back({html::escaped(page.class_names[index]), std::to_string(tallies.actual[index]),
                    std::to_string(tallies.predicted[index]), ratio_bar(right, tallies.predicted[index]),
                    ratio_bar(right, tallies.actual[index]), ratio_bar(2 * right, occurrences[index])});
  }
  std::string markup = html::table({"", "true", "predicted", "precision", "recall", "F1"}, rows);
  if (rows.size() < occurring(occurrences))
    markup += html::remark(fmt::format("The commonest {} of {}.", rows.size(), occurring(occurrences)));
  return markup;
}

}  // namespace metafuse
