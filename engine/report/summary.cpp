#include "engine/report/summary.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace metafuse {

Summary summarise(std::span<const Scores> runs) {
  struct Series {
    std::string name;
    std::vector<double> values;
  };
  std::vector<Series> all;
  for (const Scores& run : runs) {
    for (const auto& [name, value] : run) {
      const auto found = std::ranges::find(all, name, &Series::name);
      (found != all.end() ? *found : all.emplace_back(Series{name})).values.push_back(value);
    }
  }
  Summary summary;
  for (const auto& [name, values] : all) {
    const auto count = static_cast<double>(values.size());
    const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
    double squares = 0;
    for (const double value : values) squares += (value - mean) * (value - mean);
    summary.mean.emplace_back(name, mean);
    summary.deviation.emplace_back(name, std::sqrt(squares / count));
  }
  return summary;
}

int decimal_places(std::string_view name) {
  if (name == "epochs" || name == "best_epoch" || name.ends_with("_mb")) return 1;
  return name.ends_with("_ms") ? 2 : 4;
}

std::string score_table(std::span<const Scores> runs) {
  const Summary summary = summarise(runs);
  std::size_t width = 0;
  for (const auto& [name, mean] : summary.mean) width = std::max(width, name.size());
  std::string table;
  for (std::size_t row = 0; row < summary.mean.size(); ++row) {
    const auto& [name, mean] = summary.mean[row];
    if (name.starts_with("chosen_")) continue;  // Each run has said its own, and a mean of them tells little.
    const int places = decimal_places(name);    // The points stay in one column.
    table += fmt::format("{:<{}} {:>{}.{}f}", name, width, mean, 7 + places, places);
    if (runs.size() > 1)
      table += fmt::format("{:{}} ± {:.{}f}", "", 4 - places, summary.deviation[row].second, places);
    table += '\n';
  }
  return table;
}

}  // namespace metafuse
