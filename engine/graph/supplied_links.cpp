#include "engine/graph/supplied_links.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "engine/error.h"
#include "engine/io/edge_table.h"

namespace metafuse {
namespace {

class SuppliedLinkReader {
 public:
  SuppliedLinkReader(const Relation& relation, LinkSplit& split) : relation_(relation), split_(split) {}

  LinkParts read() {
    const SplitFiles& files = relation_.split;
    if (!relation_.family.empty() &&
        !(files.validation.empty() && files.test.empty() && files.training_negatives.empty())) {
      throw InputError("{}: the split's files hold links of every type of {}; predict {} itself",
                       relation_.file, relation_.family, relation_.family);
    }
    LinkParts parts;
    parts.training.positives = set_of(pairs_of(relation_.file, relation_.from_nodes, relation_.to_nodes));
    positives_.push_back({relation_.file, parts.training.positives});
    parts.training.negatives = read_negatives(files.training_negatives);
    parts.validation.positives = read_positives(files.validation);
    if (!files.validation.empty() && parts.validation.positives.empty())
      split_.notes.push_back(files.validation + ": there are no links, so training has no validation");
    parts.validation.negatives = read_negatives(files.validation_negatives);
    admit_unseen_nodes();
    parts.test.positives = read_positives(files.test);
    if (!files.test.empty() && parts.test.positives.empty())
      throw InputError("{}: there are no links to test on; list some, or take the file out of the manifest",
                       files.test);
    parts.test.negatives = read_negatives(files.test_negatives);
    return parts;
  }

 private:
  struct PositiveFile {
    std::string path;
    PairSet pairs;
  };

  PairSet read_positives(const std::string& path) {
    if (path.empty()) return {};
    PairSet pairs = set_of(read_pairs(path));
    refuse_known(path, pairs, "held out", "keep each link in one part");
    positives_.push_back({path, pairs});
    return pairs;
  }

  std::vector<NodePair> read_negatives(const std::string& path) {
    if (path.empty()) return {};
    std::vector<NodePair> pairs = read_pairs(path);
    if (pairs.empty()) {
      throw InputError(
          "{}: there are no negative pairs; list some, or take the file out of the manifest to have them "
          "drawn",
          path);
    }
    refuse_known(path, pairs, "a negative", "take such pairs out of the negatives");
    return pairs;
  }

  void refuse_known(const std::string& path, const std::vector<NodePair>& pairs, std::string_view role,
                    std::string_view remedy) const {
    for (const PositiveFile& earlier : positives_) {
      const PairSet shared = set_of(shared_pairs(pairs, earlier.pairs));
      if (shared.empty()) continue;
      throw InputError("{}: the pair ({} {}, {} {}) is {} here, but {} is a link in {} (such pairs: {}); {}",
                       path, type(relation_.from).name, split_.id(relation_.from, shared[0].from),
                       type(relation_.to).name, split_.id(relation_.to, shared[0].to), role,
                       relation_.from == relation_.to ? "it or its reverse" : "it", earlier.path,
                       shared.size(), remedy);
    }
  }

  std::vector<NodePair> read_pairs(const std::string& path) {
    std::map<std::int32_t, NodeNames> names;
    EdgeColumns columns = relation_.columns;
    columns.type.clear();
    const TypedEdges edges =
        read_edge_table(path, columns, {edge_end(relation_.from, names), edge_end(relation_.to, names)});
    for (const PossibleLists& column : edges.possible_lists) column.refuse_lists();
    const EdgeIds& ids = edges.ids;
    std::vector<std::int32_t> from(ids[0].begin(), ids[0].end());
    std::vector<std::int32_t> to(ids[1].begin(), ids[1].end());
    for (auto& [index, named] : names) {
      const std::vector<std::int32_t> renumbered = add_unseen_nodes(index, named.ids());
      const auto renumber = [&](std::vector<std::int32_t>& nodes) {
        for (std::int32_t& node : nodes) node = renumbered[node];
      };
      if (index == relation_.from) renumber(from);
      if (index == relation_.to) renumber(to);
    }
    return pairs_of(path, from, to);
  }

  std::vector<NodePair> pairs_of(const std::string& path, const std::vector<std::int32_t>& from,
                                 const std::vector<std::int32_t>& to) {
    std::vector<NodePair> pairs = all_pairs(relation_, split_).pairs(from, to);
    if (pairs.size() < from.size()) {
      split_.notes.push_back(
          fmt::format("{}: pairs of a node with itself ({}) are neither trained on nor scored",
                      path.empty() ? relation_.name : path, from.size() - pairs.size()));
    }
    return pairs;
  }

  const NodeType& type(std::int32_t index) const { return split_.messages.node_types[index]; }

  std::int32_t known_nodes(std::int32_t index) const {
    return type(index).count + static_cast<std::int32_t>(split_.unseen_ids[index].size());
  }

  EdgeEnd edge_end(std::int32_t index, std::map<std::int32_t, NodeNames>& names) const {
    const NodeType& nodes = type(index);
    if (!nodes.count_origin.empty() && nodes.ids.empty())
      return {nodes.name, NodeCount{nodes.count, nodes.count_origin}};
    NodeNames& named = names.try_emplace(index, nodes.name, nodes.text_ids).first->second;
    for (std::int32_t node = named.ids().size(); node < known_nodes(index); ++node)
      named.number(split_.id(index, node), [&] { return split_.messages.name; });
    named.close(nodes.count_origin);
    return {.type = nodes.name, .names = &named};
  }

  /// New ids become unseen nodes in natural order, whatever the order of the file. Returns each id's node.
  std::vector<std::int32_t> add_unseen_nodes(std::int32_t index, const IdTable& ids) {
    const std::int32_t known = known_nodes(index);
    IdTable unseen;
    for (std::int32_t node = known; node < ids.size(); ++node) unseen.add(ids[node]);
    std::vector<std::int32_t> nodes(known);
    std::ranges::iota(nodes, 0);
    for (const std::int32_t rank : unseen.sort()) nodes.push_back(known + rank);
    for (std::int32_t rank = 0; rank < unseen.size(); ++rank)
      split_.unseen_ids[index].emplace_back(unseen[rank]);
    return nodes;
  }

  /// Training scores the pairs read so far, so their nodes need rows in the model.
  void admit_unseen_nodes() {
    for (const std::int32_t index : {relation_.from, relation_.to}) {
      NodeType& nodes = split_.messages.node_types[index];
      std::vector<std::string>& unseen = split_.unseen_ids[index];
      if (unseen.empty()) continue;
      while (std::ssize(nodes.ids) < nodes.count) nodes.ids.push_back(std::to_string(nodes.ids.size()));
      nodes.ids.insert(nodes.ids.end(), unseen.begin(), unseen.end());
      nodes.count = static_cast<std::int32_t>(nodes.ids.size());
      unseen.clear();
    }
  }

  const Relation& relation_;
  LinkSplit& split_;
  std::vector<PositiveFile> positives_;  ///< Those read so far.
};

}  // namespace

LinkParts read_supplied_links(const Relation& relation, LinkSplit& split) {
  return SuppliedLinkReader(relation, split).read();
}

PairSpace seen_pairs(const Relation& relation, const LinkSplit& split) {
  const std::vector<NodeType>& types = split.messages.node_types;
  return {types[relation.from].count, types[relation.to].count, relation.from == relation.to};
}

PairSpace all_pairs(const Relation& relation, const LinkSplit& split) {
  PairSpace space = seen_pairs(relation, split);
  space.rows += static_cast<std::int32_t>(split.unseen_ids[relation.from].size());
  space.columns += static_cast<std::int32_t>(split.unseen_ids[relation.to].size());
  return space;
}

}  // namespace metafuse
