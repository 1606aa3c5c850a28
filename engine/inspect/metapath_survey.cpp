#include "engine/inspect/metapath_survey.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <utility>

#include "engine/inspect/fingerprint.h"
#include "kernels/math/random.h"

namespace metafuse {
namespace {

constexpr std::size_t kWalksTogether = 64;
/// A node's difference from its peers is averaged over at most this many times the sample's size.
constexpr std::size_t kPeersPerSampledNode = 4;

std::vector<double> lots_by_id(const NodeType& type, std::uint64_t seed) {
  const RandomSource source{.seed = seed, .stream = UINT32_MAX};
  std::vector<double> lots(type.count);
  for (std::int32_t node = 0; node < type.count; ++node) {
    const RandomWords words = source.draw(Purpose::neighbour_sample, fingerprint(type.id(node)));
    lots[node] = std::ldexp(words.v[0], -32) + std::ldexp(words.v[1] + 1.0, -64);
  }
  return lots;
}

std::vector<std::int32_t> in_order_of_lots(std::span<const std::int32_t> nodes,
                                           const std::vector<double>& lots) {
  std::vector<std::int32_t> ordered(nodes.begin(), nodes.end());
  std::ranges::sort(ordered, {}, [&](std::int32_t node) { return lots[node]; });
  return ordered;
}

/// Counts for each bit how many words have it set. Plane p holds bit p of all 64 counts, so that adding a
/// word takes a few operations however many of its bits are set.
class BitTally {
 public:
  void add(std::uint64_t word) {
    for (std::size_t plane = 0; word != 0; ++plane) {
      const std::uint64_t carry = planes_[plane] & word;
      planes_[plane] ^= word;
      word = carry;
    }
  }

  std::int32_t count(std::size_t bit) const {
    std::uint64_t count = 0;
    for (std::size_t plane = 0; plane < planes_.size(); ++plane)
      count |= (planes_[plane] >> bit & 1U) << plane;
    return static_cast<std::int32_t>(count);
  }

 private:
  std::array<std::uint64_t, 31> planes_{};
};

}  // namespace

double MetapathFigures::signal() const {
  if (!agreement) return 0;
  const double signal =
      std::max(0.0, agreement->value - 1 / std::sqrt(agreement->basis)) * agreement->with_peers;
  // So that the order in which labels were summed cannot break a tie.
  return std::round(signal * 1e6) / 1e6;
}

MetapathSurvey::MetapathSurvey(const Graph& graph, std::int32_t target,
                               std::span<const std::int32_t> training_nodes, const SurveyOptions& options)
    : index_(graph),
      target_(target),
      options_(options),
      lots_(lots_by_id(graph.node_types[target], options.seed)),
      labels_(graph.node_types[target], in_order_of_lots(training_nodes, lots_)),
      walks_at_(std::ranges::max_element(graph.node_types, {}, &NodeType::count)->count),
      bound_at_(walks_at_.size()) {}

const MetapathFigures& MetapathSurvey::measure(const std::vector<Hop>& hops) {
  if (const auto found = measured_.find(hops); found != measured_.end()) return found->second;
  MetapathFigures figures{metapath_along(graph(), target_, hops)};
  std::vector<Start> starts = starts_of(hops);
  figures.covered = static_cast<std::int32_t>(starts.size());
  for (const Start start : starts)
    figures.training_covered += labels_.member(start.node) != TrainingLabels::kNoMember ? 1 : 0;
  if (labels_.vary()) figures.agreement = agreement(starts, figures.metapath);
  measure_size(std::move(starts), figures);
  return measured_.emplace(hops, std::move(figures)).first->second;
}

std::vector<std::int32_t> MetapathSurvey::covered_nodes(const std::vector<Hop>& hops) {
  std::vector<std::int32_t> nodes;
  for (const Start start : starts_of(hops)) nodes.push_back(start.node);
  return nodes;
}

// A node reaches no more nodes than it has paths, nor more than the last hop has ends.
std::vector<MetapathSurvey::Start> MetapathSurvey::starts_of(const std::vector<Hop>& hops) {
  const std::int64_t ends = std::ssize(index_[reversed(hops.back())].starts());
  std::vector<Start> starts;
  const HopLists& last = index_[hops.back()];
  for (const std::int32_t node : last.starts())
    starts.push_back({node, static_cast<std::int32_t>(last.neighbours(node).size())});
  for (std::size_t hop = hops.size() - 1; hop-- > 0;) {
    const std::vector<Start> onwards = std::exchange(starts, {});
    for (const Start start : onwards) bound_at_[start.node] = start.bound;
    const HopLists& lists = index_[hops[hop]];
    for (const std::int32_t node : lists.starts()) {
      std::int64_t paths = 0;
      for (const std::int32_t next : lists.neighbours(node)) paths += bound_at_[next];
      if (paths > 0) starts.push_back({node, static_cast<std::int32_t>(std::min(paths, ends))});
    }
    for (const Start start : onwards) bound_at_[start.node] = 0;
  }
  return starts;
}

std::vector<MetapathSurvey::Reached> MetapathSurvey::walk(std::span<const std::int32_t> starts,
                                                          const std::vector<Hop>& hops) {
  std::vector<Reached> frontier;
  frontier.reserve(starts.size());
  for (std::size_t bit = 0; bit < starts.size(); ++bit)
    frontier.push_back({starts[bit], std::uint64_t{1} << bit});
  for (const Hop hop : hops) frontier = step(frontier, hop);
  return frontier;
}

std::vector<MetapathSurvey::Reached> MetapathSurvey::step(const std::vector<Reached>& frontier, Hop hop) {
  const HopLists& lists = index_[hop];
  const std::vector<std::int32_t>& ends = index_[reversed(hop)].starts();
  std::size_t edges = 0;
  for (const auto [node, walks] : frontier) {
    const std::span<const std::int32_t> neighbours = lists.neighbours(node);
    edges += neighbours.size();
    for (const std::int32_t next : neighbours) walks_at_[next] |= walks;
  }
  std::vector<Reached> arrived;
  arrived.reserve(std::min(edges, ends.size()));
  const auto collect = [&](std::span<const std::int32_t> nodes) {
    for (const std::int32_t node : nodes) {
      if (walks_at_[node] != 0) arrived.push_back({node, std::exchange(walks_at_[node], 0)});
    }
  };
  // A large frontier is listed in the nodes' order, so that the next hop reads its lists in order.
  if (8 * edges > ends.size()) {
    collect(ends);
  } else {
    for (const Reached start : frontier) collect(lists.neighbours(start.node));
  }
  return arrived;
}

std::int32_t MetapathSurvey::capped(std::int32_t neighbours) const {
  return options_.max_neighbours > 0 ? std::min(neighbours, options_.max_neighbours) : neighbours;
}

void MetapathSurvey::measure_size(std::vector<Start> starts, MetapathFigures& figures) {
  const Metapath& metapath = figures.metapath;
  const bool symmetric = metapath.hops == reversed(metapath.hops);
  if (metapath.hops.size() == 1) {
    const HopLists& lists = index_[metapath.hops[0]];
    for (const auto [node, degree] : starts) {
      const bool gains_loop = symmetric && !std::ranges::binary_search(lists.neighbours(node), node);
      figures.pairs += capped(degree + (gains_loop ? 1 : 0));
    }
  } else {
    figures.size_estimated = starts.size() > sample_size();
    figures.pairs = std::round(sampled_pairs(std::move(starts), metapath.hops));
  }
  const auto list_bytes = [&](std::int32_t type) {
    return 4 * figures.pairs + 8 * (graph().node_types[type].count + 1.0);
  };
  const bool own_transpose = symmetric && options_.max_neighbours == 0;
  figures.bytes = list_bytes(target_) + (own_transpose ? 0 : list_bytes(metapath.source()));
}

// Priority sampling: a node's chance follows its bound, so the few nodes at a hub, which may hold most of the
// pairs, are not missed. The sample then says what share of the bounds' known sum is really reached.
double MetapathSurvey::sampled_pairs(std::vector<Start> starts, const std::vector<Hop>& hops) {
  std::int64_t all_bounds = 0;
  for (Start& start : starts) {
    start.bound = capped(start.bound);
    all_bounds += start.bound;
  }
  const auto priority = [&](Start start) { return start.bound / lots_[start.node]; };
  double threshold = 0;
  if (starts.size() > sample_size()) {
    std::ranges::partial_sort(starts, starts.begin() + options_.sample + 1, std::greater(), priority);
    threshold = priority(starts[options_.sample]);
    starts.resize(options_.sample);
  }
  double pairs = 0;
  double bounds = 0;
  for (std::size_t first = 0; first < starts.size(); first += kWalksTogether) {
    const auto batch = std::span(starts).subspan(first, std::min(kWalksTogether, starts.size() - first));
    std::vector<std::int32_t> nodes(batch.size());
    std::ranges::transform(batch, nodes.begin(), &Start::node);
    BitTally ends;
    for (const Reached end : walk(nodes, hops)) ends.add(end.walks);
    for (std::size_t bit = 0; bit < batch.size(); ++bit) {
      const double stands_for = std::max(1.0, threshold / batch[bit].bound);
      pairs += stands_for * capped(ends.count(bit));
      bounds += stands_for * batch[bit].bound;
    }
  }
  return starts.empty() ? 0 : pairs * (static_cast<double>(all_bounds) / bounds);
}

std::vector<MetapathSurvey::Reached> MetapathSurvey::members_among(const std::vector<Reached>& ends) {
  std::vector<Reached> members;
  for (const auto [node, walks] : ends) {
    if (const std::int32_t member = labels_.member(node); member != TrainingLabels::kNoMember)
      members.push_back({member, walks});
  }
  if (16 * std::ssize(members) < labels_.size()) {
    std::ranges::sort(members, {}, &Reached::node);
    return members;
  }
  for (const auto [member, walks] : members) walks_at_[member] = walks;
  members.clear();
  for (std::int32_t member = 0; member < labels_.size(); ++member) {
    if (walks_at_[member] != 0) members.push_back({member, std::exchange(walks_at_[member], 0)});
  }
  return members;
}

std::optional<LabelAgreement> MetapathSurvey::agreement(const std::vector<Start>& starts,
                                                        const Metapath& metapath) {
  if (metapath.source() != target_) return measure(there_and_back(metapath.hops)).agreement;
  std::vector<std::int32_t> members;
  for (const Start start : starts) {
    if (const std::int32_t member = labels_.member(start.node); member != TrainingLabels::kNoMember)
      members.push_back(member);
  }
  const double covered_share = static_cast<double>(members.size()) / labels_.size();
  LabelAgreement result{.estimated = members.size() > sample_size()};
  std::ranges::sort(members);
  members.resize(std::min(members.size(), sample_size()));

  double found = 0;
  double by_chance = 0;
  for (std::size_t first = 0; first < members.size(); first += kWalksTogether) {
    const auto batch = std::span(members).subspan(first, std::min(kWalksTogether, members.size() - first));
    std::vector<std::int32_t> nodes(batch.size());
    std::ranges::transform(batch, nodes.begin(), [&](std::int32_t member) { return labels_.node(member); });
    std::array<double, kWalksTogether> differences{};
    std::array<std::size_t, kWalksTogether> counts{};
    std::uint64_t satisfied = 0;
    for (const auto [peer, walks] : members_among(walk(nodes, metapath.hops))) {
      result.estimated |= (walks & satisfied) != 0;
      for (std::uint64_t left = walks & ~satisfied; left != 0; left &= left - 1) {
        const int bit = std::countr_zero(left);
        if (batch[bit] == peer) continue;
        differences[bit] += labels_.difference(batch[bit], peer);
        if (++counts[bit] == kPeersPerSampledNode * sample_size()) satisfied |= std::uint64_t{1} << bit;
      }
    }
    for (std::size_t bit = 0; bit < batch.size(); ++bit) {
      if (counts[bit] == 0) continue;
      ++result.basis;
      found += differences[bit] / static_cast<double>(counts[bit]);
      by_chance += labels_.chance_difference(batch[bit]);
    }
  }
  if (result.basis == 0) return std::nullopt;
  result.value = 1 - found / by_chance;
  result.with_peers = covered_share * result.basis / static_cast<double>(members.size());
  return result;
}

}  // namespace metafuse
