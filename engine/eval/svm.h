#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/io/matrices.h"

namespace metafuse {

/// One-against-the-rest linear SVMs with squared hinge loss, C = 1 and an intercept, as scikit-learn's
/// LinearSVC(dual=False). The points are converted once; fits share them and may run side by side.
class LinearSvm {
 public:
  LinearSvm(const DenseMatrix& points, std::span<const std::int32_t> classes);

  /// Fits the rows in `training` and returns a class for each row in `test`.
  std::vector<std::int32_t> fit_and_predict(std::span<const std::int32_t> training,
                                            std::span<const std::int32_t> test) const;

 private:
  std::span<const double> point(std::int32_t row) const { return {&points_[row * width_], width_}; }

  std::size_t width_;  ///< With the intercept's constant.
  std::vector<std::int32_t> classes_;
  std::vector<double> points_;
};

}  // namespace metafuse
