// Prints inspect_graph's sections on standard output.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace metafuse {

class TextReport {
 public:
  using Row = std::vector<std::string>;

  /// Tables are cut to `top` rows, unless it is zero.
  explicit TextReport(std::int32_t top) : top_(top) {}

  static void heading(const std::string& text);
  static void line(const std::string& text);
  /// The last column is for names, which can be of any length. The others are aligned on the right. The
  /// first `always_shown` rows are never cut.
  void table(const Row& header, std::vector<Row> rows, std::size_t always_shown = 0) const;

  /// Keeps a line for the last section, which `finish` prints.
  void warn(std::string text) { warnings_.push_back(std::move(text)); }
  void finish() const;

 private:
  std::size_t shown_of(std::size_t rows) const;

  std::size_t top_;
  std::vector<std::string> warnings_;
};

/// Such as "12.5%". Only none and all are shown as 0% and 100%.
std::string percentage(double part, double whole);

/// Such as "least 1, median 3, mean 3.4, most 20".
std::string spread_of(std::vector<double> values);

}  // namespace metafuse
