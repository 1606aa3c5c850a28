// One operation set up on a back end, beside what the reference says it must give. The tests compare the
// two, or two runs; the benchmarks compare them and then time the same calls.
#pragma once

#include <functional>
#include <limits>
#include <random>
#include <string>

#include "kernels/buffer.h"
#include "kernels/math/dropout_mask.h"
#include "tests/reference/graphs.h"
#include "tests/reference/table.h"

namespace metafuse::reference {

enum class Inputs : std::uint8_t {
  fractions,  ///< Uniform between -1 and 1.
  /// From -3 to 3. Sums and products of these are exact in any order, so no error at all is allowed, and
  /// one edge lost from a hub shows. Only for operations that do nothing else.
  whole_numbers,
  /// The first table drawn has a NaN in its middle row. All that is checked is that it spreads.
  one_nan,
};

/// How a graph lies on a back end.
struct Layout {
  static constexpr int32_t kBackendsOwn = -1;

  int32_t piece_edges = kBackendsOwn;
  int64_t spare_edges = 0;  ///< Capacity past the last edge, which holds ids that are out of range.
  bool tiled = false;       ///< A plan then has tiles, whose rows lie far apart, and no list by source.
};

/// The float roundings, of a result's magnitude, that are allowed where the longest sum has `terms` terms.
/// A few cover the products and library functions; the roundings of a sum add up like a random walk.
inline double roundings_for(int64_t terms) { return 4 + std::sqrt(static_cast<double>(terms)) / 2; }

class Trial {
 public:
  static constexpr int32_t kStep = 3;  ///< The step whose dropout masks the reference uses.

  explicit Trial(Backend& backend, Inputs inputs = Inputs::fractions, uint32_t seed = 1);

  Backend& backend() const { return backend_; }

  // Running and judging.

  void run() const;
  void run_forward() const { forward_(); }
  /// The first disagreement in each output, a line each; empty if there is none.
  std::string faults() const;
  /// The bits of every output, padding included.
  std::vector<uint64_t> result_bits() const;
  /// How many values the last output holds.
  int64_t last_output_size() const { return std::ssize(outputs_.back().expected.cells); }

  // Setting up.

  template <class Operation>
  void set_forward(Operation op) {
    forward_ = [&device = backend_, op] { device.run(op); };
  }
  template <class Operation>
  void set_backward(Operation op) {
    backward_ = [&device = backend_, op] { device.run(op); };
  }

  Table draw(int64_t rows, int64_t columns, float scale = 1);
  int32_t draw_below(int32_t bound);

  /// Dropout then reads this step on the back end, in place of a constant kStep.
  void follow_step(const int32_t* step) { step_ = step; }
  const int32_t* step() const { return step_; }
  DropoutSource dropout_source(float rate, uint32_t stream) const;
  static DropoutMask mask_of(DropoutSource source, Purpose purpose);

  /// A host array for an operation to point at, which lasts as long as the trial.
  template <class T>
  std::span<const T> keep(std::vector<T> values) {
    const auto kept = std::make_shared<std::vector<T>>(std::move(values));
    kept_.push_back(kept);
    return *kept;
  }

  template <class T>
  View<T> put(const std::vector<T>& values) {
    const auto bytes = std::as_bytes(std::span(values));
    return {reinterpret_cast<T*>(memory_.emplace_back(backend_, bytes).data()), std::ssize(values)};
  }
  template <class T = float>
  Matrix<T> put(const Table& table) {
    const int64_t bytes = table.rows * padded(table.columns) * int64_t{sizeof(T)};
    const Matrix<T> matrix{reinterpret_cast<T*>(memory_.emplace_back(backend_, bytes).data()), table.rows,
                           static_cast<int32_t>(table.columns)};
    upload(backend_, matrix, table.values<T>());
    return matrix;
  }
  Csr put(const HostCsr& graph, Layout layout = {});
  Tiles put_tiles(const HostCsr& graph, Layout layout);
  EdgePlan put_plan(const HostCsr& by_target, int32_t first_target, Layout layout = {});

  /// Checks memory that is already on the back end. The padding of floats must be zero.
  template <class T>
  void expect(std::string name, Matrix<T> matrix, Table expected, double roundings) {
    outputs_.push_back({std::move(name), reader(matrix.flat()), matrix.stride(), std::is_floating_point_v<T>,
                        std::move(expected), roundings});
  }
  template <class T>
  void expect(std::string name, View<T> list, Table expected, double roundings) {
    outputs_.push_back({std::move(name), reader(list), list.size, false, std::move(expected), roundings});
  }

  /// A destination to be checked. It starts poisoned, or as `addend`, which the result is added to.
  template <class T = float>
  Matrix<T> output(std::string name, Table expected, double roundings, const Table& addend = {}) {
    const Matrix<T> matrix =
        put<T>(addend.rows > 0 ? addend : Table(expected.rows, expected.columns, poison<T>()));
    expect(std::move(name), matrix, std::move(expected) + addend, roundings);
    return matrix;
  }
  template <class T = float>
  View<T> output_list(std::string name, Table expected, double roundings) {
    const View<T> list = put(std::vector<T>(expected.columns, poison<T>()));
    expect(std::move(name), list, std::move(expected), roundings);
    return list;
  }

  template <class T>
  static constexpr T poison() {
    if constexpr (std::is_floating_point_v<T>) return std::numeric_limits<T>::quiet_NaN();
    return T{1 << 30};
  }

 private:
  struct Output {
    std::string name;
    std::function<std::vector<double>()> read;
    int64_t stride = 0;
    bool zero_padding = false;
    Table expected;
    double roundings = 0;
  };

  template <class T>
  std::function<std::vector<double>()> reader(View<T> view) const {
    return [&device = backend_, view] {
      const auto values = download(device, view);
      return std::vector<double>(values.begin(), values.end());
    };
  }

  std::string fault_in(const Output& output) const;

  Backend& backend_;
  Inputs inputs_;
  std::mt19937 random_;
  bool drawn_ = false;
  std::vector<Buffer<std::byte>> memory_;
  std::vector<std::shared_ptr<void>> kept_;
  const int32_t* step_;
  std::vector<Output> outputs_;
  std::function<void()> forward_, backward_;
};

}  // namespace metafuse::reference
