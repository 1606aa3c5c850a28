#include "engine/report/report_figures.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/eval/link_scores.h"
#include "engine/report/chart.h"
#include "engine/report/class_tables.h"
#include "engine/report/html.h"

namespace metafuse {
namespace {

constexpr std::size_t kMostCurvePoints = 400, kMostScatters = 4;

std::string first_few(std::size_t shown, std::size_t all, std::string_view things) {
  return shown < all ? html::remark(fmt::format("The first {} of {} {}.", shown, all, things)) : "";
}

std::string sample_size(std::size_t shown, std::int64_t all) {
  return std::cmp_less(shown, all) ? fmt::format("a sample of {} of {}", shown, all)
                                   : fmt::format("all {}", all);
}

/// The finite losses, averaged over each `span` epochs.
std::vector<ChartPoint> loss_curve(const std::vector<float>& losses, std::size_t span, int colour) {
  std::vector<ChartPoint> curve;
  for (std::size_t first = 0; first < losses.size(); first += span) {
    ChartPoint sum;
    int count = 0;
    for (std::size_t epoch = first; epoch < std::min(first + span, losses.size()); ++epoch) {
      if (!std::isfinite(losses[epoch])) continue;
      sum = {sum.x + static_cast<double>(epoch + 1), sum.y + losses[epoch]};
      ++count;
    }
    if (count > 0) curve.push_back({sum.x / count, sum.y / count, colour});
  }
  return curve;
}

/// Counts from 1; zero if the page does not say.
std::size_t kept_epoch(const ReportPage& page, std::size_t run) {
  if (run >= page.runs.size()) return 0;
  const auto found = std::ranges::find(page.runs[run], "best_epoch", &Scores::value_type::first);
  return found == page.runs[run].end() ? 0 : static_cast<std::size_t>(found->second);
}

std::string loss_figure(const ReportPage& page, std::vector<float> RunHistory::* member, std::string label) {
  const auto runs =
      std::span(page.histories).first(std::min<std::size_t>(page.histories.size(), kChartColours));
  std::size_t span = 1;
  for (const RunHistory& run : runs) {
    const auto known = std::ranges::count_if(run.*member, [](float loss) { return std::isfinite(loss); });
    if (std::cmp_greater(known, kMostCurvePoints))
      span = std::max(span, ((run.*member).size() - 1) / kMostCurvePoints + 1);
  }
  Chart chart{.x_label = "epoch", .y_label = std::move(label), .whole_x = true};
  for (int run = 0; run < std::ssize(runs); ++run) {
    const std::vector<float>& losses = runs[run].*member;
    chart.lines.push_back(loss_curve(losses, span, run));
    if (const std::size_t kept = kept_epoch(page, run); kept > 0 && kept <= losses.size())
      chart.dots.push_back({static_cast<double>(kept), losses[kept - 1], run});
    if (runs.size() > 1) chart.legend.emplace_back(run, fmt::format("{} {}", page.run_word, run + 1));
  }
  if (!chart.dots.empty()) chart.caption = "A dot marks the epoch that was kept. ";
  if (span > 1) chart.caption += fmt::format("Lines are means over {} epochs.", span);
  return chart_figure(std::move(chart));
}

/// Gives the commonest classes a colour each, and returns every point's.
std::vector<int> class_colours(const ReportPage& page, const EmbeddingScatter& scatter, Chart& chart) {
  if (scatter.classes.empty()) return std::vector<int>(scatter.x.size());
  std::vector<std::int64_t> counts(page.class_names.size());
  for (const std::int32_t index : scatter.classes) {
    if (index >= 0) ++counts.at(index);
  }
  const std::vector<std::int32_t> coloured = commonest(counts, kChartColours);
  for (int colour = 0; colour < std::ssize(coloured); ++colour)
    chart.legend.emplace_back(colour, html::escaped(page.class_names[coloured[colour]]));
  std::vector<int> colours;
  for (const std::int32_t index : scatter.classes) {
    const auto found = std::ranges::find(coloured, index);
    colours.push_back(found == coloured.end() ? kGrey : static_cast<int>(found - coloured.begin()));
  }
  if (std::ranges::contains(colours, kGrey)) chart.legend.emplace_back(kGrey, "<em>other or unlabelled</em>");
  return colours;
}

}  // namespace

std::string loss_figures(const ReportPage& page) {
  return loss_figure(page, &RunHistory::training_loss, "training loss") +
         loss_figure(page, &RunHistory::validation_loss, "validation loss") +
         first_few(kChartColours, page.histories.size(), page.run_word + "s");
}

std::string roc_figure(const ReportPage& page) {
  if (page.positive_scores.empty() || page.negative_scores.empty()) return {};
  Chart chart{.x_label = "false positive rate", .y_label = "true positive rate", .diagonal = true};
  chart.caption = fmt::format("{} test links against {} negative pairs. The dashed line is chance.",
                              page.positive_scores.size(), page.negative_scores.size());
  std::vector<ChartPoint>& line = chart.lines.emplace_back();
  for (const auto& [x, y] : roc_curve(page.positive_scores, page.negative_scores)) line.push_back({x, y});
  return chart_figure(std::move(chart));
}

std::string hits_figure(const ReportPage& page) {
  if (page.ranks.empty()) return {};
  std::vector<double> ranks = page.ranks;
  std::ranges::sort(ranks);
  Chart chart{.x_label = "k", .y_label = "Hits@k", .shares = true, .logarithmic_x = true};
  chart.caption = fmt::format("The share of {} test queries whose answer ranks k or better.", ranks.size());
  std::vector<ChartPoint>& line = chart.lines.emplace_back();
  // Every k to 100, then steps of about 1 %.
  for (std::int64_t k = 1; k <= 10 || line.back().x < ranks.back(); k += 1 + k / 100) {
    const auto hits = std::ranges::upper_bound(ranks, static_cast<double>(k)) - ranks.begin();
    line.push_back({static_cast<double>(k), static_cast<double>(hits) / static_cast<double>(ranks.size())});
    if (k == 1 || k == 3 || k == 10) chart.dots.push_back(line.back());
  }
  return chart_figure(std::move(chart));
}

std::string regression_figures(const ReportPage& page) {
  const std::size_t columns = page.true_numbers.columns;
  const std::vector<std::int32_t> rows = rows_to_plot(page.true_numbers.rows, 0);
  if (rows.empty()) return {};
  std::string markup;
  for (std::size_t column = 0; column < std::min(columns, kMostScatters); ++column) {
    Chart chart{.x_label = "true", .y_label = "predicted", .diagonal = true};
    chart.caption = fmt::format("{}: {} test items.", html::escaped(page.class_names.at(column)),
                                sample_size(rows.size(), page.true_numbers.rows));
    for (const std::int32_t row : rows) {
      const std::size_t cell = row * columns + column;
      chart.dots.push_back({page.true_numbers.values[cell], page.predicted_numbers.values[cell]});
    }
    markup += chart_figure(std::move(chart));
  }
  return markup + first_few(kMostScatters, columns, "columns");
}

std::string embedding_figures(const ReportPage& page) {
  std::string markup;
  for (std::size_t index = 0; index < std::min(page.embeddings.size(), kMostScatters); ++index) {
    const EmbeddingScatter& scatter = page.embeddings[index];
    Chart chart{.x_label = "first principal component", .y_label = "second principal component"};
    chart.caption =
        fmt::format("{}: {}. The two components hold {:.0f}% of their variance.", html::escaped(scatter.name),
                    sample_size(scatter.x.size(), scatter.rows), 100 * scatter.explained);
    const std::vector<int> colours = class_colours(page, scatter, chart);
    for (std::size_t point = 0; point < scatter.x.size(); ++point)
      chart.dots.push_back({scatter.x[point], scatter.y[point], colours[point]});
    markup += chart_figure(std::move(chart));
  }
  return markup + first_few(kMostScatters, page.embeddings.size(), "types");
}

}  // namespace metafuse
