#include "engine/report/report_page.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ostream>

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

}  // namespace

std::string page_html(const ReportPage& page) {
  std::string body;
  for (std::size_t line = 0; line < std::min(page.protocol.size(), kMostTableRows); ++line)
    body += html::remark(html::escaped(page.protocol[line], kMostLineBytes));
  body += html::section("Scores", scores_markup(page));
  body += html::section("Training", loss_figures(page));
  const auto detail = [&](std::string_view heading, const std::string& content) {
    body += html::section(page.details_of.empty()
                              ? heading
                              : fmt::format("{} <span class='remark'>{}</span>", heading, page.details_of),
                          content);
  };
  detail("Metapath weights", weights_markup(page));
  detail("Confusion matrix", confusion_table(page));
  detail("Precision and recall", precision_table(page));
  detail("Predicted against true", regression_figures(page));
  detail("ROC curve", roc_figure(page));
  detail("Hits@k", hits_figure(page));
  detail("Embeddings", embedding_figures(page));
  body += html::section("Settings", settings_markup(page));
  return html::document(page.title, body);
}

void write_report(RunFolder& folder, const ReportPage& page) {
  folder.write(kReportFile, [&](std::ostream& out) { out << page_html(page); });
}

}  // namespace metafuse
