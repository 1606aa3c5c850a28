// Attention's loop over a tile's slots. It weighs a batch of them for every row of the tile, and then adds
// their rows up as a dense product does, with each load serving all the tile's rows.
#if defined(MF_CPU_ATTENTION_TILES) == defined(HWY_TARGET_TOGGLE)
#ifdef MF_CPU_ATTENTION_TILES
#undef MF_CPU_ATTENTION_TILES
#else
#define MF_CPU_ATTENTION_TILES
#endif

#include <array>
#include <span>

#include "kernels/cpu/attention_edges.inl"

HWY_BEFORE_NAMESPACE();
namespace metafuse::cpu::HWY_NAMESPACE {

/// For a slot's bits and a place in the tile, all ones or zero. Loading it spares the vector units a test.
inline constexpr auto kPlaceMasks = [] {
  std::array<std::array<int32_t, 4>, 1 << Tiles::kRows> masks{};
  for (int bits = 0; bits < std::ssize(masks); ++bits) {
    for (int place = 0; place < Tiles::kRows; ++place) masks[bits][place] = -((bits >> place) & 1);
  }
  return masks;
}();

struct SlotBatch {
  static constexpr int64_t kMost = 48;  ///< Their rows and weights stay in the first-level cache.

  struct HWY_ALIGN Weights {
    float of[kMost][Tiles::kRows][kLanes];
  };

  Weights all, rising;
  const float* records[kMost];
  int64_t count;
};

/// As gather, for every row of a tile. It takes all of AVX2's registers, and spills one if it is inlined.
template <int Count, class Shape>
HWY_NOINLINE void gather_tile(const RecordLayout<Shape> layout, const SlotBatch& batch,
                              const SlotBatch::Weights& weights, int64_t column, float* sums, Write write) {
  const int64_t step = layout.shape.period;
  Value totals[Tiles::kRows][Count];
#pragma GCC unroll 2
  for (int64_t k = 0; k < batch.count; ++k) {
    const float* row = batch.records[k] + column;
    Value factors[Tiles::kRows];
    for (int place = 0; place < Tiles::kRows; ++place) factors[place] = load(weights.of[k][place]);
    for (int v = 0; v < Count; ++v) {
      const Value x = load(row + v * step);
      for (int place = 0; place < Tiles::kRows; ++place)
        totals[place][v] = multiply_add(factors[place], x, totals[place][v]);
    }
  }
#pragma GCC unroll 3
  for (int place = 0; place < Tiles::kRows; ++place) {
#pragma GCC unroll 4
    for (int v = 0; v < Count; ++v)
      write_to(sums + place * layout.sums_size() + column + v * step, totals[place][v], write);
  }
}

/// As sum_edges, with one row's sums after another's.
template <Pass kPass, class Weights, class Shape>
HWY_INLINE void sum_slots(const RecordLayout<Shape> layout, const std::span<const int32_t> slots,
                          const float* records, const std::array<EdgeEnd, Tiles::kRows>& own,
                          const EdgeDropout dropout, float* sums) {
  const Shape shape = layout.shape;
  const int64_t record_size = kPass == Pass::backward ? layout.target_size() : layout.source_size();
  const auto record_of = [=](int32_t slot) { return records + Tiles::neighbour(slot) * record_size; };
  SlotBatch batch;
  for (int64_t lane = 0; lane < shape.period; lane += kLanes) {
    int64_t done = 0;
    do {
      batch.count = std::min(SlotBatch::kMost, std::ssize(slots) - done);
      const Write write = done == 0 ? Write::assign : Write::add;
      EdgeWeigher<kPass, Weights, Shape> weighers[Tiles::kRows] = {
          {layout, own[0], dropout, lane}, {layout, own[1], dropout, lane}, {layout, own[2], dropout, lane}};
      for (int64_t k = 0, count = batch.count; k < count; ++k) {
        const int32_t slot = slots[done + k];
        const float* record = record_of(slot);
        const auto weigh = [&](int place) {
          return weighers[place].weigh(
              layout, record, lane, dropout, Tiles::neighbour(slot), [&](Value weight) {
                const Words mask = splat_word(kPlaceMasks[Tiles::places(slot)][place]);
                return Value(hn::And(weight.lanes, hn::BitCast(FloatTag(), mask)));
              });
        };
        // All are weighed before any is stored, so that they share their loads.
        const KeptWeights weights[Tiles::kRows] = {weigh(0), weigh(1), weigh(2)};
        for (int place = 0; place < Tiles::kRows; ++place) {
          store(batch.all.of[k][place], weights[place].all);
          if constexpr (has_rising_sums(kPass)) store(batch.rising.of[k][place], weights[place].rising);
        }
        batch.records[k] = record;
      }
      for (int place = 0; place < Tiles::kRows; ++place)
        weighers[place].write_tallies(layout, sums + place * layout.sums_size(), lane, write);
      for_register_runs<4>(ceil_div(shape.stride - lane, shape.period), [&](auto count, int64_t first) {
        const int64_t column = lane + first * shape.period;
        gather_tile<count()>(layout, batch, batch.all, column, sums, write);
        if constexpr (has_rising_sums(kPass))
          gather_tile<count()>(layout, batch, batch.rising, column, sums + layout.rising_row(), write);
      });
      done += SlotBatch::kMost;
    } while (done < std::ssize(slots));
  }
}

/// As sweep, but by tiles. end_of(row, sums) gives a row's EdgeEnd, whose terms it may keep in its sums.
template <Pass kPass, class Weights, class Shape, class EndOf, class Merge, class Finish>
void sweep_tiles(Context& context, const Tiles& tiles, const RecordLayout<Shape> layout, const float* records,
                 const EdgeDropout& dropout, const EndOf& end_of, const Merge& merge, const Finish& finish) {
  const int64_t size = layout.sums_size();
  sweep(
      context, tiles.slots, Tiles::kRows * size,
      [&](int64_t tile, EdgeRange range, float* sums) {
        std::array<EdgeEnd, Tiles::kRows> own;
        // A spare place has no edge, so any row may stand in it.
        for (int place = 0; place < Tiles::kRows; ++place)
          own[place] = end_of(std::max(0, tiles.row(tile, place)), sums + place * size);
        sum_slots<kPass, Weights>(
            layout, std::span(tiles.slots.neighbours.data + range.begin, range.end - range.begin), records,
            own, dropout, sums);
      },
      [&](float* sums, const float* later) {
        for (int place = 0; place < Tiles::kRows; ++place) merge(sums + place * size, later + place * size);
      },
      [&](int64_t tile, float* sums, int64_t block) {
        for (int place = 0; place < Tiles::kRows; ++place) {
          if (const int32_t row = tiles.row(tile, place); row != Tiles::kNoRow)
            finish(row, sums + place * size, block);
        }
      },
      kTileListing);
}

}  // namespace metafuse::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
