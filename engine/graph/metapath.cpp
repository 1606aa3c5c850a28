// A metapath is node types joined by hyphens. Between two types, @name picks a relation, and @name.forward
// or @name.backward a direction. Names may hold hyphens themselves: the longest one that fits is read.
#include "engine/graph/metapath.h"

#include <algorithm>
#include <array>
#include <optional>
#include <set>

#include "engine/error.h"
#include "engine/graph/joined_types.h"
#include "engine/io/messages.h"

namespace metafuse {
namespace {

constexpr std::array<std::string_view, 3> kDirectionSuffixes{".forward", ".backward", ".both"};

template <class Named>
std::vector<std::string> names_of(const std::vector<Named>& things) {
  std::vector<std::string> names;
  std::set<std::string_view> seen;
  for (const Named& thing : things) {
    if (seen.insert(thing.name).second) names.push_back(thing.name);
  }
  return names;
}

/// The index of the longest name that `text` starts with, up to a hyphen or its end.
std::optional<std::int32_t> longest_name(std::string_view text, const std::vector<std::string>& names) {
  std::optional<std::int32_t> best;
  for (std::int32_t index = 0; index < std::ssize(names); ++index) {
    const std::string& name = names[index];
    const bool fits = text.starts_with(name) && (text.size() == name.size() || text[name.size()] == '-');
    if (fits && (!best || name.size() > names[*best].size())) best = index;
  }
  return best;
}

std::vector<Hop> hops_between(const Graph& graph, std::int32_t from, std::int32_t to) {
  std::vector<Hop> hops = hops_from(graph, from);
  std::erase_if(hops, [&](Hop hop) { return hop_end(graph, hop) != to; });
  return hops;
}

/// Whether a step between a hop's two types can only be that hop. The search goes outwards from its relation,
/// as the thousands that a `type_column` can make stand side by side.
bool is_only_hop(const Graph& graph, Hop hop) {
  const Relation& own = graph.relations[hop.relation];
  if ((own.from == own.to) != (hop.direction == Direction::both)) return false;
  const std::int64_t count = std::ssize(graph.relations);
  for (std::int64_t distance = 1; distance < count; ++distance) {
    for (const std::int64_t index : {hop.relation - distance, hop.relation + distance}) {
      if (index < 0 || index >= count) continue;
      const Relation& other = graph.relations[index];
      if (std::minmax(other.from, other.to) == std::minmax(own.from, own.to)) return false;
    }
  }
  return true;
}

class MetapathParser {
 public:
  MetapathParser(const Graph& graph, std::string_view spelling)
      : graph_(graph), spelling_(spelling), rest_(spelling), types_(names_of(graph.node_types)) {}

  Metapath parse() {
    if (const auto types = read_initials(); types.size() > 1) {
      for (std::size_t step = 1; step < types.size(); ++step) add_hop(types[step - 1], types[step], {});
      return metapath_along(graph_, types.front(), hops_);
    }
    const std::int32_t target = take_type();
    for (std::int32_t from = target; !rest_.empty();) {
      rest_.remove_prefix(1);
      const Choice choice = rest_.starts_with('@') ? take_relation() : Choice{};
      const std::int32_t to = take_type();
      add_hop(from, to, choice);
      from = to;
    }
    if (hops_.empty()) refuse(fmt::format("it needs at least two node types; {}", steps_from(target)));
    return metapath_along(graph_, target, hops_);
  }

 private:
  /// What the spelling says of a step's relation, which may be nothing.
  struct Choice {
    std::string relation;
    std::optional<Direction> direction;
  };

  [[noreturn]] void refuse(std::string_view reason) const {
    throw InputError("metapath '{}': {}", spelling_, reason);
  }

  std::string spelt(std::int32_t from, const std::vector<Hop>& alternatives) const {
    std::vector<std::string> spellings;
    spellings.reserve(alternatives.size());
    for (const Hop hop : alternatives) {
      spellings.push_back(fmt::format("{}-@{}-{}", types_[from], graph_.relations[hop.relation].name,
                                      types_[hop_end(graph_, hop)]));
    }
    return spellings.empty() ? "none" : listed(spellings);
  }

  std::string steps_from(std::int32_t type) const {
    return fmt::format("the steps from {} are {}", types_[type], spelt(type, hops_from(graph_, type)));
  }

  /// Nothing unless the spelling is no name and each of its letters starts some type's name.
  std::vector<std::int32_t> read_initials() const {
    if (spelling_.find('-') != std::string_view::npos || longest_name(spelling_, types_) ||
        longest_name(spelling_, names_of(graph_.relations))) {
      return {};
    }
    std::vector<std::int32_t> types;
    std::string ambiguity;
    for (const char initial : lower_case(spelling_)) {
      std::vector<std::string> matches;
      for (std::int32_t type = 0; type < std::ssize(types_); ++type) {
        if (!lower_case(types_[type]).starts_with(initial)) continue;
        matches.push_back(types_[type]);
        types.push_back(type);
      }
      if (matches.empty()) return {};
      if (matches.size() > 1) ambiguity = listed(matches);
    }
    if (!ambiguity.empty())
      refuse(fmt::format("{} share an initial; spell the types out, joined by hyphens", ambiguity));
    return types;
  }

  std::int32_t take_type() {
    if (const auto type = longest_name(rest_, types_)) {
      rest_.remove_prefix(types_[*type].size());
      return *type;
    }
    const std::string_view word = rest_.substr(rest_.starts_with('@') ? 1 : 0);
    for (const Relation& relation : graph_.relations) {
      if (!longest_name(word, {relation.name})) continue;
      refuse(fmt::format(
          "{0} is a relation, not a node type; a step along it is {1}-{2} or, in full, {1}-@{0}-{2}",
          relation.name, types_[relation.from], types_[relation.to]));
    }
    const std::string_view unknown = rest_.substr(0, rest_.find('-'));
    refuse(fmt::format("{} is not a node type; {}", shown(unknown), suggestion(unknown, types_)));
  }

  Choice take_relation() {
    rest_.remove_prefix(1);
    std::vector<std::string> spellings;
    std::vector<Choice> choices;
    for (const Relation& relation : graph_.relations) {
      spellings.push_back(relation.name);
      choices.push_back({relation.name});
      for (const Direction direction : {Direction::forward, Direction::backward, Direction::both}) {
        spellings.push_back(
            fmt::format("{}{}", relation.name, kDirectionSuffixes[static_cast<int>(direction)]));
        choices.push_back({relation.name, direction});
      }
    }
    const auto found = longest_name(rest_, spellings);
    if (!found) {
      const std::string_view unknown = rest_.substr(0, rest_.find('-'));
      for (const Relation& relation : graph_.relations) {
        const bool merged = !relation.columns.type.empty() && relation.family.empty();
        if (!merged || !rest_.starts_with(relation.name + ".")) continue;
        refuse(
            fmt::format("the link to predict is {0}, which merges all its types of edge into one relation; "
                        "write @{0}, or "
                        "make one type the link",
                        relation.name));
      }
      refuse(fmt::format("{} is not a relation, which may end in .forward or .backward; {}", shown(unknown),
                         suggestion(unknown, names_of(graph_.relations))));
    }
    if (rest_.size() == spellings[*found].size())
      refuse("it ends in a relation; add the node type that this leads to");
    rest_.remove_prefix(spellings[*found].size() + 1);
    return choices[*found];
  }

  void add_hop(std::int32_t from, std::int32_t to, const Choice& choice) {
    const std::string step =
        fmt::format("step {} goes from {} to {}", hops_.size() + 1, types_[from], types_[to]);
    const std::vector<Hop> joining = hops_between(graph_, from, to);
    if (joining.empty()) refuse(fmt::format("{}, and no relation joins them; {}", step, steps_from(from)));
    if (choice.relation.empty() && joining.size() > 1) {
      refuse(fmt::format("{}, and several relations join them; say which: {}", step, spelt(from, joining)));
    }
    const auto found = std::ranges::find_if(joining, [&](Hop hop) {
      return (choice.relation.empty() || graph_.relations[hop.relation].name == choice.relation) &&
             (from == to || choice.direction.value_or(hop.direction) == hop.direction);
    });
    if (found == joining.end()) {
      refuse(fmt::format("{}, which {}{} does not; write {}", step, choice.relation,
                         choice.direction ? kDirectionSuffixes[static_cast<int>(*choice.direction)] : "",
                         spelt(from, joining)));
    }
    hops_.push_back({found->relation, choice.direction.value_or(found->direction)});
  }

  const Graph& graph_;
  std::string_view spelling_, rest_;
  std::vector<std::string> types_;
  std::vector<Hop> hops_;
};

}  // namespace

Hop reversed(Hop hop) {
  if (hop.direction != Direction::both)
    hop.direction = hop.direction == Direction::forward ? Direction::backward : Direction::forward;
  return hop;
}

std::vector<Hop> reversed(const std::vector<Hop>& hops) {
  std::vector<Hop> back(hops.rbegin(), hops.rend());
  for (Hop& hop : back) hop = reversed(hop);
  return back;
}

std::vector<Hop> there_and_back(std::vector<Hop> hops) {
  for (std::size_t step = hops.size(); step-- > 0;) hops.push_back(reversed(hops[step]));
  return hops;
}

std::int32_t hop_end(const Graph& graph, Hop hop) {
  const Relation& relation = graph.relations[hop.relation];
  return hop.direction == Direction::backward ? relation.from : relation.to;
}

std::vector<Hop> hops_from(const Graph& graph, std::int32_t type) {
  std::vector<Hop> hops;
  for (std::int32_t index = 0; index < std::ssize(graph.relations); ++index) {
    const Relation& relation = graph.relations[index];
    if (relation.from == type) {
      hops.push_back({index, relation.to == type ? Direction::both : Direction::forward});
    } else if (relation.to == type) {
      hops.push_back({index, Direction::backward});
    }
  }
  return hops;
}

HopEdges hop_edges(const Graph& graph, Hop hop) {
  const Relation& relation = graph.relations[hop.relation];
  HopEdges edges{relation.from_nodes, relation.to_nodes};
  if (hop.direction == Direction::backward) edges.from.swap(edges.to);
  if (hop.direction == Direction::both) {
    edges.from.insert(edges.from.end(), relation.to_nodes.begin(), relation.to_nodes.end());
    edges.to.insert(edges.to.end(), relation.from_nodes.begin(), relation.from_nodes.end());
  }
  return edges;
}

SparseMatrix adjacency(const Graph& graph, Hop hop) {
  const HopEdges edges = hop_edges(graph, hop);
  return pattern_of(graph.node_types[hop_end(graph, reversed(hop))].count,
                    graph.node_types[hop_end(graph, hop)].count, edges.from, edges.to);
}

SparseMatrix untyped_adjacency(const Graph& graph) {
  return joined_adjacency(first_nodes_of(graph), graph.relations);
}

// Names a relation only where the types alone would be read as something else.
Metapath metapath_along(const Graph& graph, std::int32_t target, const std::vector<Hop>& hops) {
  Metapath metapath{.types = {target}, .hops = hops};
  for (const Hop hop : hops) metapath.types.push_back(hop_end(graph, hop));
  const std::vector<std::string> type_names = names_of(graph.node_types);
  metapath.name = type_names[metapath.source()];
  for (std::size_t step = hops.size(); step-- > 0;) {
    const Hop hop = hops[step];
    const std::int32_t from = metapath.types[step];
    const std::int32_t to = metapath.types[step + 1];
    std::string plain = fmt::format("{}-{}", type_names[from], metapath.name);
    if (is_only_hop(graph, hop) && longest_name(plain, type_names) == from) {
      metapath.name = std::move(plain);
    } else {
      const bool one_way = from == to && hop.direction != Direction::both;
      metapath.name =
          fmt::format("{}-@{}{}-{}", type_names[from], graph.relations[hop.relation].name,
                      one_way ? kDirectionSuffixes[static_cast<int>(hop.direction)] : "", metapath.name);
    }
  }
  return metapath;
}

Metapath parse_metapath(const Graph& graph, std::string_view spelling) {
  return MetapathParser(graph, spelling).parse();
}

}  // namespace metafuse
