// What the tests of the known formats share.
#pragma once

#include <fmt/format.h>
#include <zlib.h>

#include <map>

#include "engine/graph/load.h"
#include "tests/engine/scratch.h"

namespace metafuse {

using Files = std::map<std::string, std::string>;
using Names = std::vector<std::string>;

/// `files`, with `changes` in the place of those of the same names. An empty change takes a file away.
inline Files with(Files files, const Files& changes) {
  for (const auto& [name, text] : changes) {
    files[name] = text;
    if (text.empty()) files.erase(name);
  }
  return files;
}

/// Files whose names end in .gz are gzipped.
struct FormatFolder : Scratch {
  explicit FormatFolder(const Files& files) {
    for (const auto& [name, text] : files) {
      const std::string file = write(name, text);
      if (!name.ends_with(".gz")) continue;
      gzFile packed = gzopen(file.c_str(), "wb");
      gzwrite(packed, text.data(), static_cast<unsigned>(text.size()));
      gzclose(packed);
    }
  }
};

inline Graph graph_in(const Files& files) { return load_graph(FormatFolder(files).root()); }

inline testing::AssertionResult refused(const Files& files, const Names& message) {
  return refuses([&] { graph_in(files); }, message);
}

inline std::string notes_on(const Files& files) {
  testing::internal::CaptureStderr();
  graph_in(files);
  return testing::internal::GetCapturedStderr();
}

/// "from relation to" for each edge, under the user's ids.
inline Names edges_of(const Graph& graph) {
  Names edges;
  for (const Relation& relation : graph.relations) {
    for (std::size_t edge = 0; edge < relation.from_nodes.size(); ++edge) {
      edges.push_back(fmt::format("{} {} {}", graph.node_types[relation.from].id(relation.from_nodes[edge]),
                                  relation.name, graph.node_types[relation.to].id(relation.to_nodes[edge])));
    }
  }
  return edges;
}

/// "id label part" for each labelled node, where a label of several values lists them all.
inline Names labels_of(const NodeType& type) {
  const Labels labels = type.labels.value_or(Labels());
  Names lines;
  for (std::int32_t node = 0; node < std::ssize(labels.classes); ++node) {
    if (labels.classes[node] == kNoLabel) continue;
    const auto row = labels.values.values.begin() + std::int64_t{node} * labels.values.columns;
    const std::string label = labels.kind == LabelKind::one_class
                                  ? labels.class_names[labels.classes[node]]
                                  : fmt::format("{}", fmt::join(row, row + labels.values.columns, ","));
    const Names parts{"", " train", " val", " test"};
    lines.push_back(fmt::format("{} {}{}", type.id(node), label,
                                labels.split.empty() ? "" : parts[static_cast<int>(labels.split[node])]));
  }
  return lines;
}

inline std::vector<float> dense_features(const NodeType& type) {
  if (const auto* dense = std::get_if<DenseMatrix>(&type.features)) return dense->values;
  const auto* sparse = std::get_if<SparseMatrix>(&type.features);
  if (sparse == nullptr) return {};
  std::vector<float> values(std::int64_t{sparse->rows} * sparse->columns);
  for (std::int64_t row = 0; row < sparse->rows; ++row) {
    for (std::int64_t at = sparse->offsets[row]; at < sparse->offsets[row + 1]; ++at)
      values[row * sparse->columns + sparse->indices[at]] = sparse->values[at];
  }
  return values;
}

}  // namespace metafuse
