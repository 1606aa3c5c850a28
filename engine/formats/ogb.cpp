#include <algorithm>

#include "engine/error.h"
#include "engine/formats/field_lines.h"
#include "engine/formats/folder.h"
#include "engine/formats/label_cells.h"
#include "engine/formats/number_rows.h"
#include "engine/formats/typed_folders.h"
#include "engine/io/file.h"
#include "engine/io/messages.h"

namespace metafuse {
namespace {

constexpr std::string_view kOgbFolder = "an OGB folder";
/// One padded row of floats, the least that any model keeps for a node.
constexpr double kLeastBytesPerNode = 64;

class OgbReader {
 public:
  explicit OgbReader(const std::string& folder) : raw_(is_ogb(folder) ? folder : path_in(folder, "raw")) {}

  Graph read(const std::string& split) {
    if (const std::string binary = find_in(raw_, {"num_nodes_dict.npz"});
        !binary.empty() && find_in(raw_, {"num-node-dict.csv"}).empty()) {
      throw InputError(
          "{}: this is OGB's binary layout, which is not read; save each relation's edges with numpy.save as "
          "an (n, 2) array, "
          "and name the files in a graph.yaml",
          binary);
    }
    read_counts();
    // PyG deletes the list of relations, so their folders say what they are.
    for (const std::string& name : names_in(path_in(raw_, "relations"))) read_relation(name);
    const std::string split_folder = chosen_split(split);
    for (NodeType& type : graph_.node_types) {
      read_features(type);
      read_labels(type, split_folder);
    }
    return std::move(graph_);
  }

 private:
  void read_counts() {
    FieldLines lines(require_in(raw_, "num-node-dict.csv", kOgbFolder), ',');
    lines.next();
    const std::vector<std::string> names(lines.fields().begin(), lines.fields().end());
    if (!lines.next())
      throw InputError("{}: there are no counts; write the types on one line and their counts on the next",
                       lines.path());
    lines.expect(names.size(), names.size(), "a count for each type of the first line");
    for (std::size_t type = 0; type < names.size(); ++type) {
      if (names[type].empty() || names[type].starts_with('.') || names[type].find('/') != std::string::npos ||
          std::ranges::count(names, names[type]) > 1)
        throw InputError("{}: {} cannot name a type's folders; give each type a plain name of its own",
                         lines.path(), shown(names[type]));
      const auto count = static_cast<std::int32_t>(lines.integer(type, 1, INT32_MAX, "a count of nodes"));
      check_fits_memory(kLeastBytesPerNode * count, lines.place());
      graph_.node_types.push_back({.name = names[type], .count = count, .count_origin = lines.path()});
    }
    if (lines.next())
      throw InputError("{}: a second graph starts here; give one graph, or a TU folder to train_graphclf",
                       lines.place());
  }

  void read_relation(const std::string& name) {
    const std::string folder = path_in(path_in(raw_, "relations"), name);
    const auto& types = graph_.node_types;
    const auto from = std::ranges::find_if(
        types, [&](const NodeType& type) { return name.starts_with(type.name + "___"); });
    const auto to =
        std::ranges::find_if(types, [&](const NodeType& type) { return name.ends_with("___" + type.name); });
    if (from == types.end() || to == types.end() || from->name.size() + to->name.size() + 6 >= name.size()) {
      throw InputError(
          "{}: this is no relation between two types of {}; name its folder like author___writes___paper, "
          "with three underscores",
          folder, types[0].count_origin);
    }
    FieldLines lines(require_in(folder, "edge.csv", "a relation's folder"), ',');
    Relation relation{
        .name = name.substr(from->name.size() + 3, name.size() - from->name.size() - to->name.size() - 6),
        .from = static_cast<std::int32_t>(from - types.begin()),
        .to = static_cast<std::int32_t>(to - types.begin()),
        .file = lines.path()};
    while (lines.next()) {
      lines.expect(2, 2, "two nodes' numbers with a comma between them");
      relation.from_nodes.push_back(
          static_cast<std::int32_t>(lines.integer(0, 0, from->count - 1, "a source's number")));
      relation.to_nodes.push_back(
          static_cast<std::int32_t>(lines.integer(1, 0, to->count - 1, "a target's number")));
    }
    if (const std::string counts = find_in(folder, {"num-edge-list.csv"}); !counts.empty()) {
      if (const double claimed = read_number_rows<double>(counts, 1, "graph")[0];
          claimed != static_cast<double>(relation.from_nodes.size())) {
        throw InputError("{}: there are {} edges, but {} promises {}; check that the file is complete",
                         lines.path(), relation.from_nodes.size(), counts, claimed);
      }
    }
    if (const std::string unused = find_in(folder, {"edge-feat.csv"}); !unused.empty())
      note(unused + ": no model uses edge features, so these are not read");
    graph_.relations.push_back(std::move(relation));
  }

  void read_features(NodeType& type) const {
    const std::string folder = path_in(path_in(raw_, "node-feat"), type.name);
    for (const std::string& name : names_in(folder)) {
      if (plain_name(name) != "node-feat.csv")
        note(path_in(folder, name) + " is not read; only node-feat holds features");
    }
    if (const std::string path = find_in(folder, {"node-feat.csv"}); !path.empty())
      type.features = features_of(type.count, read_number_rows<float>(path, type.count, "nodes"));
  }

  /// OGB keeps split/ beside raw/, and PyG moves it inside.
  std::string chosen_split(const std::string& wanted) const {
    std::string folder = path_in(raw_, "split");
    if (names_in(folder).empty()) folder = path_in(raw_, "../split");
    const std::vector<std::string> names = names_in(folder);
    if (!wanted.empty() && !std::ranges::contains(names, wanted))
      throw InputError("{}: there is no split called {}; {}", folder, shown(wanted),
                       suggestion(wanted, names));
    if (wanted.empty() && names.size() > 1)
      throw InputError(
          "{}: there are several splits; write a graph.yaml with `format: ogb` and, as `split`, one of {}",
          folder, listed(names));
    if (names.empty()) return {};
    folder = path_in(folder, wanted.empty() ? names[0] : wanted);
    if (const std::string pickle = find_in(folder, {"test.pt"}); !pickle.empty())
      note(pickle +
           " is a Python pickle and is not read, so the split of links is drawn here and its scores are not "
           "OGB's");
    return folder;
  }

  void read_labels(NodeType& type, const std::string& split_folder) const {
    const std::string path = find_in(path_in(path_in(raw_, "node-label"), type.name), {"node-label.csv"});
    if (path.empty()) return;
    Labels labels =
        numeric_labels(type.count, read_number_rows<double>(path, type.count, "nodes", Gaps::allowed),
                       "label", NumberLabels::marked);
    if (const std::string folder = path_in(split_folder, type.name);
        !split_folder.empty() && !names_in(folder).empty()) {
      for (const auto& [name, part] :
           {std::pair{"train.csv", Part::train}, {"valid.csv", Part::validation}, {"test.csv", Part::test}}) {
        for (FieldLines lines(require_in(folder, name, "a split's folder"), ','); lines.next();) {
          lines.expect(1, 1, "one node's number on each line");
          put_in_part(labels.split, type,
                      static_cast<std::int32_t>(lines.integer(0, 0, type.count - 1, "a node's number")), part,
                      lines.place());
        }
      }
    }
    type.labels = std::move(labels);
  }

  std::string raw_;
  Graph graph_;
};

}  // namespace

bool is_ogb(const std::string& folder) {
  return !find_in(folder, {"num-node-dict.csv"}).empty() || !find_in(folder, {"num_nodes_dict.npz"}).empty();
}

Graph read_ogb(const std::string& folder, const std::string& split) { return OgbReader(folder).read(split); }

}  // namespace metafuse
