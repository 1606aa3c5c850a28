#include "engine/graph/device_tiles.h"

#include <bit>
#include <numeric>
#include <ranges>

namespace metafuse {
namespace {

/// A smaller subgraph's sweeps are a small part of an epoch.
constexpr int64_t kFewestTiledEdges = 1 << 16;
/// Above this share of all pairs, a bit for each pair takes less memory than the edges do.
constexpr double kLeastDensity = 1.0 / 16;
/// The rows, next in the order of their signatures, among which a tile finds its nearest.
constexpr int64_t kRowsCompared = 24;

/// A bit for each pair.
class PairBits {
 public:
  PairBits(Backend& backend, const Csr& edges)
      : rows_(edges.rows), words_(ceil_div(edges.columns, 64)), bits_(rows_ * words_) {
    constexpr int64_t kRowsAtOnce = 256;
    const auto offsets = download(backend, View<const int64_t>{edges.offsets, rows_ + 1});
    for (int64_t first = 0; first < rows_; first += kRowsAtOnce) {
      const int64_t end = std::min(rows_, first + kRowsAtOnce);
      const auto ids =
          download(backend, edges.neighbours.slice(offsets[first], offsets[end] - offsets[first]));
      for (int64_t row = first; row < end; ++row) {
        uint64_t* words = &bits_[row * words_];
        uint64_t word = 0;  // Ids ascend, so it holds all of their word so far, with no wait for memory.
        uint32_t index = 0;
        for (const uint32_t id :
             std::span(ids).subspan(offsets[row] - offsets[first], offsets[row + 1] - offsets[row])) {
          word = (id / 64 == index ? word : 0) | uint64_t{1} << (id % 64);
          index = id / 64;
          words[index] = word;
        }
      }
    }
  }

  int64_t rows() const { return rows_; }
  int64_t words() const { return words_; }
  std::span<const uint64_t> row(int64_t index) const { return {&bits_[index * words_], size_t(words_)}; }
  bool has(int64_t index, int64_t column) const {
    return (row(index)[column / 64] >> (column % 64) & 1) != 0;
  }

 private:
  int64_t rows_, words_;
  std::vector<uint64_t> bits_;
};

int64_t bits_apart(std::span<const uint64_t> a, std::span<const uint64_t> b) {
  return std::transform_reduce(a.begin(), a.end(), b.begin(), int64_t{0}, std::plus{},
                               [](uint64_t x, uint64_t y) { return std::popcount(x ^ y); });
}

/// Orders the rows by the columns that divide them most evenly, and then so that equal rows are together.
std::vector<int32_t> rows_by_signature(const PairBits& bits) {
  constexpr int64_t kSampledRows = 128;
  std::vector<int32_t> counts(bits.words() * 64);
  for (int64_t sample = 0; sample < kSampledRows; ++sample) {
    for (int64_t column = 0; column < std::ssize(counts); ++column)
      counts[column] += bits.has(sample * bits.rows() / kSampledRows, column) ? 1 : 0;
  }
  auto columns = std::views::iota(int64_t{0}, std::ssize(counts)) | std::ranges::to<std::vector>();
  std::ranges::stable_sort(columns, {}, [&](int64_t c) { return std::abs(2 * counts[c] - kSampledRows); });
  std::vector<uint64_t> signatures(bits.rows());
  for (int64_t row = 0; row < bits.rows(); ++row) {
    for (const int64_t column : columns | std::views::take(64))
      signatures[row] = signatures[row] << 1 | (bits.has(row, column) ? 1 : 0);
  }
  std::vector<int32_t> order(bits.rows());
  std::ranges::iota(order, 0);
  std::ranges::stable_sort(order, [&](int32_t a, int32_t b) {
    return signatures[a] != signatures[b] ? signatures[a] < signatures[b]
                                          : std::ranges::lexicographical_compare(bits.row(a), bits.row(b));
  });
  return order;
}

/// Moves the nearest rows up behind each tile's first, and returns the tiles' offsets.
std::vector<int64_t> gather_tiles(const PairBits& bits, std::vector<int32_t>& order) {
  std::vector<int64_t> offsets{0};
  std::vector<uint64_t> joined;
  for (int64_t first = 0; first < bits.rows(); first += Tiles::kRows) {
    joined.assign_range(bits.row(order[first]));
    for (int64_t place = first + 1; place < std::min(first + Tiles::kRows, bits.rows()); ++place) {
      int64_t nearest = place;
      int64_t least = INT64_MAX;
      for (int64_t other = place; other < std::min(place + kRowsCompared, bits.rows()) && least > 0;
           ++other) {
        if (const int64_t apart = bits_apart(joined, bits.row(order[other])); apart < least)
          std::tie(nearest, least) = std::pair(other, apart);
      }
      std::swap(order[place], order[nearest]);
      std::ranges::transform(joined, bits.row(order[place]), joined.begin(), std::bit_or{});
    }
    offsets.push_back(std::ranges::fold_left(joined | std::views::transform(std::popcount<uint64_t>),
                                             offsets.back(), std::plus{}));
  }
  return offsets;
}

/// Adds the slots of the tile that has these rows.
void list_slots(const PairBits& bits, std::span<const int32_t> rows, std::vector<int32_t>& slots) {
  for (int64_t index = 0; index < bits.words(); ++index) {
    uint64_t words[Tiles::kRows] = {};
    for (size_t place = 0; place < rows.size(); ++place) words[place] = bits.row(rows[place])[index];
    for (uint64_t any = std::ranges::fold_left(words, uint64_t{0}, std::bit_or{}); any != 0; any &= any - 1) {
      const int bit = std::countr_zero(any);
      uint64_t slot = static_cast<uint64_t>(index * 64 + bit) << Tiles::kRows;
      for (int place = 0; place < Tiles::kRows; ++place) slot |= (words[place] >> bit & 1) << place;
      slots.push_back(static_cast<int32_t>(slot));
    }
  }
}

}  // namespace

DeviceTiles::DeviceTiles(Backend& backend, const DeviceCsr& edges, int64_t most_bytes) {
  const Csr& csr = edges.view();
  const auto edge_count = static_cast<double>(edges.edge_count());
  if (edges.edge_count() < kFewestTiledEdges || edge_count < kLeastDensity * csr.rows * csr.columns ||
      edges.edge_count() / Tiles::kRows * 4 > most_bytes || csr.columns > INT32_MAX >> Tiles::kRows)
    return;
  const PairBits bits(backend, csr);
  std::vector<int32_t> order = rows_by_signature(bits);
  const std::vector<int64_t> offsets = gather_tiles(bits, order);
  const int64_t bytes = offsets.back() * 4 + std::ssize(offsets) * (8 + 4 * Tiles::kRows);
  if (edge_count < backend.least_tile_fill() * Tiles::kRows * static_cast<double>(offsets.back()) ||
      bytes > most_bytes)
    return;

  Buffer<int32_t> slots(backend, offsets.back());
  constexpr size_t kSlotsAtOnce = 1 << 16;
  std::vector<int32_t> listed;
  for (const auto [tile, rows] : order | std::views::chunk(Tiles::kRows) | std::views::enumerate) {
    list_slots(bits, rows, listed);
    if (listed.empty() || (listed.size() < kSlotsAtOnce && offsets[tile + 1] < offsets.back())) continue;
    backend.upload(slots.data() + offsets[tile + 1] - listed.size(), listed.data(), listed.size() * 4);
    listed.clear();
  }
  slots_ = {backend, csr.columns << Tiles::kRows, Buffer<int64_t>(backend, offsets), std::move(slots)};
  order.resize((offsets.size() - 1) * Tiles::kRows, Tiles::kNoRow);
  rows_ = {backend, order};
}

}  // namespace metafuse
