#include "engine/graph/device_instances.h"

#include <numeric>

#include "engine/byte_size.h"
#include "engine/graph/instance_sample.h"
#include "kernels/host_threads.h"

namespace metafuse {
namespace {

constexpr int64_t kTargetsPerDraw = 256;

/// Three lists of pairs, and the backward pass's scratch at the usual number of heads.
constexpr double kBytesPerPair = 12 + 64;

/// Appends the distinct rows of one target's instances, ascending, and replaces each node with its row's
/// place among them.
void number_pairs(std::span<int32_t> nodes, std::span<const int32_t> first_rows, std::vector<int32_t>& rows) {
  const size_t length = first_rows.size() - 1;
  const size_t earlier = rows.size();
  std::vector<std::pair<int32_t, size_t>> uses;
  for (size_t place = 0; place < length; ++place) {
    uses.clear();
    for (size_t at = place; at < nodes.size(); at += length)
      uses.emplace_back(first_rows[place] + nodes[at], at);
    if (!std::ranges::is_sorted(uses)) std::ranges::sort(uses);
    for (const auto& [row, at] : uses) {
      if (rows.size() == earlier || rows.back() != row) rows.push_back(row);
      nodes[at] = static_cast<int32_t>(rows.size() - 1 - earlier);
    }
  }
}

/// The pairs' numbers, in the order of their rows and then of their targets.
std::vector<int32_t> pairs_by_row(const SparseMatrix& pairs) {
  std::vector<int32_t> next(size_t{1} + pairs.columns);
  for (const int32_t row : pairs.indices) ++next[row + 1];
  std::partial_sum(next.begin(), next.end(), next.begin());
  std::vector<int32_t> numbers(pairs.indices.size());
  for (int32_t pair = 0; const int32_t row : pairs.indices) numbers[next[row]++] = pair++;
  return numbers;
}

void refuse_too_many_instances(const Metapath& metapath, double instances, const SubgraphLimits& limits) {
  const double members = instances * static_cast<double>(metapath.types.size());
  const double bytes = 4 * members + kBytesPerPair * instances;
  if (members <= INT32_MAX && bytes <= static_cast<double>(limits.bytes)) return;
  throw SubgraphTooLarge(
      "metapath {} keeps {:.0f} instances, which need about {}, but {}. Use --max-neighbours {} to sample "
      "each "
      "node's instances, or leave this metapath out",
      metapath.name, instances, byte_size(bytes),
      members > INT32_MAX
          ? "can hold at most 2,147,483,647 nodes in all"
          : fmt::format("only {} of memory is left", byte_size(static_cast<double>(limits.bytes))),
      limits.max_neighbours > 0 ? "with a lower number" : "N");
}

}  // namespace

DeviceInstances::DeviceInstances(Backend& backend, const Graph& graph, const Metapath& metapath,
                                 const SubgraphLimits& limits, int32_t threads)
    : metapath_(metapath), first_rows_{0} {
  const Stage stage(backend, "sample instances");
  for (const int32_t type : metapath.types) {
    if (graph.node_types[type].count > INT32_MAX - rows())
      throw SubgraphTooLarge("the types on metapath {} have too many nodes; use a shorter one",
                             metapath.name);
    first_rows_.push_back(rows() + graph.node_types[type].count);
  }
  const InstanceSampler sampler(graph, metapath, limits);
  const int32_t targets = graph.node_types[metapath.target()].count;
  double instances = 0;
  for (int32_t target = 0; target < targets; ++target) instances += static_cast<double>(sampler.kept(target));
  refuse_too_many_instances(metapath, instances, limits);
  std::vector<int64_t> offsets{0};
  for (int32_t target = 0; target < targets; ++target) {
    offsets.push_back(offsets.back() + sampler.kept(target));
    most_instances_ = std::max(most_instances_, sampler.kept(target));
  }

  const int64_t length = std::ssize(metapath.types);
  std::vector<int32_t> members(offsets.back() * length);
  SparseMatrix pairs{targets, rows(), std::vector<int64_t>(size_t{1} + targets)};
  std::vector<std::vector<int32_t>> rows_of_draw(ceil_div(targets, kTargetsPerDraw));
  run_host_jobs(threads, std::ssize(rows_of_draw), [&](int64_t draw) {
    const int64_t end = std::min<int64_t>(targets, (draw + 1) * kTargetsPerDraw);
    std::vector<int32_t>& own_rows = rows_of_draw[draw];
    for (int64_t target = draw * kTargetsPerDraw; target < end; ++target) {
      std::vector<int32_t> nodes = sampler.sample(static_cast<int32_t>(target));
      const int64_t earlier = std::ssize(own_rows);
      number_pairs(nodes, first_rows_, own_rows);
      pairs.offsets[target + 1] = std::ssize(own_rows) - earlier;
      std::ranges::copy(nodes, members.begin() + offsets[target] * length);
    }
  });
  std::partial_sum(pairs.offsets.begin(), pairs.offsets.end(), pairs.offsets.begin());
  pairs.indices.reserve(pairs.offsets.back());
  for (std::vector<int32_t>& own_rows : rows_of_draw) pairs.indices.append_range(std::exchange(own_rows, {}));

  offsets_ = {backend, offsets};
  members_ = {backend, members};
  source_pairs_ = {backend, pairs_by_row(pairs)};
  by_target_ = {backend, pairs};
  by_source_ = by_target_.transposed(backend);
}

InstancePlan DeviceInstances::plan() const {
  return {.pairs = {by_target_.view(), by_source_.view()},
          .source_pairs = source_pairs_,
          .offsets = offsets_.data(),
          .length = static_cast<int32_t>(metapath_.types.size()),
          .members = members_,
          .most_instances = most_instances_};
}

int64_t DeviceInstances::bytes() const {
  return by_target_.bytes() + by_source_.bytes() + 4 * (source_pairs_.size() + members_.size()) +
         8 * offsets_.size();
}

}  // namespace metafuse
