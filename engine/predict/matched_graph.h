// Matches the node types, relations and nodes of a graph to a saved model's, by their names.
#pragma once

#include "engine/predict/model_file.h"

namespace metafuse {

/// The graph with just the model's node types and relations, in the model's order. Its nodes keep their
/// numbers. Throws InputError if it lacks something that the model needs.
Graph with_saved_schema(Graph data, const SavedModel& model);

/// A graph in which the model's nodes have the numbers that they had in training, and new ones follow. So
/// tables, learnt vectors and samples of neighbours mean what they meant then. A node that the data no longer
/// has is there too, with no edge and zeros for features.
struct RenumberedGraph {
  Graph graph;
  std::vector<std::vector<std::int32_t>> numbers;  ///< For each type, of each of the data's nodes.
};

/// Takes the features and the edges out of `data`, which has the model's schema.
RenumberedGraph with_saved_numbers(Graph& data, const SavedModel& model);

/// Row k is the matrix's row rows[k], or zeros where it has no such row.
DenseMatrix picked_rows(const DenseMatrix& matrix, std::span<const std::int32_t> rows);

}  // namespace metafuse
