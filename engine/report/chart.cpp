#include "engine/report/chart.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace metafuse {
namespace {

// The plot's edges, in a picture of 500 by 340.
constexpr double kPlotLeft = 72, kPlotRight = 480, kPlotTop = 10, kPlotBottom = 296;

const char* colour_code(int colour) {
  // The first six are Okabe and Ito's, which colour-blind readers can tell apart.
  constexpr std::array<const char*, kChartColours> kCodes{"#0072b2", "#e69f00", "#009e73", "#cc79a7",
                                                          "#d55e00", "#56b4e9", "#332288", "#999933",
                                                          "#882255", "#222"};
  return colour == kGrey ? "#b4bac5" : kCodes.at(colour);
}

struct ChartAxis {
  double low = INFINITY, high = -INFINITY, step = 1;

  void include(double value) {
    low = std::min(low, value);
    high = std::max(high, value);
  }

  /// Widens the range to about five round steps.
  void round_out(double least_step) {
    // Ticks are printed to seven digits.
    const double least_range = std::max(1e-5 * std::max(std::abs(low), std::abs(high)), 1e-12);
    const double rough = std::max(high - low, least_range) / 6;
    const double power = std::pow(10.0, std::floor(std::log10(rough)));
    const double digit = rough / power;
    step = std::max(least_step, power * (digit > 5 ? 10 : digit > 2 ? 5 : digit > 1 ? 2 : 1));
    low = step * std::floor(low / step + 1e-9);
    high = std::max(step * std::ceil(high / step - 1e-9), low + step);
  }

  std::vector<double> ticks() const {
    std::vector<double> values;
    for (long tick = std::lround(low / step); tick <= std::lround(high / step); ++tick)
      values.push_back(static_cast<double>(tick) * step);
    return values;
  }

  double share(double value) const { return (value - low) / (high - low); }
};

struct ChartFrame {
  ChartAxis x, y;

  double across(double value) const { return std::lerp(kPlotLeft, kPlotRight, x.share(value)); }
  double down(double value) const { return std::lerp(kPlotBottom, kPlotTop, y.share(value)); }
};

std::string axes_markup(const Chart& chart, const ChartFrame& frame) {
  std::string grid;
  std::string labels;
  const auto label = [&](double x, double y, const char* anchor, const std::string& content) {
    labels += fmt::format("<text x='{:.0f}' y='{:.0f}' text-anchor='{}'>{}</text>", x, y, anchor, content);
  };
  for (const double tick : frame.x.ticks()) {
    grid += fmt::format("M{:.1f} {}V{}", frame.across(tick), kPlotTop, kPlotBottom);
    label(frame.across(tick), kPlotBottom + 16, "middle",
          fmt::format("{:.7g}", chart.logarithmic_x ? std::pow(10.0, tick) : tick));
  }
  for (const double tick : frame.y.ticks()) {
    grid += fmt::format("M{} {:.1f}H{}", kPlotLeft, frame.down(tick), kPlotRight);
    label(kPlotLeft - 6, frame.down(tick) + 4, "end", fmt::format("{:.7g}", tick));
  }
  label((kPlotLeft + kPlotRight) / 2, kPlotBottom + 36, "middle", chart.x_label);
  labels += fmt::format("<text transform='translate(11 {}) rotate(-90)' text-anchor='middle'>{}</text>",
                        (kPlotTop + kPlotBottom) / 2, chart.y_label);
  std::string markup = fmt::format("<path d='{}' stroke='#e3e6eb'/><g fill='#586174'>{}</g>\n", grid, labels);
  if (chart.diagonal) {
    markup += fmt::format("<path d='M{} {}L{} {}' stroke='#8a92a1' stroke-dasharray='4'/>\n", kPlotLeft,
                          kPlotBottom, kPlotRight, kPlotTop);
  }
  return markup;
}

/// Leaves out points within a pixel of the last one drawn, which bounds the size of a curve that only rises.
std::string line_markup(const std::vector<ChartPoint>& line, const ChartFrame& frame) {
  std::string points;
  ChartPoint drawn{-1, -1};
  for (const ChartPoint& point : line) {
    const ChartPoint place{frame.across(point.x), frame.down(point.y)};
    if (&point != &line.back() && std::abs(place.x - drawn.x) + std::abs(place.y - drawn.y) < 1) continue;
    points += fmt::format("{:.1f},{:.1f} ", place.x, place.y);
    drawn = place;
  }
  return fmt::format("<polyline points='{}' fill='none' stroke='{}' stroke-width='1.5'/>\n", points,
                     colour_code(line.front().colour));
}

}  // namespace

std::string chart_figure(Chart chart) {
  ChartFrame frame;
  const auto fit = [&](std::vector<ChartPoint>& points) {
    std::erase_if(points, [](const ChartPoint& point) { return !std::isfinite(point.x + point.y); });
    for (ChartPoint& point : points) {
      if (chart.logarithmic_x) point.x = std::log10(point.x);
      frame.x.include(point.x);
      frame.y.include(point.y);
    }
  };
  fit(chart.dots);
  for (std::vector<ChartPoint>& line : chart.lines) fit(line);
  if (frame.x.low > frame.x.high) return {};
  if (chart.shares) frame.y = {0, 1};
  if (chart.diagonal) {
    frame.x = frame.y = {std::min(frame.x.low, frame.y.low), std::max(frame.x.high, frame.y.high)};
  }
  frame.x.round_out(chart.whole_x || chart.logarithmic_x ? 1 : 0);
  frame.y.round_out(0);

  std::string markup =
      fmt::format("<figure><svg viewBox='0 0 500 340' role='img' aria-label='{} against {}'>\n",
                  chart.y_label, chart.x_label);
  markup += axes_markup(chart, frame);
  for (const std::vector<ChartPoint>& line : chart.lines) {
    if (line.size() == 1) chart.dots.push_back(line.front());
    if (line.size() > 1) markup += line_markup(line, frame);
  }
  const bool crowded = chart.dots.size() > 100;
  markup += fmt::format("<g fill-opacity='{}'>", crowded ? 0.7 : 1);
  for (const ChartPoint& dot : chart.dots) {
    markup += fmt::format("<circle cx='{:.1f}' cy='{:.1f}' r='{}' fill='{}'/>", frame.across(dot.x),
                          frame.down(dot.y), crowded ? 2.5 : 4, colour_code(dot.colour));
  }
  markup += "</g></svg>\n<figcaption>";
  for (const auto& [colour, meaning] : chart.legend) {
    markup +=
        fmt::format("<span class='key'><i style='background:{}'></i>{}</span>", colour_code(colour), meaning);
  }
  return markup + fmt::format("<p>{}</p></figcaption></figure>\n", chart.caption);
}

}  // namespace metafuse
