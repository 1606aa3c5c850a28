// Each neighbour makes a group of the training nodes that it touches. A relation leaks if the groups are
// nearly pure. A node is compared only with others, so a neighbour of its own proves nothing, and with each
// of its groups in turn, so that many mildly pure groups cannot add up to a verdict.
#include "engine/inspect/label_leaks.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <tuple>

#include "engine/graph/metapath.h"
#include "engine/inspect/training_labels.h"

namespace metafuse {
namespace {

constexpr double kLeakExplains = 0.8;
/// A label is stored as one edge from each node. Nodes that are linked to each other, or through several
/// neighbours each, as co-authors are, are often alike for honest reasons.
constexpr double kLeakExplainsOfNetwork = 0.95, kNetworkDegree = 2;
/// Where few training nodes share a neighbour, or few have one, those that do must all but always agree.
constexpr double kUnanimous = 0.98, kLeastCoveredShare = 0.25;
/// Purity is luck unless chance would have given this much difference: over all nodes, or over only some.
constexpr double kLeastChanceOfAll = 4, kLeastChanceOfSome = 15;
constexpr std::int32_t kFewestTrainingNodes = 8;
constexpr std::size_t kMostLeakWarnings = 5;

struct LeakFinding {
  double explained = 0;
  std::string reason;  ///< Empty for no leak.
};

/// (neighbour, member)
using Memberships = std::vector<std::pair<std::int32_t, std::int32_t>>;

class GroupPurity {
 public:
  GroupPurity(const TrainingLabels& labels, Memberships memberships)
      : labels_(labels), group_(labels), tallies_(labels.size()), marked_(labels.columns()) {
    std::ranges::sort(memberships);
    memberships.erase(std::ranges::unique(memberships).begin(), memberships.end());
    memberships_ = static_cast<double>(memberships.size());
    std::vector<std::int32_t> members;
    for (std::size_t at = 0; at < memberships.size(); ++at) {
      members.push_back(memberships[at].second);
      tallies_[members.back()].covered = true;
      if (at + 1 < memberships.size() && memberships[at + 1].first == memberships[at].first) continue;
      if (members.size() > 1) add_group(members);
      members.clear();
    }
  }

  LeakFinding finding(bool among_labelled) {
    double found = 0;
    double by_chance = 0;
    std::vector<std::int32_t> unshared;
    std::vector<std::int32_t> uncovered;
    for (std::int32_t member = 0; member < labels_.size(); ++member) {
      const Tally& tally = tallies_[member];
      if (tally.groups > 0) {
        found += tally.difference / tally.groups;
        by_chance += labels_.chance_difference(member);
      } else {
        (tally.covered ? unshared : uncovered).push_back(member);
      }
    }
    const std::int64_t covered = labels_.size() - std::ssize(uncovered);
    const bool unanimous = by_chance >= kLeastChanceOfSome && 1 - found / by_chance >= kUnanimous &&
                           static_cast<double>(covered) >= kLeastCoveredShare * labels_.size();
    // Having an edge at all, or none, can be what gives the label away.
    add_as_group(unshared, found, by_chance);
    add_as_group(uncovered, found, by_chance);

    LeakFinding result{std::max(1 - found / by_chance, explained_by_markers())};
    const bool network = among_labelled || memberships_ > kNetworkDegree * static_cast<double>(covered);
    if (result.explained >= (network ? kLeakExplainsOfNetwork : kLeakExplains)) {
      result.reason =
          fmt::format("alone it accounts for {:.0f}% of the differences between {} training labels",
                      100 * result.explained, labels_.size());
    } else if (unanimous) {
      result.reason =
          fmt::format("the {} of {} training nodes that share a neighbour on it all but always agree",
                      covered - std::ssize(unshared), labels_.size());
    }
    return result;
  }

 private:
  struct Tally {
    double difference = 0;
    std::int32_t groups = 0;
    bool covered = false;
  };

  void add_group(const std::vector<std::int32_t>& members) {
    group_.assign(members);
    for (const std::int32_t member : members) {
      tallies_[member].difference += group_.difference_from_rest(member);
      ++tallies_[member].groups;
    }
    const auto inside = static_cast<double>(members.size());
    if (inside < 3 || inside == labels_.size()) return;
    for (const std::int32_t column : group_.columns()) {
      const double excess = group_.sum(column) - inside * labels_.column_mean(column);
      marked_[column] = std::max(marked_[column], excess * excess / (inside * (labels_.size() - inside)));
    }
  }

  void add_as_group(const std::vector<std::int32_t>& members, double& found, double& by_chance) {
    group_.assign(members);
    for (const std::int32_t member : members) {
      found += members.size() > 1 ? group_.difference_from_rest(member) : labels_.chance_difference(member);
      by_chance += labels_.chance_difference(member);
    }
  }

  /// A neighbour may stand for one class while a node has other neighbours, or other classes, besides.
  double explained_by_markers() const {
    // The best of many small groups fits a few labels by luck.
    if (labels_.size() < 4 * kFewestTrainingNodes) return 0;
    double explained = 0;
    double variance = 0;
    for (std::int32_t column = 0; column < labels_.columns(); ++column) {
      explained += marked_[column];
      variance += labels_.column_variance(column);
    }
    return explained / variance;
  }

  const TrainingLabels& labels_;
  TrainingLabels::Group group_;
  double memberships_ = 0;
  std::vector<Tally> tallies_;
  std::vector<double> marked_;  ///< For each column, the most of its variance that one group explains.
};

LeakFinding leak_along(const Graph& graph, Hop hop, const TrainingLabels& labels) {
  Memberships memberships;
  const auto [from, to] = hop_edges(graph, hop);
  for (std::size_t edge = 0; edge < from.size(); ++edge) {
    const std::int32_t member = labels.member(from[edge]);
    if (member == TrainingLabels::kNoMember) continue;
    memberships.emplace_back(to[edge], member);
    // So that two training nodes which are linked directly share a group.
    if (hop.direction == Direction::both) memberships.emplace_back(from[edge], member);
  }
  if (memberships.empty()) return {};
  const bool among_labelled = hop_end(graph, hop) == hop_end(graph, reversed(hop)) &&
                              std::ranges::any_of(memberships, [&](const auto& membership) {
                                return labels.member(membership.first) != TrainingLabels::kNoMember;
                              });
  return GroupPurity(labels, std::move(memberships)).finding(among_labelled);
}

bool enough_to_judge(const TrainingLabels& labels) {
  double by_chance = 0;
  for (std::int32_t member = 0; member < labels.size(); ++member)
    by_chance += labels.chance_difference(member);
  return labels.size() >= kFewestTrainingNodes && by_chance >= kLeastChanceOfAll;
}

}  // namespace

std::vector<RelationEvidence> label_evidence(const Graph& graph, std::int32_t type,
                                             std::span<const std::int32_t> training_nodes) {
  const TrainingLabels labels(graph.node_types[type], training_nodes);
  std::vector<RelationEvidence> all;
  if (!enough_to_judge(labels)) return all;
  for (const Hop hop : hops_from(graph, type)) {
    LeakFinding worst = leak_along(graph, hop, labels);
    if (hop.direction == Direction::both) {
      for (const Direction direction : {Direction::forward, Direction::backward}) {
        LeakFinding one_way = leak_along(graph, {hop.relation, direction}, labels);
        if (std::pair(!one_way.reason.empty(), one_way.explained) >
            std::pair(!worst.reason.empty(), worst.explained))
          worst = std::move(one_way);
      }
    }
    RelationEvidence& evidence = all.emplace_back(hop.relation, std::round(worst.explained * 1e6) / 1e6);
    if (worst.reason.empty()) continue;
    evidence.warning = fmt::format(
        "the relation {0} may give away the labels of {1}: {2}. If it was made from the labels, or will not "
        "be "
        "known for the nodes to predict, use --drop-relations {0}",
        graph.relations[hop.relation].name, graph.node_types[type].name, worst.reason);
  }
  std::ranges::sort(all, {}, [&](const RelationEvidence& evidence) {
    return std::tuple(evidence.warning.empty(), -evidence.explained,
                      std::string_view(graph.relations[evidence.relation].name), evidence.relation);
  });
  return all;
}

std::vector<std::string> leak_warnings(const Graph& graph, std::int32_t type,
                                       std::span<const std::int32_t> training_nodes) {
  std::vector<std::string> warnings;
  for (RelationEvidence& evidence : label_evidence(graph, type, training_nodes)) {
    if (!evidence.warning.empty()) warnings.push_back(std::move(evidence.warning));
  }
  if (warnings.size() > kMostLeakWarnings) {
    const std::size_t more = warnings.size() - kMostLeakWarnings;
    warnings.resize(kMostLeakWarnings);
    warnings.push_back(
        fmt::format("{} more relations may give the labels away; inspect_graph lists them", more));
  }
  return warnings;
}

}  // namespace metafuse
