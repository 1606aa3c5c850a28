#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "engine/io/matrices.h"

namespace metafuse {

/// The most dots in one figure.
inline constexpr std::int32_t kMostDots = 1000;

/// Some rows of an embedding, seen along their first two principal components.
struct EmbeddingScatter {
  std::string name;  ///< Of what the rows stand for, such as a node type.
  std::int32_t rows = 0;
  std::vector<float> x, y;
  std::vector<std::int32_t> classes;  ///< Each point's, negative if unknown; or empty.
  double explained = 0;               ///< The share of the sample's variance that the two components hold.
};

/// kMostDots of the rows, or all if there are fewer, in a seeded order.
std::vector<std::int32_t> rows_to_plot(std::int32_t rows, std::uint64_t seed);

/// Projects those rows. `classes` is empty, or indexes ReportPage::class_names for each row.
EmbeddingScatter scatter_of(std::string name, const DenseMatrix& embeddings,
                            std::span<const std::int32_t> classes, std::uint64_t seed);

}  // namespace metafuse
