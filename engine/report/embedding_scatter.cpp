#include "engine/report/embedding_scatter.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/host_random.h"

namespace metafuse {
namespace {

using Coordinates = std::vector<double>;

double scalar_product(const Coordinates& a, const Coordinates& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

void add_multiple(Coordinates& sum, double factor, const Coordinates& term) {
  for (std::size_t i = 0; i < sum.size(); ++i) sum[i] += factor * term[i];
}

double sum_of_squares(const std::vector<Coordinates>& points) {
  double sum = 0;
  for (const Coordinates& point : points) sum += scalar_product(point, point);
  return sum;
}

/// Finds by power iteration the direction in which centred points vary most, takes it out of them, and
/// returns where each lay along it.
std::vector<float> take_component(std::vector<Coordinates>& points) {
  constexpr int kIterations = 100;
  Coordinates direction = *std::ranges::max_element(
      points, {}, [](const Coordinates& point) { return scalar_product(point, point); });
  for (int iteration = 0; iteration < kIterations; ++iteration) {
    Coordinates next(direction.size());
    for (const Coordinates& point : points) add_multiple(next, scalar_product(point, direction), point);
    const double length = std::sqrt(scalar_product(next, next));
    if (length == 0) break;
    for (std::size_t i = 0; i < next.size(); ++i) direction[i] = next[i] / length;
  }
  std::vector<float> along;
  along.reserve(points.size());
  for (Coordinates& point : points) {
    const double distance = scalar_product(point, direction);
    add_multiple(point, -distance, direction);
    along.push_back(static_cast<float>(distance));
  }
  return along;
}

}  // namespace

std::vector<std::int32_t> rows_to_plot(std::int32_t rows, std::uint64_t seed) {
  // The scores' streams count up from zero.
  HostRandom random({.seed = seed, .stream = UINT32_MAX}, Purpose::evaluation);
  std::vector<std::int32_t> sample;
  while (std::ssize(sample) < std::min(rows, kMostDots)) {
    const auto row = static_cast<std::int32_t>(word_below(random(), rows));
    if (std::ranges::find(sample, row) == sample.end()) sample.push_back(row);
  }
  return sample;
}

EmbeddingScatter scatter_of(std::string name, const DenseMatrix& embeddings,
                            std::span<const std::int32_t> classes, std::uint64_t seed) {
  EmbeddingScatter scatter{std::move(name), embeddings.rows};
  std::vector<Coordinates> points;
  Coordinates sum(embeddings.columns);
  for (const std::int32_t row : rows_to_plot(embeddings.rows, seed)) {
    const auto values = embeddings.row(row);
    if (!std::ranges::all_of(values, [](float value) { return std::isfinite(value); })) continue;
    add_multiple(sum, 1, points.emplace_back(values.begin(), values.end()));
    if (!classes.empty()) scatter.classes.push_back(classes[row]);
  }
  if (points.empty()) return scatter;
  for (double& value : sum) value /= static_cast<double>(points.size());
  for (Coordinates& point : points) add_multiple(point, -1, sum);
  const double total = sum_of_squares(points);
  scatter.x = take_component(points);
  scatter.y = take_component(points);
  scatter.explained = total > 0 ? 1 - sum_of_squares(points) / total : 1;
  return scatter;
}

}  // namespace metafuse
