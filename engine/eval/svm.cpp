// Newton's method. The loss is quadratic wherever the same points lie inside the margin, so it ends at the
// exact optimum after a few steps, and the Hessian changes only by the points that cross the margin.
#include "engine/eval/svm.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <set>
#include <utility>

namespace metafuse {
namespace {

using Doubles = std::span<const double>;

double dot_of(Doubles a, Doubles b) { return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0); }

void add_scaled(std::span<double> to, double factor, Doubles from) {
  for (size_t i = 0; i < to.size(); ++i) to[i] += factor * from[i];
}

/// A symmetric matrix, of which the lower triangle is kept.
class Symmetric {
 public:
  explicit Symmetric(size_t size) : size_(size), cells_(size * size) {}

  std::span<double> row(size_t index) { return {&cells_[index * size_], index + 1}; }

  /// Adds factor · x xᵀ for each x, four at a time to spare loads and stores.
  void add_outer_products(double factor, std::span<const Doubles> xs) {
    for (; xs.size() >= 4; xs = xs.subspan(4)) {
      const double *a = xs[0].data(), *b = xs[1].data(), *c = xs[2].data(), *d = xs[3].data();
      for (size_t i = 0; i < size_; ++i) {
        const double fa = factor * a[i], fb = factor * b[i], fc = factor * c[i], fd = factor * d[i];
        double* __restrict cells = row(i).data();
        for (size_t j = 0; j <= i; ++j) cells[j] += fa * a[j] + fb * b[j] + fc * c[j] + fd * d[j];
      }
    }
    for (const Doubles x : xs) {
      for (size_t i = 0; i < size_; ++i) add_scaled(row(i), factor * x[i], x);
    }
  }

  /// Solves (I + this) x = b by Cholesky's method, which uses this matrix up.
  std::vector<double> solve_with_identity(std::vector<double> b) && {
    for (size_t i = 0; i < size_; ++i) {
      const std::span<double> own = row(i);
      for (size_t j = 0; j < i; ++j) own[j] = (own[j] - dot_of(own.first(j), row(j))) / row(j)[j];
      // No pivot is below one but by rounding.
      own[i] = std::sqrt(1 + std::max(0.0, own[i] - dot_of(own.first(i), own)));
      b[i] = (b[i] - dot_of(own.first(i), b)) / own[i];
    }
    for (size_t i = size_; i-- > 0;) {
      b[i] /= row(i)[i];
      add_scaled(std::span(b).first(i), -b[i], row(i));
    }
    return b;
  }

 private:
  size_t size_;
  std::vector<double> cells_;
};

/// Where the loss is least along a line. `slacks` are 1 − y ⟨w, x⟩, and `rates` what a whole step takes off.
double best_step(Doubles weights, Doubles direction, Doubles slacks, Doubles rates) {
  constexpr int kMostRounds = 50;
  double step = 1;
  double low = 0;
  double high = INFINITY;
  for (int round = 0; round < kMostRounds; ++round) {
    double curvature = dot_of(direction, direction);
    double slope = dot_of(weights, direction) + step * curvature;
    for (size_t i = 0; i < slacks.size(); ++i) {
      const double slack = slacks[i] - step * rates[i];
      const double rate = slack > 0 ? rates[i] : 0;
      slope -= 2 * slack * rate;
      curvature += 2 * rate * rate;
    }
    (slope < 0 ? low : high) = step;
    const double next = step - slope / curvature;
    if (!(std::abs(next - step) > 1e-9 * step)) break;
    step = low < next && next < high ? next : std::midpoint(low, high);
  }
  return step;
}

/// Solves (I + 2 Σ x xᵀ) d = b roughly, over the points inside the margin, by conjugate gradients.
std::vector<double> solve_without_hessian(std::span<const Doubles> points, Doubles slacks,
                                          std::vector<double> b) {
  std::vector<double> solution(b.size());
  std::vector<double> way = b;
  double left = dot_of(b, b);
  const double enough = left / 100;
  for (size_t round = 0; round < b.size() && left > enough; ++round) {
    std::vector<double> bent = way;
    for (size_t i = 0; i < points.size(); ++i) {
      if (slacks[i] > 0) add_scaled(bent, 2 * dot_of(points[i], way), points[i]);
    }
    const double length = left / dot_of(way, bent);
    add_scaled(solution, length, way);
    add_scaled(b, -length, bent);
    const double before = std::exchange(left, dot_of(b, b));
    for (size_t c = 0; c < way.size(); ++c) way[c] = b[c] + left / before * way[c];
  }
  return solution;
}

/// Minimises |w|² / 2 + Σ max(0, 1 − y ⟨w, x⟩)². `hessian`, if given, is that of the sum at w = 0.
std::vector<double> fit_weights(std::span<const Doubles> points, Doubles signs,
                                std::optional<Symmetric> hessian) {
  constexpr int kMostSteps = 100;
  std::vector<double> weights(points.front().size());
  std::vector<double> slacks(points.size(), 1);
  std::vector<double> rates(points.size());
  double level_enough = 0;
  for (int steps = 0; steps < kMostSteps; ++steps) {
    std::vector<double> downhill(weights.size());
    add_scaled(downhill, -1, weights);
    for (size_t i = 0; i < points.size(); ++i) {
      if (slacks[i] > 0) add_scaled(downhill, 2 * signs[i] * slacks[i], points[i]);
    }
    const double steepness = dot_of(downhill, downhill);
    if (steps == 0) level_enough = steepness * (hessian ? 1e-16 : 1e-10);
    if (steepness <= level_enough) break;
    const std::vector<double> direction = hessian
                                              ? Symmetric(*hessian).solve_with_identity(std::move(downhill))
                                              : solve_without_hessian(points, slacks, std::move(downhill));
    for (size_t i = 0; i < points.size(); ++i) rates[i] = signs[i] * dot_of(points[i], direction);
    const double step = best_step(weights, direction, slacks, rates);
    add_scaled(weights, step, direction);

    std::vector<Doubles> entering;
    std::vector<Doubles> leaving;
    for (size_t i = 0; i < points.size(); ++i) {
      const bool was_inside = slacks[i] > 0;
      slacks[i] -= step * rates[i];
      if (was_inside != (slacks[i] > 0)) (was_inside ? leaving : entering).push_back(points[i]);
    }
    if (!hessian) continue;
    if (entering.empty() && leaving.empty()) break;
    hessian->add_outer_products(2, entering);
    hessian->add_outer_products(-2, leaving);
  }
  return weights;
}

}  // namespace

LinearSvm::LinearSvm(const DenseMatrix& points, std::span<const std::int32_t> classes)
    : width_(points.columns + 1), classes_(classes.begin(), classes.end()) {
  points_.reserve(points.rows * width_);
  for (std::int32_t row = 0; row < points.rows; ++row) {
    points_.append_range(points.row(row));
    points_.push_back(1);
  }
}

std::vector<std::int32_t> LinearSvm::fit_and_predict(std::span<const std::int32_t> training,
                                                     std::span<const std::int32_t> test) const {
  std::vector<Doubles> points;
  std::set<std::int32_t> classes;
  for (const std::int32_t row : training) {
    points.push_back(point(row));
    classes.insert(classes_[row]);
  }
  constexpr size_t kWidestWithHessian = 200;  // It takes time as the cube of the width.
  std::optional<Symmetric> hessian;
  if (width_ <= kWidestWithHessian) hessian.emplace(width_).add_outer_products(2, points);

  std::vector<std::int32_t> predicted(test.size());
  std::vector<double> highest(test.size(), -INFINITY);
  std::vector<double> signs(points.size());
  for (const std::int32_t one : classes) {
    for (size_t i = 0; i < signs.size(); ++i) signs[i] = classes_[training[i]] == one ? 1 : -1;
    const std::vector<double> weights = fit_weights(points, signs, hessian);
    for (size_t i = 0; i < test.size(); ++i) {
      if (const double score = dot_of(point(test[i]), weights); score > highest[i]) {
        highest[i] = score;
        predicted[i] = one;
      }
    }
  }
  return predicted;
}

}  // namespace metafuse
