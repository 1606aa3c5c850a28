// Lines and dots on two axes, drawn as inline SVG.
#pragma once

#include <string>
#include <vector>

namespace metafuse {

inline constexpr int kChartColours = 10;
inline constexpr int kGrey = -1;

struct ChartPoint {
  double x = 0, y = 0;
  int colour = 0;  ///< Below kChartColours, or kGrey. A line takes its first point's.
};

/// The axes fit the points. A point that is not finite is left out. The strings are markup.
struct Chart {
  std::string x_label, y_label, caption;
  std::vector<std::vector<ChartPoint>> lines;
  std::vector<ChartPoint> dots;
  std::vector<std::pair<int, std::string>> legend;  ///< Colours and what they stand for.
  bool shares = false;                              ///< y runs from 0 to 1.
  bool diagonal = false;                            ///< The axes have one range, and y = x is drawn.
  bool whole_x = false;                             ///< x has ticks at whole numbers only.
  bool logarithmic_x = false;                       ///< For x of at least 1.
};

/// Nothing, if there is no point to draw.
std::string chart_figure(Chart chart);

}  // namespace metafuse
