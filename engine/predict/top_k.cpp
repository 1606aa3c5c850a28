// The device scores a chunk of askers against all candidates. Its rounding depends on the chunk's shape, so
// those scores only draw up a shortlist, which LinkScorer then puts in order.
#include "engine/predict/top_k.h"

#include <cmath>
#include <numeric>
#include <ranges>

#include "engine/error.h"
#include "kernels/buffer.h"
#include "kernels/host_threads.h"
#include "kernels/matmul.h"

namespace metafuse {
namespace {

constexpr int64_t kScoresPerChunk = 1 << 22;
/// Fewer would spend longer reading the candidates than multiplying by them.
constexpr int64_t kFewestAskers = 24;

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

std::vector<float> by_columns(const DenseMatrix& matrix) {
  std::vector<float> values(matrix.values.size());
  for (int32_t row = 0; row < matrix.rows; ++row) {
    for (int64_t c = 0; c < matrix.columns; ++c) values[c * matrix.rows + row] = matrix.row(row)[c];
  }
  return values;
}

/// The candidates within `margin` of the k-th best. Those that are left out score minus infinity.
std::vector<RankedNode> shortlist_of(std::span<const float> scores, int32_t k, double margin) {
  std::vector<float> best(std::min<size_t>(k, scores.size()));
  std::ranges::partial_sort_copy(scores, best, std::greater());
  const double least = std::max<double>(best.back() - margin, std::numeric_limits<float>::lowest());
  std::vector<RankedNode> shortlist;
  for (int32_t node = 0; node < std::ssize(scores); ++node) {
    if (scores[node] >= least) shortlist.push_back({node});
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
  const MatrixBuffer<float> candidates(backend, to.columns, to.rows);
  upload(backend, candidates.view(), by_columns(to));
  double longest = 0;
  std::vector<int32_t> unranked;
  for (int32_t node = 0; node < to.rows; ++node) {
    longest = std::max(longest, euclidean_length(to.row(node)));
    if (request.unranked[node]) unranked.push_back(node);
  }

  const int64_t chunk = std::min(std::max(kFewestAskers, kScoresPerChunk / std::max(to.rows, to.columns)),
                                 std::ssize(request.askers));
  const MatrixBuffer<float> asking(backend, chunk, to.columns);
  const MatrixBuffer<float> products(backend, chunk, to.rows);
  std::vector<float> scores(products.view().flat().size);
  std::vector<std::vector<RankedNode>> lists(chunk);
  const HostThreads threads(request.threads);
  for (int64_t first = 0; first < std::ssize(request.askers); first += chunk) {
    const auto askers = request.askers.subspan(first, std::min(chunk, std::ssize(request.askers) - first));
    const DenseMatrix queries = query_rows(request.scorer, askers);
    const Matrix<float> rows = asking.view().slice(0, queries.rows);
    const Matrix<float> out = products.view().slice(0, queries.rows);
    upload(backend, rows, queries.values);
    backend.run(MatMul{.a = rows, .b = candidates, .out = out});
    backend.download(scores.data(), out.data, out.flat().size * sizeof(float));
    threads.run(queries.rows, [&](int64_t row, int /*worker*/) {
      const int32_t asker = askers[row];
      const double bound = euclidean_length(queries.row(static_cast<int32_t>(row))) * longest;
      if (!std::isfinite(static_cast<float>(2 * bound)))
        throw InputError("the embeddings are too large to rank; check the features, or train again");
      const std::span<float> own(&scores[row * out.stride()], to.rows);
      for (const int32_t node : unranked) own[node] = -INFINITY;
      for (int64_t edge = request.excluded.offsets[asker]; edge < request.excluded.offsets[asker + 1]; ++edge)
        own[request.excluded.indices[edge]] = -INFINITY;
      // Twice the most that rounding can move a sum of this many products.
      std::vector<RankedNode> best = shortlist_of(own, request.k, bound * (to.columns + 2) * 0x1p-22);
      for (RankedNode& candidate : best) candidate.score = request.scorer(asker, candidate.node);
      std::ranges::stable_sort(best, std::greater(), &RankedNode::score);
      lists[row].assign_range(best | std::views::take(request.k));
    });
    for (const auto [asker, best] : std::views::zip(askers, lists)) take(asker, best);
  }
}

}  // namespace metafuse
