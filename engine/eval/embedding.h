#pragma once

#include <cstdint>
#include <span>

#include "engine/eval/scores.h"
#include "engine/io/matrices.h"

namespace metafuse {

/// The HMSG paper's protocol, with a row of `embeddings` for each entry of `truth`:
/// - svm_macro_f1_S and svm_micro_f1_S: a linear SVM trained on a share S of the rows and scored on the
///   others, as the mean of ten draws;
/// - nmi and ari: k-means with one cluster per class, best of ten starts.
/// Scores that too few rows or classes make undefined are left out. Zero threads takes all cores; the
/// result does not depend on their number.
Scores embedding_scores(const DenseMatrix& embeddings, std::span<const std::int32_t> truth,
                        std::uint64_t seed, int threads);

}  // namespace metafuse
