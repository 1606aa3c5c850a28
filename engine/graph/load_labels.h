#pragma once

#include <optional>

#include "engine/graph/graph.h"
#include "engine/io/column_file.h"
#include "engine/io/edge_file.h"
#include "engine/io/manifest.h"
#include "engine/io/node_table.h"

namespace metafuse {

/// A type's labels and split. `count` is its number of nodes, if that is known without the labels.
/// Classes are in numeric order if all are numbers, else in natural order.
Labels load_labels(const Manifest::Nodes& nodes, const std::optional<NodeCount>& count);

/// Likewise from the columns of its table.
Labels load_labels(const Manifest::Nodes& nodes, const NodeTable& table);

/// How many nodes a `labels` file stands for, whatever its labels are.
std::int32_t count_label_rows(const Manifest::Nodes& nodes);

/// Classes, lists of them or numbers, whichever the cells hold or `nodes` asks for.
Labels labels_of_column(const Column& written, const Manifest::Nodes& nodes);

/// Refuses labels that may not mean what they were read as, and notes how they were read.
void check_labels(const Labels& labels, const Manifest::Nodes& nodes, const std::string& path);

/// The part of a split that a cell names. Throws InputError if it names none.
Part part_named(const Column& column, std::size_t row);

/// Notes the classes that a slip of the keyboard may have made.
void note_doubtful_classes(const std::string& path, const Labels& labels);

}  // namespace metafuse
