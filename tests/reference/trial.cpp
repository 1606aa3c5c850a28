#include "tests/reference/trial.h"

#include <fmt/core.h>

#include <bit>
#include <cfloat>
#include <map>

namespace metafuse::reference {
namespace {

/// Inputs are near one, so this is a thousandth of their rounding. It lets a kernel flush vanishing weights.
constexpr double kNegligible = 1e-10;

}  // namespace

Trial::Trial(Backend& backend, Inputs inputs, uint32_t seed)
    : backend_(backend), inputs_(inputs), random_(seed), step_(put(std::vector{kStep}).data) {}

void Trial::run() const {
  forward_();
  if (backward_) backward_();
}

std::string Trial::faults() const {
  std::string found;
  bool expects_nan = false;
  for (const Output& output : outputs_) {
    found += fault_in(output);
    for (const Real cell : output.expected.cells) expects_nan = expects_nan || std::isnan(cell.value);
  }
  if (outputs_.empty()) found += "the trial has no output\n";
  if (inputs_ == Inputs::one_nan && !expects_nan)
    found += "the NaN reaches none of the reference's results\n";
  return found;
}

std::string Trial::fault_in(const Output& output) const {
  const std::vector<double> values = output.read();
  const bool exact = inputs_ == Inputs::whole_numbers || output.roundings == 0;
  const int64_t columns = output.zero_padding ? output.stride : output.expected.columns;
  for (int64_t r = 0; r < output.expected.rows; ++r) {
    for (int64_t c = 0; c < columns; ++c) {
      const bool padding = c >= output.expected.columns;
      const Real expected = padding ? Real() : output.expected(r, c);
      const double allowance =
          exact || padding ? 0 : output.roundings * FLT_EPSILON * expected.magnitude + kNegligible;
      const double actual = values[r * output.stride + c];
      const bool agrees = inputs_ == Inputs::one_nan ? std::isnan(actual) || !std::isnan(expected.value)
                                                     : std::abs(actual - expected.value) <= allowance;
      if (agrees) continue;
      return fmt::format("{}[{}][{}]{} is {:.9g}, not {:.9g} within {:.2g}\n", output.name, r, c,
                         padding ? ", in the padding," : "", actual, expected.value, allowance);
    }
  }
  return {};
}

std::vector<uint64_t> Trial::result_bits() const {
  std::vector<uint64_t> bits;
  for (const Output& output : outputs_) {
    for (const double value : output.read()) bits.push_back(std::bit_cast<uint64_t>(value));
  }
  return bits;
}

Table Trial::draw(int64_t rows, int64_t columns, float scale) {
  Table table(rows, columns);
  for (Real& cell : table.cells) {
    cell = inputs_ == Inputs::whole_numbers ? static_cast<float>(draw_below(7) - 3)
                                            : std::uniform_real_distribution(-scale, scale)(random_);
  }
  if (inputs_ == Inputs::one_nan && !drawn_) table(rows / 2, 0) = poison<double>();
  drawn_ = true;
  return table;
}

int32_t Trial::draw_below(int32_t bound) { return std::uniform_int_distribution(0, bound - 1)(random_); }

DropoutSource Trial::dropout_source(float rate, uint32_t stream) const {
  constexpr uint64_t kSeed = 0x1234'5678'9ABC'DEF0;  // Both halves matter.
  return {rate, {kSeed, stream}, rate > 0 ? step_ : nullptr};
}

DropoutMask Trial::mask_of(DropoutSource source, Purpose purpose) {
  source.step = &kStep;
  return source.mask(purpose);
}

Csr Trial::put(const HostCsr& graph, Layout layout) {
  std::vector<int32_t> neighbours = graph.neighbours;
  neighbours.resize(graph.edge_count() + layout.spare_edges, poison<int32_t>());
  return {graph.rows(), graph.columns, put(graph.offsets).data, put(neighbours),
          layout.piece_edges == Layout::kBackendsOwn ? backend_.piece_edges() : layout.piece_edges};
}

Tiles Trial::put_tiles(const HostCsr& graph, Layout layout) {
  if (!layout.tiled) return {};
  const auto tiles = static_cast<int32_t>(ceil_div(graph.rows(), Tiles::kRows));
  HostCsr slots{.columns = graph.columns << Tiles::kRows};
  std::vector<int32_t> rows;
  for (int32_t tile = 0; tile < tiles; ++tile) {
    std::map<int32_t, int32_t> places;
    for (int32_t place = 0; place < Tiles::kRows; ++place) {
      const int32_t row = graph.rows() - 1 - tile - place * tiles;
      rows.push_back(row < 0 ? Tiles::kNoRow : row);
      if (row < 0) continue;
      for (const int32_t neighbour : graph.row(row)) places[neighbour] |= 1 << place;
    }
    std::vector<int32_t> list;
    list.reserve(places.size());
    for (const auto& [neighbour, bits] : places) list.push_back(neighbour << Tiles::kRows | bits);
    slots.add_row_as_it_is(list);
  }
  return {put(slots, layout), put(rows).data};
}

EdgePlan Trial::put_plan(const HostCsr& by_target, int32_t first_target, Layout layout) {
  const HostCsr by_source = transposed(by_target);
  return {put(by_target, layout), layout.tiled ? Csr() : put(by_source, layout), first_target,
          put_tiles(by_target, layout), put_tiles(by_source, layout)};
}

}  // namespace metafuse::reference
