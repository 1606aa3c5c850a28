#pragma once

#include <cstdint>
#include <vector>

#include "engine/host_random.h"
#include "engine/io/matrices.h"

namespace metafuse {

struct Clustering {
  std::vector<std::int32_t> clusters;  ///< One per row.
  double inertia = 0;                  ///< The sum of squared distances to the centres.
  DenseMatrix centres;
};

/// Lloyd's algorithm from one greedy k-means++ start, with scikit-learn's stopping rule.
Clustering kmeans(const DenseMatrix& points, std::int32_t k, HostRandom random);

Clustering assign_to_nearest(const DenseMatrix& points, const DenseMatrix& centres);

}  // namespace metafuse
