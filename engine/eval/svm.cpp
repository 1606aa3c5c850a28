#include "engine/eval/svm.h"

#include <linear.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>
#include <utility>

namespace metafuse {
namespace {

using Axis = std::vector<double>;

/// Wider points would cost more to rotate than rotating saves.
constexpr std::int32_t kWidestRotated = 257;
constexpr int kJacobiSweeps = 4;

/// A row followed by the constant that the intercept multiplies.
Axis with_constant(const DenseMatrix& points, std::int64_t row) {
  Axis point(points.columns + 1, 1);
  std::copy_n(points.values.begin() + row * points.columns, points.columns, point.begin());
  return point;
}

void turn(double& a, double& b, double cosine, double sine) {
  const double old_a = std::exchange(a, cosine * a - sine * b);
  b = sine * old_a + cosine * b;
}

/// Orthonormal axes along which the points are nearly uncorrelated, by Jacobi's method on their moments.
std::vector<Axis> principal_axes(const DenseMatrix& points) {
  const std::size_t width = points.columns + 1;
  std::vector<Axis> moments(width, Axis(width));
  std::vector<Axis> axes = moments;
  for (std::size_t i = 0; i < width; ++i) axes[i][i] = 1;
  for (std::int32_t row = 0; row < points.rows; ++row) {
    const Axis point = with_constant(points, row);
    for (std::size_t i = 0; i < width; ++i) {
      for (std::size_t j = 0; j < width; ++j) moments[i][j] += point[i] * point[j];
    }
  }
  for (int sweep = 0; sweep < kJacobiSweeps; ++sweep) {
    for (std::size_t p = 0; p < width; ++p) {
      for (std::size_t q = p + 1; q < width; ++q) {
        const double angle = std::atan(2 * moments[p][q] / (moments[q][q] - moments[p][p])) / 2;
        if (std::isnan(angle)) continue;  // Zero over zero: the pair is uncorrelated already.
        const double cosine = std::cos(angle);
        const double sine = std::sin(angle);
        for (Axis& row : moments) turn(row[p], row[q], cosine, sine);
        for (std::size_t i = 0; i < width; ++i) {
          turn(moments[p][i], moments[q][i], cosine, sine);
          turn(axes[p][i], axes[q][i], cosine, sine);
        }
      }
    }
  }
  return axes;
}

}  // namespace

// Rotating all points changes neither the loss nor the penalty, so no prediction either. On principal axes
// liblinear's diagonal preconditioner works better, and the fits take about a quarter less time.
LinearSvm::LinearSvm(const DenseMatrix& points, std::span<const std::int32_t> classes)
    : width_(points.columns + 1), classes_(classes.begin(), classes.end()) {
  set_print_string_function([](const char* /*progress*/) {});
  const std::vector<Axis> axes = width_ <= kWidestRotated ? principal_axes(points) : std::vector<Axis>();
  nodes_.reserve(static_cast<std::size_t>(points.rows) * (width_ + 1));
  for (std::int32_t row = 0; row < points.rows; ++row) {
    const Axis point = with_constant(points, row);
    for (int i = 0; i < width_; ++i) {
      nodes_.push_back({i + 1, axes.empty()
                                   ? point[i]
                                   : std::inner_product(point.begin(), point.end(), axes[i].begin(), 0.0)});
    }
    nodes_.push_back({-1, 0});
  }
}

LinearSvm::~LinearSvm() = default;

feature_node* LinearSvm::point(std::int32_t row) const { return &nodes_[std::int64_t{row} * (width_ + 1)]; }

std::vector<std::int32_t> LinearSvm::fit_and_predict(std::span<const std::int32_t> training,
                                                     std::span<const std::int32_t> test) const {
  std::vector<double> targets;
  std::vector<feature_node*> rows;
  for (const std::int32_t row : training) {
    targets.push_back(classes_[row]);
    rows.push_back(point(row));
  }
  // The intercept is an ordinary, regularised weight, so liblinear is not told of it.
  const problem examples{
      .l = static_cast<int>(rows.size()), .n = width_, .y = targets.data(), .x = rows.data(), .bias = -1};
  const parameter settings{.solver_type = L2R_L2LOSS_SVC, .eps = 1e-4, .C = 1};
  const auto destroy = [](model* doomed) { free_and_destroy_model(&doomed); };
  const std::unique_ptr<model, decltype(destroy)> fitted(::train(&examples, &settings));

  std::vector<std::int32_t> predicted;
  predicted.reserve(test.size());
  for (const std::int32_t row : test)
    predicted.push_back(static_cast<std::int32_t>(::predict(fitted.get(), point(row))));
  return predicted;
}

}  // namespace metafuse
