#include "engine/eval/embedding.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <set>
#include <stdexcept>

#include "engine/eval/agreement.h"
#include "engine/eval/classification.h"
#include "engine/eval/kmeans.h"
#include "engine/eval/svm.h"
#include "kernels/host_threads.h"

namespace metafuse {
namespace {

constexpr std::int64_t kSvmDraws = 10;
constexpr std::int64_t kKmeansStarts = 10;

/// Fifty fits on more rows would take longer than training, so a larger set is sampled.
constexpr std::int32_t kMostFittedRows = 10'000;

// Each job has a random stream of its own, so that none depends on which thread runs it.
constexpr std::int64_t kSampleStream = 0;
constexpr std::int64_t kFirstKmeansStream = 1;
constexpr std::int64_t kFirstSvmStream = kFirstKmeansStream + kKmeansStarts;

HostRandom evaluation_random(std::uint64_t seed, std::int64_t stream) {
  return {{.seed = seed, .stream = static_cast<std::uint32_t>(stream)}, Purpose::evaluation};
}

std::vector<std::int32_t> shuffled_rows(std::int32_t rows, HostRandom random) {
  std::vector<std::int32_t> order(rows);
  std::ranges::iota(order, 0);
  std::shuffle(order.begin(), order.end(), random);
  return order;
}

template <class T>
std::vector<T> gather_rows(std::span<const T> values, std::int64_t width,
                           std::span<const std::int32_t> rows) {
  std::vector<T> gathered;
  gathered.reserve(rows.size() * width);
  for (const std::int32_t row : rows) {
    gathered.insert(gathered.end(), values.begin() + row * width, values.begin() + (row + 1) * width);
  }
  return gathered;
}

Scores svm_scores(const DenseMatrix& points, std::span<const std::int32_t> truth, std::int32_t classes,
                  std::uint64_t seed, int threads) {
  std::vector<std::int32_t> shares{2, 4, 6, 8};  // In tenths.
  std::erase_if(shares, [&](std::int32_t tenths) { return points.rows * tenths / 10 < classes; });

  const LinearSvm svm(points, truth);
  std::vector<double> macro(shares.size() * kSvmDraws);
  std::vector<double> micro(macro.size());
  run_host_jobs(threads, std::ssize(macro), [&](std::int64_t fit) {
    const std::vector<std::int32_t> order =
        shuffled_rows(points.rows, evaluation_random(seed, kFirstSvmStream + fit));
    const auto training = std::span(order).first(points.rows * shares[fit / kSvmDraws] / 10);
    const auto test = std::span(order).subspan(training.size());
    const std::vector<std::int32_t> predicted = svm.fit_and_predict(training, test);
    const std::vector<std::int32_t> expected = gather_rows(truth, 1, test);
    macro[fit] = macro_f1(expected, predicted);
    micro[fit] = accuracy(expected, predicted);
  });

  Scores scores;
  for (const auto& [name, values] : {std::pair{"macro", &macro}, {"micro", &micro}}) {
    auto first = values->begin();
    for (const std::int32_t tenths : shares) {
      scores.emplace_back(fmt::format("svm_{}_f1_0.{}", name, tenths),
                          std::accumulate(first, first + kSvmDraws, 0.0) / kSvmDraws);
      first += kSvmDraws;
    }
  }
  return scores;
}

DenseMatrix best_centres(const DenseMatrix& points, std::int32_t classes, std::uint64_t seed, int threads) {
  std::array<Clustering, kKmeansStarts> starts;
  run_host_jobs(threads, kKmeansStarts, [&](std::int64_t start) {
    starts[start] = kmeans(points, classes, evaluation_random(seed, kFirstKmeansStream + start));
  });
  return std::ranges::min_element(starts, {}, &Clustering::inertia)->centres;
}

}  // namespace

Scores embedding_scores(const DenseMatrix& embeddings, std::span<const std::int32_t> truth,
                        std::uint64_t seed, int threads) {
  if (!std::ranges::all_of(embeddings.values, [](float value) { return std::isfinite(value); })) {
    throw std::runtime_error("the embeddings are not all finite, so they cannot be scored; lower --lr");
  }
  const auto classes = static_cast<std::int32_t>(std::set(truth.begin(), truth.end()).size());
  // With a row per class, any embedding would be clustered perfectly.
  if (classes < 2 || embeddings.rows == classes) return {};
  std::vector<std::int32_t> rows(embeddings.rows);
  std::ranges::iota(rows, 0);
  if (embeddings.rows > kMostFittedRows) {
    rows = shuffled_rows(embeddings.rows, evaluation_random(seed, kSampleStream));
    rows.resize(kMostFittedRows);
  }
  const DenseMatrix fitted{static_cast<std::int32_t>(rows.size()), embeddings.columns,
                           gather_rows<float>(embeddings.values, embeddings.columns, rows)};
  Scores scores = svm_scores(fitted, gather_rows(truth, 1, rows), classes, seed, threads);
  const DenseMatrix centres = best_centres(fitted, classes, seed, threads);
  scores.append_range(agreement_scores(truth, assign_to_nearest(embeddings, centres).clusters));
  return scores;
}

}  // namespace metafuse
