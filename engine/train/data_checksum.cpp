#include "engine/train/data_checksum.h"

#include <zlib.h>

#include "kernels/math/random.h"

namespace metafuse {

void DataChecksum::add_bytes(std::span<const std::byte> bytes) {
  // zlib takes a null pointer as a request to start again.
  if (!bytes.empty()) value_ = crc32_z(value_, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

void DataChecksum::add(const std::vector<std::string>& names) {
  for (const std::string& name : names) add_bytes(std::as_bytes(std::span(name.c_str(), name.size() + 1)));
}

void DataChecksum::add(const Labels& labels) {
  add(labels.class_names);
  add(labels.classes);
  add(labels.split);
  add(labels.values.values);
}

void DataChecksum::add(const Graph& graph) {
  for (const NodeType& type : graph.node_types) {
    add(std::vector{type.count});
    add(type.ids);
    if (type.labels) add(*type.labels);
    if (const auto* dense = std::get_if<DenseMatrix>(&type.features)) add(dense->values);
    if (const auto* sparse = std::get_if<SparseMatrix>(&type.features)) {
      add(sparse->offsets);
      add(sparse->indices);
      add(sparse->values);
    }
  }
  // A sum, because the order of a file's edges changes no result.
  for (const Relation& relation : graph.relations) {
    uint64_t sum = 0;
    for (size_t edge = 0; edge < relation.from_nodes.size(); ++edge)
      sum += hash_word(hash_word(1, relation.from_nodes[edge]), relation.to_nodes[edge]);
    add(std::vector{sum});
    add(std::vector{relation.name});
  }
  add(graph.metapaths);
}

}  // namespace metafuse
