#pragma once

#include "kernels/edges.h"

namespace metafuse {

/// out[v] = row_scale[v] · Σ edge_scale[e] · neighbour_scale[u] · x[u] over the edges e from v to a neighbour
/// u; zero if v has none. An empty scale is all ones. The backward pass is the same over the transpose, with
/// the scales swapped.
struct Aggregate {
  Csr edges;
  Matrix<const float> x;
  View<const float> row_scale, neighbour_scale;
  Matrix<float> out;
  View<const float> edge_scale;
  Write write = Write::assign;
};

}  // namespace metafuse
