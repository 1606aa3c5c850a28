// The ranks that train one model together. docs/ranks.md has the design.
//
// Rows that every rank holds have the same values on all, and partial gradients: the true one is their sum.
// Any layer that every rank runs whole is linear in its gradient, and so needs to know nothing of ranks.
#pragma once

#include <vector>

#include "kernels/backend.h"
#include "kernels/collectives.h"

namespace metafuse {

/// Some rows, cut into a range for each rank.
struct RowShare {
  std::vector<int64_t> starts{0, 0};  ///< And then the number of rows.
  int32_t rank = 0;

  static RowShare whole(int64_t rows) { return {{0, rows}}; }

  bool is_split() const { return starts.size() > 2; }
  int32_t first() const { return static_cast<int32_t>(starts[rank]); }
  int32_t count() const { return static_cast<int32_t>(starts[rank + 1] - starts[rank]); }
  int32_t all() const { return static_cast<int32_t>(starts.back()); }
  float fraction() const { return all() == 0 ? 0 : static_cast<float>(count()) / static_cast<float>(all()); }
  /// This rank's rows of a Matrix or an Activation.
  template <class Rows>
  Rows own(const Rows& rows) const {
    return is_split() ? rows.slice(first(), count()) : rows;
  }
};

/// A default one is a process alone, for which nothing here does any work.
class Ranks {
 public:
  Ranks() = default;
  Ranks(Backend& backend, std::shared_ptr<Processes> processes);

  int32_t count() const { return place_.count; }
  bool is_first() const { return place_.rank == 0; }

  RowShare evenly(int64_t rows) const;
  /// Ranges of about equal work, given each row's edges.
  RowShare by_edges(std::span<const int64_t> edges) const;

  // On the device, as Collectives describes.

  /// Each rank's values count `weight` times.
  void sum(View<float> values, float weight = 1) const;
  void gather(Matrix<float> rows, const RowShare& share) const;
  void scatter_sums(Matrix<float> rows, const RowShare& share) const;

  // On the host.

  std::vector<int64_t> totals(std::vector<int64_t> counts) const;
  int64_t total(int64_t value) const { return totals({value}).front(); }
  /// Every rank's, in order.
  std::vector<int64_t> of_each(int64_t value) const;
  /// Replaces plain values by the first rank's.
  template <class T>
  void follow_first(T& value) const {
    if (processes_) processes_->broadcast(std::as_writable_bytes(std::span(&value, 1)));
  }
  template <class T>
  void follow_first(std::vector<T>& values) const {
    size_t size = values.size();
    follow_first(size);
    values.resize(size);
    if (processes_) processes_->broadcast(std::as_writable_bytes(std::span(values)));
  }

 private:
  Backend* backend_ = nullptr;
  std::shared_ptr<Processes> processes_;
  std::shared_ptr<Collectives> on_device_;
  Processes::Place place_;
};

}  // namespace metafuse
