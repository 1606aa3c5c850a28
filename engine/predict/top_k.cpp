// The device scores a chunk of askers against all candidates. Its rounding depends on the chunk's shape, so
// those scores only draw up a shortlist, which LinkScorer then puts in order.
#include "engine/predict/top_k.h"

#include <cmath>
#include <numeric>

#include "engine/error.h"
#include "kernels/buffer.h"
#include "kernels/matmul.h"

namespace metafuse {
namespace {

constexpr int64_t kScoresPerChunk = 1 << 22;

double euclidean_length(std::span<const float> row) {
  double squares = 0;
  for (const double value : row) squares += value * value;
  return std::sqrt(squares);
}

DenseMatrix query_rows(const LinkScorer& scorer, std::span<const int32_t> askers) {
  DenseMatrix queries{static_cast<int32_t>(askers.size()), scorer.from.columns};
  for (const int32_t asker : askers) {
    for (int32_t c = 0; c < queries.columns; ++c)
      queries.values.push_back(scorer.from.row(asker)[c] *
                               (scorer.relation.empty() ? 1 : scorer.relation[c]));
  }
  return queries;
}

/// The candidates within `margin` of the k-th best. Those that are left out score minus infinity.
std::vector<RankedNode> shortlist_of(std::span<const float> scores, int32_t k, double margin) {
  std::vector<float> best(std::min<size_t>(k, scores.size()));
  std::ranges::partial_sort_copy(scores, best, std::greater());
  std::vector<RankedNode> shortlist;
  for (int32_t node = 0; node < std::ssize(scores); ++node) {
    if (scores[node] > -INFINITY && scores[node] >= best.back() - margin) shortlist.push_back({node});
  }
  return shortlist;
}

}  // namespace

float LinkScorer::operator()(int32_t from_node, int32_t to_node) const {
  const std::span<const float> left = from.row(from_node);
  const std::span<const float> right = to.row(to_node);
  double sum = 0;
  for (size_t c = 0; c < left.size(); ++c)
    sum += double{left[c]} * right[c] * (relation.empty() ? 1 : relation[c]);
  return static_cast<float>(sum);
}

void top_k(Backend& backend, const TopKRequest& request,
           const std::function<void(int32_t asker, std::span<const RankedNode> best)>& take) {
  const DenseMatrix& to = request.scorer.to;
  if (to.rows == 0 || request.askers.empty()) return;
  const MatrixBuffer<float> candidates(backend, to.rows, to.columns);
  upload(backend, candidates.view(), to.values);
  double longest = 0;
  std::vector<int32_t> unranked;
  for (int32_t node = 0; node < to.rows; ++node) {
    longest = std::max(longest, euclidean_length(to.row(node)));
    if (request.unranked[node]) unranked.push_back(node);
  }

  const int64_t chunk =
      std::clamp<int64_t>(kScoresPerChunk / std::max(to.rows, to.columns), 1, std::ssize(request.askers));
  const MatrixBuffer<float> asking(backend, chunk, to.columns);
  const MatrixBuffer<float> products(backend, chunk, to.rows);
  for (int64_t first = 0; first < std::ssize(request.askers); first += chunk) {
    const auto askers = request.askers.subspan(first, std::min(chunk, std::ssize(request.askers) - first));
    const DenseMatrix queries = query_rows(request.scorer, askers);
    const Matrix<float> rows = asking.view().slice(0, queries.rows);
    const Matrix<float> out = products.view().slice(0, queries.rows);
    upload(backend, rows, queries.values);
    backend.run(MatMul{.a = rows, .b = candidates, .transposed = Transposed::b, .out = out});
    DenseMatrix scores{queries.rows, to.rows, download(backend, out)};
    for (int32_t row = 0; row < queries.rows; ++row) {
      const int32_t asker = askers[row];
      const double bound = euclidean_length(queries.row(row)) * longest;
      if (!std::isfinite(static_cast<float>(2 * bound)))
        throw InputError("the embeddings are too large to rank; check the features, or train again");
      const std::span<float> own = scores.row(row);
      for (const int32_t node : unranked) own[node] = -INFINITY;
      for (int64_t edge = request.excluded.offsets[asker]; edge < request.excluded.offsets[asker + 1]; ++edge)
        own[request.excluded.indices[edge]] = -INFINITY;
      // Twice the most that rounding can move a sum of this many products.
      std::vector<RankedNode> best = shortlist_of(own, request.k, bound * (to.columns + 2) * 0x1p-22);
      for (RankedNode& candidate : best) candidate.score = request.scorer(asker, candidate.node);
      std::ranges::stable_sort(best, std::greater(), &RankedNode::score);
      take(asker, std::span(best).first(std::min<size_t>(request.k, best.size())));
    }
  }
}

}  // namespace metafuse
