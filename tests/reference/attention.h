// Attention with every edge's weight in hand, and its backward pass by the chain rule, edge by edge.
// It shares none of the algebra that lets the kernels store nothing per edge.
#pragma once

#include "kernels/math/dropout_mask.h"
#include "tests/reference/graphs.h"
#include "tests/reference/table.h"

namespace metafuse::reference {

struct AttentionInputs {
  HostCsr by_target;
  int32_t first_target = 0, heads = 1;
  Table features, a_source, a_target;
  DropoutMask feature_mask, edge_mask;
};

struct AttentionResults {
  Table out, d_features, d_a_source, d_a_target;
  double score_magnitude = 0;  ///< The largest.
};

/// The gradients are those of ⟨d_out, out⟩, and zero where `d_out` is absent.
AttentionResults attention(const AttentionInputs& inputs, const Table& d_out);

}  // namespace metafuse::reference
