#pragma once

#include <cmath>

#include "kernels/view.h"

namespace metafuse {

inline constexpr int32_t kNoLabel = -1;

/// loss = scale · Σ −log softmax(logits[r])[labels[r]] over the rows that have a label.
struct CrossEntropy {
  Matrix<const float> logits;
  View<const int32_t> labels;  ///< A class or kNoLabel for each row.
  float scale = 1;
  float* loss = nullptr;
  Matrix<float> d_logits;  ///< Zero in the rows with no label. Empty when no gradient is wanted.

  /// Writes one row's gradient and returns its term of the loss.
  MF_HOST_DEVICE float run_row(int64_t row) const {
    const float* values = logits.row(row);
    const int32_t label = labels[row];
    if (label == kNoLabel) {
      for (int32_t c = 0; c < d_logits.columns; ++c) d_logits.row(row)[c] = 0;
      return 0;
    }
    float largest = values[0];
    for (int32_t c = 1; c < logits.columns; ++c) largest = fmaxf(largest, values[c]);
    float sum = 0;
    for (int32_t c = 0; c < logits.columns; ++c) sum += expf(values[c] - largest);
    for (int32_t c = 0; c < d_logits.columns; ++c) {
      d_logits.row(row)[c] = scale * (expf(values[c] - largest) / sum - (c == label ? 1.0F : 0.0F));
    }
    return scale * (logf(sum) + (largest - values[label]));
  }
};

}  // namespace metafuse
