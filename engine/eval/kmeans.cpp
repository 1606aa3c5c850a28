#include "engine/eval/kmeans.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <span>

namespace metafuse {
namespace {

constexpr int kMostLloydSteps = 300;
constexpr double kLloydTolerance = 1e-4;

using Point = std::span<const float>;

Point point_at(const DenseMatrix& points, std::int64_t row) {
  return Point(points.values).subspan(row * points.columns, points.columns);
}

/// Separate sums let the compiler use vectors without reordering any addition.
double squared_distance(Point a, Point b) {
  std::array<float, 8> sums{};
  std::size_t i = 0;
  for (; i + sums.size() <= a.size(); i += sums.size()) {
    for (std::size_t lane = 0; lane < sums.size(); ++lane) {
      sums[lane] += (a[i + lane] - b[i + lane]) * (a[i + lane] - b[i + lane]);
    }
  }
  float total = std::reduce(sums.begin(), sums.end());
  for (; i < a.size(); ++i) total += (a[i] - b[i]) * (a[i] - b[i]);
  return total;
}

/// Each new centre is the best of a few points drawn by their squared distance to the nearest centre so far.
DenseMatrix first_centres(const DenseMatrix& points, std::int32_t k, HostRandom& random) {
  DenseMatrix centres{.columns = points.columns};
  std::vector<double> nearest(points.rows, INFINITY);
  std::vector<double> cumulative(points.rows);
  std::ranges::iota(cumulative, 1);
  for (; centres.rows < k; ++centres.rows) {
    const int trials = centres.rows == 0 ? 1 : 2 + static_cast<int>(std::log(k));
    Point best;
    std::vector<double> best_nearest;
    double best_total = 0;
    for (int trial = 0; trial < trials; ++trial) {
      const double mark = cumulative.back() * (random() + 0.5) * 0x1p-32;
      const Point candidate =
          point_at(points, std::ranges::lower_bound(cumulative, mark) - cumulative.begin());
      std::vector<double> distances = nearest;
      for (std::int32_t row = 0; row < points.rows; ++row) {
        distances[row] = std::min(distances[row], squared_distance(point_at(points, row), candidate));
      }
      const double total = std::accumulate(distances.begin(), distances.end(), 0.0);
      if (trial > 0 && total >= best_total) continue;
      best = candidate;
      best_nearest = std::move(distances);
      best_total = total;
    }
    centres.values.insert(centres.values.end(), best.begin(), best.end());
    nearest = std::move(best_nearest);
    std::partial_sum(nearest.begin(), nearest.end(), cumulative.begin());
  }
  return centres;
}

/// Moves each centre to the mean of its points; one with none stays.
DenseMatrix moved_to_means(const DenseMatrix& points, const std::vector<std::int32_t>& clusters,
                           DenseMatrix centres) {
  const std::size_t width = points.columns;
  std::vector<double> sums(centres.values.size());
  std::vector<std::int32_t> sizes(centres.rows);
  for (std::size_t row = 0; row < clusters.size(); ++row) {
    ++sizes[clusters[row]];
    for (std::size_t i = 0; i < width; ++i) sums[clusters[row] * width + i] += points.values[row * width + i];
  }
  for (std::size_t i = 0; i < sums.size(); ++i) {
    if (sizes[i / width] > 0) centres.values[i] = static_cast<float>(sums[i] / sizes[i / width]);
  }
  return centres;
}

double mean_variance(const DenseMatrix& points) {
  const DenseMatrix mean = moved_to_means(points, std::vector<std::int32_t>(points.rows),
                                          {1, points.columns, std::vector<float>(points.columns)});
  return assign_to_nearest(points, mean).inertia / static_cast<double>(points.values.size());
}

}  // namespace

Clustering assign_to_nearest(const DenseMatrix& points, const DenseMatrix& centres) {
  Clustering result{.clusters = std::vector<std::int32_t>(points.rows), .centres = centres};
  for (std::int32_t row = 0; row < points.rows; ++row) {
    double nearest = INFINITY;
    for (std::int32_t centre = 0; centre < centres.rows; ++centre) {
      const double distance = squared_distance(point_at(points, row), point_at(centres, centre));
      if (distance < nearest) result.clusters[row] = centre;
      nearest = std::min(nearest, distance);
    }
    result.inertia += nearest;
  }
  return result;
}

Clustering kmeans(const DenseMatrix& points, std::int32_t k, HostRandom random) {
  const double tolerance = kLloydTolerance * mean_variance(points);
  DenseMatrix centres = first_centres(points, k, random);
  for (int step = 0; step < kMostLloydSteps; ++step) {
    DenseMatrix moved = moved_to_means(points, assign_to_nearest(points, centres).clusters, centres);
    const double shift = squared_distance(moved.values, centres.values);
    centres = std::move(moved);
    if (shift <= tolerance) break;
  }
  return assign_to_nearest(points, centres);
}

}  // namespace metafuse
