// Products whose weight depends on the row's relation, for all relations at once.
//
// A weight is block-diagonal, and the blocks are interleaved: column c belongs to block c % blocks, so that
// neighbouring lanes work on neighbouring blocks. With depth = x.columns / blocks, relation r owns the rows
// r · depth up to (r + 1) · depth of `weights`, whose columns are the output's. One block is a full matrix.
#pragma once

#include "kernels/edges.h"

namespace metafuse {

/// For each pair p, of relation r and source s:
///   out[p][c] = Σ x[s][k · blocks + c % blocks] · weights[r · depth + k][c] over k < depth.
/// Rows of `out` past the pairs in use keep their values.
struct TypedMatMul {
  Csr pairs;  ///< A row for each relation, which lists its sources. A pair is a position in `neighbours`.
  Matrix<const float> x, weights;
  int32_t blocks = 1;  ///< Divides both widths.
  Matrix<float> out;
};

struct TypedMatMulBackward {
  TypedMatMul forward;  ///< Its `out` is not read.
  Matrix<const float> d_out;
  Matrix<float> d_weights;  ///< Assigned; zero for a relation with no pairs.
  Matrix<float> d_x;        ///< Empty when it is not wanted, and the next two are then not read.
  Csr by_source;            ///< A row for each row of x, which lists its pairs.
  View<const int32_t> pair_relations;
  Write write = Write::assign;  ///< For d_x.
};

}  // namespace metafuse
