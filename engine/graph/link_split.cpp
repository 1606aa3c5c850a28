#include "engine/graph/link_split.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/error.h"
#include "engine/graph/given_links.h"
#include "engine/graph/link_negatives.h"
#include "engine/graph/supplied_links.h"
#include "engine/host_random.h"
#include "engine/io/messages.h"

namespace metafuse {
namespace {

/// Of the training edges, where the user gives a test file alone: as 1 is of 7:1.
constexpr double kValidationShare = 1.0 / 8;

/// Each choice has its own random stream, so that none shifts another.
enum class LinkDraw : std::uint8_t { test, validation, supervision };

class LinkSplitter {
 public:
  /// `given` is what take_given_links took from `graph`.
  LinkSplitter(const Graph& graph, const LinkSplitRequest& request, std::optional<LinkParts> given = {})
      : request_(request),
        link_(graph.relations[request.relation]),
        given_(given.has_value()),
        own_split_(given_ || has_own_split(graph, request.relation)),
        split_{.messages = graph,
               .unseen_ids = std::vector<std::vector<std::string>>(graph.node_types.size()),
               .relation = request.relation},
        parts_(read_supplied_links(link_, split_)),
        seen_(seen_pairs(link_, split_)) {
    if (!given) return;
    given->training = std::move(parts_.training);
    parts_ = std::move(*given);
    split_.hgb = !parts_.directed_test.empty();
    two_hop_ = !parts_.test.negatives.empty();
    if (split_.hgb && !two_hop_) {
      split_.notes.push_back(fmt::format(
          "no {} is two steps from a {} with a test link of {}, so the test negatives are uniform",
          type_name(link_.to), type_name(link_.from), link_.name));
    }
  }

  LinkSplit split() {
    PairSet& training = parts_.training.positives;
    if (training.empty()) {
      throw InputError(
          "{}: {} has no link between two nodes to train on; list some, or predict another relation with "
          "--link",
          place(), link_.name);
    }
    if (own_split_ && !given_) check_other_relations();
    PairSet hidden = draw_held_out_links();
    split_.training_edges = seen_.lists(training);
    if (parts_.training.negatives.empty()) check_room_for_training_negatives();
    draw_missing_negatives();
    if (request_.supervision_share > 0) {
      training = take_share(training, request_.supervision_share * static_cast<double>(training.size()),
                            LinkDraw::supervision);
      if (training.empty()) {
        throw InputError(
            "{}: one training link cannot be both supervised and left to carry messages; supervise them all",
            place());
      }
      hidden = united(hidden, training);
    }
    hide_from_models(hidden);
    note_unseen_nodes();
    split_.description = description();
    split_.training = labelled(parts_.training);
    split_.validation = labelled(parts_.validation);
    split_.test = labelled(parts_.test);
    if (split_.hgb) split_.test.positives = as_columns(parts_.directed_test);
    return std::move(split_);
  }

 private:
  static LabelledPairs labelled(const LinkPart& part) {
    return {as_columns(part.positives), as_columns(part.negatives)};
  }

  const std::string& place() const { return link_.file.empty() ? split_.messages.name : link_.file; }
  const std::string& type_name(std::int32_t type) const { return split_.messages.node_types[type].name; }
  RandomSource source(LinkDraw draw) const { return {request_.seed, static_cast<uint32_t>(draw)}; }

  /// Moves about `wanted` pairs out of `pairs`: at least one, unless none is wanted, but never the last.
  PairSet take_share(PairSet& pairs, double wanted, LinkDraw draw) const {
    if (wanted <= 0) return {};
    const auto count = std::min<int64_t>(std::max<int64_t>(std::llround(wanted), 1), std::ssize(pairs) - 1);
    HostRandom random(source(draw), Purpose::split);
    std::shuffle(pairs.begin(), pairs.end(), random);
    PairSet taken = set_of({pairs.end() - count, pairs.end()});
    pairs.resize(pairs.size() - count);
    std::ranges::sort(pairs);
    return taken;
  }

  /// Returns the links that it took from the relation's own edges.
  PairSet draw_held_out_links() {
    PairSet& training = parts_.training.positives;
    const auto links = static_cast<double>(training.size());
    if (own_split_) {
      if (given_ || !link_.split.validation.empty()) return {};
      return parts_.validation.positives =
                 take_share(training, links * kValidationShare, LinkDraw::validation);
    }
    const auto [to_train, to_validate, to_test] = request_.shares;
    if (to_train <= 0)
      throw InputError("--split: there is nothing to train on; make the first share positive");
    const double total = to_train + to_validate + to_test;
    parts_.test.positives = take_share(training, links * (to_test / total), LinkDraw::test);
    parts_.validation.positives = take_share(training, links * (to_validate / total), LinkDraw::validation);
    if (to_test > 0 && parts_.test.positives.empty())
      split_.notes.emplace_back("there are too few links to test on any");
    return united(parts_.validation.positives, parts_.test.positives);
  }

  void check_room_for_training_negatives() {
    const SparseMatrix& edges = split_.training_edges;
    const int32_t candidates = edges.columns - (seen_.within_type ? 1 : 0);
    std::vector<int32_t> saturated;
    int32_t linked = 0;
    for (int32_t row = 0; row < edges.rows; ++row) {
      const int64_t degree = edges.offsets[row + 1] - edges.offsets[row];
      if (degree > 0) ++linked;
      if (degree == candidates) saturated.push_back(row);
    }
    if (std::ssize(saturated) == linked) {
      throw InputError(
          "{}: each {} with a training link is linked to every {}, which leaves no negative pair to learn "
          "from; "
          "if there are more nodes than the edges mention, give their `count`",
          place(), type_name(link_.from), type_name(link_.to));
    }
    if (saturated.empty()) return;
    split_.notes.push_back(fmt::format("no training negative is drawn for {}: every {} is a training link",
                                       named(saturated), type_name(link_.to)));
  }

  /// "user 7", or "user 7 and 2 more".
  std::string named(const std::vector<int32_t>& nodes) const {
    return fmt::format("{} {}{}", type_name(link_.from), split_.id(link_.from, nodes.front()),
                       nodes.size() > 1 ? fmt::format(" and {} more", nodes.size() - 1) : "");
  }

  /// Validation steers training, so its negatives are drawn in ignorance of the user's test files. In a
  /// drawn split the test goes first, as it has the better claim to scarce pairs.
  void draw_missing_negatives() {
    if (own_split_) {
      draw_negatives(parts_.validation, LinkDraw::validation, seen_, {&parts_.training, &parts_.validation});
    }
    const std::vector<const LinkPart*> every_part{&parts_.training, &parts_.validation, &parts_.test};
    draw_negatives(parts_.test, LinkDraw::test, all_pairs(link_, split_), every_part);
    if (!own_split_) draw_negatives(parts_.validation, LinkDraw::validation, seen_, every_part);
  }

  void draw_negatives(LinkPart& part, LinkDraw draw, const PairSpace& space,
                      const std::vector<const LinkPart*>& avoided) {
    if (part.positives.empty() || !part.negatives.empty()) return;
    PairSet taken;
    for (const LinkPart* other : avoided)
      taken = united(taken, united(other->positives, set_of(other->negatives)));
    DrawnNegatives drawn = draw_link_negatives(space, part.positives, taken, source(draw));
    const char* name = draw == LinkDraw::test ? "test" : "validation";
    if (drawn.pairs.empty()) {
      throw InputError(
          "{}: no pair is left to be a {} negative, as each is a link or another part's negative; hold out "
          "fewer "
          "links or, if there are more nodes than the edges mention, give their `count`",
          place(), name);
    }
    if (!drawn.saturated.empty()) {
      split_.notes.push_back(fmt::format(
          "too few unlinked pairs are left for {}, so some {} negatives are drawn among all pairs",
          named(drawn.saturated), name));
    }
    if (drawn.pairs.size() < part.positives.size()) {
      split_.notes.push_back(
          fmt::format("only {} of {} {} negatives could be drawn, as no other pair is free",
                      drawn.pairs.size(), part.positives.size(), name));
    }
    part.negatives = std::move(drawn.pairs);
  }

  /// Taking the user's test links out of another relation would let them change the model, so a leak is
  /// refused.
  void check_other_relations() {
    const std::vector<Relation>& relations = split_.messages.relations;
    for (int32_t index = 0; index < std::ssize(relations); ++index) {
      const Relation& other = relations[index];
      if (index == request_.relation || !join_the_same_types(other, link_)) continue;
      const PairSet pairs = set_of(other.from == link_.from ? seen_.pairs(other.from_nodes, other.to_nodes)
                                                            : seen_.pairs(other.to_nodes, other.from_nodes));
      check_overlap(other, pairs, parts_.test.positives, link_.split.test);
      check_overlap(other, pairs, parts_.validation.positives, link_.split.validation);
    }
  }

  void check_overlap(const Relation& other, const PairSet& pairs, const PairSet& held_out,
                     const std::string& file) {
    const PairSet shared = shared_pairs(pairs, held_out);
    if (shared.empty()) return;
    throw InputError(
        "{}: the relation {} holds {} of the {} links in {}, such as ({} {}, {} {}), and would give them "
        "away; "
        "delete those rows or, if it is only a copy or reverse of {}, take it out of the manifest",
        other.file, other.name, shared.size(), held_out.size(), file, type_name(link_.from),
        split_.id(link_.from, shared[0].from), type_name(link_.to), split_.id(link_.to, shared[0].to),
        link_.name);
  }

  void hide_from_models(const PairSet& hidden) {
    for (NodeType& type : split_.messages.node_types) type.labels.reset();
    for (Relation& relation : split_.messages.relations) {
      relation.split = {};
      relation.held_out.reset();
    }
    hide_links(split_.messages, request_.relation, hidden, split_.notes);
  }

  void note_unseen_nodes() {
    for (int32_t type = 0; type < std::ssize(split_.unseen_ids); ++type) {
      const std::vector<std::string>& ids = split_.unseen_ids[type];
      if (ids.empty()) continue;
      split_.notes.push_back(
          fmt::format("only the test files mention {} of the {} nodes, such as {}; their pairs score 0",
                      ids.size(), type_name(type), ids.front()));
    }
  }

  std::string description() const {
    const SplitFiles& files = link_.split;
    std::string text = own_split_ ? "as the manifest gives it"
                                  : fmt::format("{:g} of the distinct pairs, drawn for each seed",
                                                fmt::join(request_.shares, ":"));
    if (given_)
      text = split_.hgb ? "HGB's, with a tenth of each node's links after its first drawn to validate"
                        : "as the folder's masks give it";
    if (own_split_ && !given_ && files.validation.empty())
      text += ", with an eighth of the training links drawn to validate";
    const auto origin = [](const std::string& file, const char* otherwise) {
      return file.empty() ? otherwise : "supplied";
    };
    text += fmt::format("; training negatives {}", origin(files.training_negatives, "drawn each epoch"));
    if (!parts_.validation.positives.empty())
      text += fmt::format(", validation negatives {}", origin(files.validation_negatives, "drawn once"));
    if (!parts_.test.positives.empty())
      text += fmt::format(", test negatives {}",
                          origin(files.test_negatives, two_hop_ ? "two steps away" : "drawn once"));
    if (request_.supervision_share > 0) text += "; the supervised links carry no messages";
    return text;
  }

  const LinkSplitRequest& request_;
  const Relation& link_;
  bool given_, own_split_, two_hop_ = false;
  LinkSplit split_;
  LinkParts parts_;
  PairSpace seen_;
};

}  // namespace

std::int32_t link_relation(const Graph& graph, const std::string& name) {
  std::vector<std::string> names(graph.relations.size());
  std::ranges::transform(graph.relations, names.begin(), &Relation::name);
  const std::string& wanted = name.empty() ? graph.link : name;
  if (wanted.empty()) {
    if (names.size() == 1) return 0;
    throw InputError(
        "{}: say which relation to predict, with --link or the manifest's `link`; choose from {}", graph.name,
        listed(names));
  }
  const auto matches = std::ranges::count(names, wanted);
  if (matches == 0)
    throw InputError("--link: no relation is called {}; {}", shown(wanted), suggestion(wanted, names));
  if (matches > 1) {
    throw InputError("{}: {} relations are called {}; give the one to predict a `name` of its own",
                     graph.name, matches, shown(wanted));
  }
  return static_cast<std::int32_t>(std::ranges::find(names, wanted) - names.begin());
}

std::vector<std::int32_t> link_targets(const Graph& graph, const std::string& name) {
  std::vector<std::int32_t> targets;
  for (std::int32_t index = 0; index < std::ssize(graph.relations); ++index) {
    if (graph.relations[index].held_out) targets.push_back(index);
  }
  return targets.empty() || !name.empty() || !graph.link.empty() ? std::vector{link_relation(graph, name)}
                                                                 : targets;
}

bool has_own_split(const Graph& graph, std::int32_t relation) {
  const SplitFiles& files = graph.relations[relation].split;
  return !files.validation.empty() || !files.test.empty() || graph.relations[relation].held_out;
}

LinkSplit split_links(const Graph& graph, const LinkSplitRequest& request) {
  return std::move(split_links(graph, {request.relation}, request).front());
}

std::vector<LinkSplit> split_links(const Graph& graph, const std::vector<std::int32_t>& targets,
                                   LinkSplitRequest request) {
  std::vector<LinkSplit> splits;
  request.relation = targets.front();
  if (!graph.relations[request.relation].held_out) {
    splits.push_back(LinkSplitter(graph, request).split());
    return splits;
  }
  Graph messages = graph;
  std::vector<std::string> notes;
  std::vector<LinkParts> given = take_given_links(messages, targets, request.seed, notes);
  for (std::size_t index = 0; index < targets.size(); ++index) {
    request.relation = targets[index];
    LinkSplit& split = splits.emplace_back(LinkSplitter(messages, request, std::move(given[index])).split());
    messages = std::exchange(split.messages, {});
    for (const NodeType& type : messages.node_types)
      split.messages.node_types.push_back({.name = type.name, .count = type.count, .ids = type.ids});
  }
  splits.front().messages = std::move(messages);
  splits.front().notes.insert(splits.front().notes.begin(), notes.begin(), notes.end());
  return splits;
}

}  // namespace metafuse
