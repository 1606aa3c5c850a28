// What the fuzz targets share. A target may end in InputError; any other exception is a fault.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>
#include <vector>

#include "engine/error.h"
#include "engine/graph/graph.h"

namespace metafuse {

/// Cuts an input into `count` files at lines of "==". Those that it lacks are empty.
inline std::vector<std::string_view> fuzz_parts(const std::uint8_t* data, std::size_t size,
                                                std::size_t count) {
  constexpr std::string_view kBetween = "\n==\n";
  std::string_view rest(reinterpret_cast<const char*>(data), size);
  std::vector<std::string_view> parts;
  while (parts.size() < count) {
    parts.push_back(rest.substr(0, rest.find(kBetween)));
    rest.remove_prefix(std::min(parts.back().size() + kBetween.size(), rest.size()));
  }
  return parts;
}

/// A manifest must name nothing outside its folder, be it through an escape or by being gzipped.
inline bool may_name_other_folders(std::string_view manifest) {
  return manifest.find_first_of("/\\\x1f") != std::string_view::npos ||
         manifest.find("..") != std::string_view::npos;
}

/// A temporary folder. A target keeps one in a static variable.
class FuzzFolder {
 public:
  FuzzFolder() {
    if (mkdtemp(root_.data()) == nullptr) std::abort();
  }
  ~FuzzFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(root_, ignored);
  }
  FuzzFolder(const FuzzFolder&) = delete;
  FuzzFolder& operator=(const FuzzFolder&) = delete;

  const std::string& root() const { return root_; }

  /// Returns the file's path.
  std::string write(const std::string& name, std::string_view bytes) const {
    const std::filesystem::path path = std::filesystem::path(root_) / name;
    std::filesystem::create_directories(path.parent_path());
    std::ofstream(path, std::ios::binary) << bytes;
    return path;
  }

 private:
  std::string root_ = std::filesystem::temp_directory_path() / "metafuse-fuzz-XXXXXX";
};

inline void fuzz_check(bool holds) {
  if (!holds) std::abort();
}

inline void check_matrix(std::monostate /*none*/, std::int32_t /*rows*/) {}

inline void check_matrix(const DenseMatrix& matrix, std::int32_t rows) {
  fuzz_check(matrix.rows == rows && std::ssize(matrix.values) == std::int64_t{rows} * matrix.columns);
  for (const float value : matrix.values) fuzz_check(std::isfinite(value));
}

inline void check_matrix(const SparseMatrix& matrix, std::int32_t rows) {
  fuzz_check(matrix.rows == rows && std::ssize(matrix.offsets) == rows + 1);
  for (std::int32_t row = 0; row < rows; ++row) {
    std::int32_t last = -1;
    for (std::int64_t entry = matrix.offsets[row]; entry < matrix.offsets[row + 1]; ++entry) {
      fuzz_check(matrix.indices[entry] > last && std::isfinite(matrix.values[entry]));
      last = matrix.indices[entry];
    }
    fuzz_check(last < matrix.columns);
  }
}

/// What the rest of the engine assumes of any graph.
inline void check_graph(const Graph& graph) {
  for (const NodeType& type : graph.node_types) {
    fuzz_check(type.ids.empty() || std::ssize(type.ids) == type.count);
    std::visit([&](const auto& matrix) { check_matrix(matrix, type.count); }, type.features);
    if (!type.labels) continue;
    const Labels& labels = *type.labels;
    fuzz_check(std::ssize(labels.classes) == type.count);
    fuzz_check(labels.split.empty() || std::ssize(labels.split) == type.count);
    for (const std::int32_t label : labels.classes)
      fuzz_check(label == kNoLabel || (label >= 0 && label < std::ssize(labels.class_names)));
    if (labels.kind == LabelKind::one_class) continue;
    fuzz_check(labels.values.columns == std::ssize(labels.class_names));
    check_matrix(labels.values, type.count);
  }
  for (const Relation& relation : graph.relations) {
    fuzz_check(relation.from_nodes.size() == relation.to_nodes.size());
    for (const std::int32_t node : relation.from_nodes)
      fuzz_check(node >= 0 && node < graph.node_types[relation.from].count);
    for (const std::int32_t node : relation.to_nodes)
      fuzz_check(node >= 0 && node < graph.node_types[relation.to].count);
  }
}

}  // namespace metafuse
