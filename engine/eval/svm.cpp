#include "engine/eval/svm.h"

#include <linear.h>

#include <memory>

namespace metafuse {

LinearSvm::LinearSvm(const DenseMatrix& points, std::span<const std::int32_t> classes)
    : width_(points.columns + 1), classes_(classes.begin(), classes.end()) {
  set_print_string_function([](const char* /*progress*/) {});
  nodes_.reserve(static_cast<std::size_t>(points.rows) * (width_ + 1));
  for (std::int32_t row = 0; row < points.rows; ++row) {
    const float* values = &points.values[std::int64_t{row} * points.columns];
    for (int i = 0; i < width_; ++i) nodes_.push_back({i + 1, i < points.columns ? values[i] : 1.0});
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
