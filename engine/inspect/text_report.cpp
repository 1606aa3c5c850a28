#include "engine/inspect/text_report.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <numeric>

#include "engine/io/messages.h"

namespace metafuse {
namespace {

void print_rows_left(std::size_t left) {
  if (left > 0) TextReport::line(fmt::format("and {} more; --top 0 shows all", left));
}

}  // namespace

void TextReport::heading(const std::string& text) {
  fmt::print("\n{}\n", printable(text));
  std::fflush(stdout);
}

void TextReport::line(const std::string& text) { fmt::print("  {}\n", printable(text)); }

std::size_t TextReport::shown_of(std::size_t rows) const { return top_ == 0 ? rows : std::min(rows, top_); }

void TextReport::table(const Row& header, std::vector<Row> rows, std::size_t always_shown) const {
  if (rows.empty()) return;
  const std::size_t left = rows.size() - std::max(shown_of(rows.size()), always_shown);
  rows.resize(rows.size() - left);
  rows.insert(rows.begin(), header);
  std::vector<std::size_t> widths(header.size() - 1);
  for (const Row& row : rows) {
    for (std::size_t column = 0; column < widths.size(); ++column)
      widths[column] = std::max(widths[column], row[column].size());
  }
  for (const Row& row : rows) {
    std::string text;
    for (std::size_t column = 0; column < widths.size(); ++column)
      text += fmt::format("{:>{}}  ", row[column], widths[column]);
    line(text + row.back());
  }
  print_rows_left(left);
}

void TextReport::finish() const {
  heading("Warnings");
  if (warnings_.empty()) line("none");
  for (std::size_t index = 0; index < shown_of(warnings_.size()); ++index) line("- " + warnings_[index]);
  print_rows_left(warnings_.size() - shown_of(warnings_.size()));
}

std::string percentage(double part, double whole) {
  if (part == 0 || part == whole) return part == 0 ? "0%" : "100%";
  return fmt::format("{:.1f}%", std::clamp(100 * part / whole, 0.1, 99.9));
}

std::string spread_of(std::vector<double> values) {
  if (values.empty()) return "none";
  std::ranges::sort(values);
  return fmt::format("least {:.7g}, median {:.7g}, mean {:.5g}, most {:.7g}", values.front(),
                     (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2,
                     std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size()),
                     values.back());
}

}  // namespace metafuse
