#pragma once

#include <cmath>

#include "kernels/view.h"

namespace metafuse {

inline constexpr int32_t kNoLabel = -1;

/// loss = scale · Σ term(r) over the rows that have a label. With z a row of outputs and y of targets:
///   softmax   −log softmax(z)[label]
///   logistic  Σ softplus(z) − y · z over the columns, for several classes at once
///   squared   Σ (z − y)² over the columns
struct LabelLoss {
  enum class Kind : std::uint8_t { softmax, logistic, squared };

  Matrix<const float> logits;
  View<const int32_t> labels;  ///< A class or kNoLabel for each row.
  float scale = 1;
  float* loss = nullptr;
  Matrix<float> d_logits;  ///< Zero in the rows with no label. Empty when no gradient is wanted.
  Kind kind = Kind::softmax;
  Matrix<const float> targets;  ///< Of the logits' shape; softmax does not read it.

  /// Writes one row's gradient and returns its term of the loss.
  MF_HOST_DEVICE float run_row(int64_t row) const {
    if (labels[row] != kNoLabel) return scale * (kind == Kind::softmax ? softmax_row(row) : columns_of(row));
    for (int32_t c = 0; c < d_logits.columns; ++c) d_logits.row(row)[c] = 0;
    return 0;
  }

  MF_HOST_DEVICE float softmax_row(int64_t row) const {
    const float* values = logits.row(row);
    const int32_t label = labels[row];
    float largest = values[0];
    for (int32_t c = 1; c < logits.columns; ++c) largest = fmaxf(largest, values[c]);
    float sum = 0;
    for (int32_t c = 0; c < logits.columns; ++c) sum += expf(values[c] - largest);
    for (int32_t c = 0; c < d_logits.columns; ++c) {
      d_logits.row(row)[c] = scale * (expf(values[c] - largest) / sum - (c == label ? 1.0F : 0.0F));
    }
    return logf(sum) + (largest - values[label]);
  }

  MF_HOST_DEVICE float columns_of(int64_t row) const {
    float sum = 0;
    for (int32_t c = 0; c < logits.columns; ++c) {
      const float z = logits.row(row)[c];
      const float y = targets.row(row)[c];
      const bool squared = kind == Kind::squared;
      sum += squared ? (z - y) * (z - y) : fmaxf(z, 0) - y * z + log1pf(expf(-fabsf(z)));
      if (!d_logits.empty()) d_logits.row(row)[c] = scale * (squared ? 2 * (z - y) : 1 / (1 + expf(-z)) - y);
    }
    return sum;
  }
};

}  // namespace metafuse
