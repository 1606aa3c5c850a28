#include "engine/graph/instance_sample.h"

#include <algorithm>
#include <cmath>
#include <random>
#include <ranges>

#include "engine/host_random.h"

namespace metafuse {
namespace {

/// A pool holds this many times the cap.
constexpr int64_t kPoolPerKept = 4;

double instance_weight(double sharing_its_end) { return 1 / std::sqrt(std::sqrt(sharing_its_end)); }

std::span<const int32_t> listed_in_row(const SparseMatrix& matrix, int32_t row) {
  return {matrix.indices.begin() + matrix.offsets[row], matrix.indices.begin() + matrix.offsets[row + 1]};
}

/// Adds draws until `size` differ, and leaves them ascending.
std::vector<int64_t> distinct_draws(int64_t size, const auto& draw) {
  std::vector<int64_t> numbers;
  while (std::ssize(numbers) < size) {
    const int64_t sorted = std::ssize(numbers);
    while (std::ssize(numbers) < size) numbers.push_back(draw());
    std::sort(numbers.begin() + sorted, numbers.end());
    std::ranges::inplace_merge(numbers, numbers.begin() + sorted);
    numbers.erase(std::ranges::unique(numbers).begin(), numbers.end());
  }
  return numbers;
}

std::vector<int64_t> first_numbers(int64_t count) {
  return std::views::iota(int64_t{0}, count) | std::ranges::to<std::vector>();
}

}  // namespace

/// One target's random numbers.
class InstanceSampler::Draws {
 public:
  Draws(const RandomWords& key, int64_t instances)
      : random_({uint64_t{key.v[0]} << 32U | key.v[1], key.v[2]}, Purpose::neighbour_sample),
        numbers_(0, instances - 1) {}

  int64_t instances() const { return numbers_.max() + 1; }
  int64_t number() { return numbers_(random_); }
  /// Between zero and one, and neither.
  double fraction() { return (random_() + 0.5) * 0x1p-32; }

 private:
  HostRandom random_;
  std::uniform_int_distribution<int64_t> numbers_;
};

int64_t InstanceSampler::Step::walks_from(int32_t node) const {
  return edges.offsets[node + 1] > edges.offsets[node] ? ends[edges.offsets[node + 1] - 1] : 0;
}

InstanceSampler::InstanceSampler(const Graph& graph, const Metapath& metapath, const SubgraphLimits& limits)
    : steps_(metapath.hops.size()),
      cap_(limits.max_neighbours > 0 ? limits.max_neighbours : INT64_MAX),
      random_(limits.random) {
  // A sample depends on the metapath and the seed, and not on which other metapaths are in use.
  for (const unsigned char letter : metapath.name) random_.stream = hash_word(random_.stream, letter);
  for (size_t hop = steps_.size(); hop-- > 0;) {
    auto& [edges, ends] = steps_[hop];
    edges = adjacency(graph, metapath.hops[hop]);
    ends.reserve(edges.indices.size());
    for (int32_t node = 0; node < edges.rows; ++node) {
      int64_t walks = 0;
      for (const int32_t next : listed_in_row(edges, node)) {
        const int64_t onwards = hop + 1 < steps_.size() ? steps_[hop + 1].walks_from(next) : 1;
        if (onwards > INT64_MAX - walks) {
          throw InputError("metapath {} has more than 2^63 instances from one node; use a shorter one",
                           metapath.name);
        }
        ends.push_back(walks += onwards);
      }
    }
  }
  if (steps_.size() == 2) last_hop_back_ = adjacency(graph, reversed(metapath.hops[1]));
}

int64_t InstanceSampler::kept(int32_t target) const { return std::min(cap_, steps_[0].walks_from(target)); }

int32_t InstanceSampler::follow(int32_t target, int64_t number, std::span<int32_t> nodes) const {
  int32_t node = target;
  if (!nodes.empty()) nodes[0] = node;
  for (const auto& [hop, step] : std::views::enumerate(steps_)) {
    const int64_t first = step.edges.offsets[node];
    int64_t edge = first + number;
    if (hop + 1 < std::ssize(steps_)) {
      const auto ends = step.ends.begin();
      edge = std::upper_bound(ends + first, ends + step.edges.offsets[node + 1], number) - ends;
      if (edge > first) number -= ends[edge - 1];
    }
    node = step.edges.indices[edge];
    if (!nodes.empty()) nodes[hop + 1] = node;
  }
  return node;
}

int64_t InstanceSampler::two_hop_walks(int32_t target, int32_t end) const {
  std::span<const int32_t> shorter = listed_in_row(steps_[0].edges, target);
  if (shorter.size() == 1) return 1;
  std::span<const int32_t> longer = listed_in_row(last_hop_back_, end);
  if (shorter.size() > longer.size()) std::swap(shorter, longer);
  return std::ranges::count_if(shorter,
                               [&](int32_t node) { return std::ranges::binary_search(longer, node); });
}

std::vector<int64_t> InstanceSampler::draw_by_rejection(int32_t target, Draws& draws) const {
  return distinct_draws(cap_, [&] {
    while (true) {
      const int64_t number = draws.number();
      const int64_t sharing = steps_.size() == 2 ? two_hop_walks(target, follow(target, number)) : 1;
      if (sharing == 1 || draws.fraction() < instance_weight(static_cast<double>(sharing))) return number;
    }
  });
}

// Each instance waits for a time that is exponential at its weight, and the first to come are kept.
std::vector<int64_t> InstanceSampler::draw_from_pool(int32_t target, Draws& draws) const {
  const int64_t all = draws.instances();
  const int64_t size = std::min(all, kPoolPerKept * cap_);
  std::vector<int64_t> pool;
  if (all < 2 * size) {
    // Draws that must differ would mostly repeat.
    pool = first_numbers(all);
  } else {
    pool = distinct_draws(size, [&] { return draws.number(); });
  }
  std::vector<std::pair<int32_t, int64_t>> by_end;
  by_end.reserve(pool.size());
  for (const int64_t number : pool) by_end.emplace_back(follow(target, number), number);
  std::ranges::sort(by_end);

  const double stands_for = static_cast<double>(all - 1) / static_cast<double>(pool.size() - 1);
  std::vector<std::pair<double, int64_t>> arrivals;
  arrivals.reserve(pool.size());
  for (const auto& sharing :
       by_end | std::views::chunk_by([](auto a, auto b) { return a.first == b.first; })) {
    const double weight = instance_weight(1 + static_cast<double>(sharing.size() - 1) * stands_for);
    for (const int64_t number : sharing | std::views::values)
      arrivals.emplace_back(-std::log(draws.fraction()) / weight, number);
  }
  std::ranges::nth_element(arrivals, arrivals.begin() + cap_);
  auto numbers = arrivals | std::views::take(cap_) | std::views::values | std::ranges::to<std::vector>();
  std::ranges::sort(numbers);
  return numbers;
}

std::vector<int32_t> InstanceSampler::sample(int32_t target) const {
  const int64_t all = steps_[0].walks_from(target);
  std::vector<int64_t> numbers;
  if (all <= cap_) {
    numbers = first_numbers(all);
  } else {
    Draws draws(random_.draw(Purpose::neighbour_sample, target), all);
    numbers = steps_.size() <= 2 && all > kPoolPerKept * cap_ ? draw_by_rejection(target, draws)
                                                              : draw_from_pool(target, draws);
  }
  const size_t length = steps_.size() + 1;
  std::vector<int32_t> nodes(numbers.size() * length);
  for (size_t index = 0; index < numbers.size(); ++index)
    follow(target, numbers[index], std::span(nodes).subspan(index * length, length));
  return nodes;
}

}  // namespace metafuse
