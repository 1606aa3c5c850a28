#include "engine/ranks.h"

#include <algorithm>
#include <numeric>

#include "kernels/scale.h"

namespace metafuse {
namespace {

std::vector<int64_t> starts_in_floats(const RowShare& share, int64_t stride) {
  std::vector<int64_t> starts = share.starts;
  for (int64_t& start : starts) start *= stride;
  return starts;
}

}  // namespace

Ranks::Ranks(Backend& backend, std::shared_ptr<Processes> processes)
    : backend_(&backend), processes_(std::move(processes)) {
  if (!processes_) return;
  place_ = processes_->in_job();
  on_device_ = backend.join(processes_);
}

RowShare Ranks::evenly(int64_t rows) const {
  RowShare share{std::vector<int64_t>(count() + 1), place_.rank};
  for (int32_t rank = 1; rank <= count(); ++rank) share.starts[rank] = rows * rank / count();
  return share;
}

RowShare Ranks::by_edges(std::span<const int64_t> edges) const {
  constexpr int64_t kEdgesLikeARow = 64;  // A row's dense products cost about as much.
  std::vector<int64_t> work_before(edges.size() + 1);
  std::transform_inclusive_scan(edges.begin(), edges.end(), work_before.begin() + 1, std::plus{},
                                [](int64_t of_row) { return of_row + kEdgesLikeARow; });
  RowShare share = evenly(work_before.back());
  for (int64_t& start : share.starts)
    start = std::ranges::lower_bound(work_before, start) - work_before.begin();
  return share;
}

void Ranks::sum(View<float> values, float weight) const {
  if (!on_device_) return;
  const Stage stage(*backend_, "all-reduce");
  if (weight != 1) backend_->run(Scale{values, weight});
  on_device_->sum(values);
}

void Ranks::gather(Matrix<float> rows, const RowShare& share) const {
  if (!share.is_split()) return;
  const Stage stage(*backend_, "all-gather");
  on_device_->gather(rows.flat(), starts_in_floats(share, rows.stride()));
}

void Ranks::scatter_sums(Matrix<float> rows, const RowShare& share) const {
  if (!share.is_split()) return;
  const Stage stage(*backend_, "reduce-scatter");
  on_device_->scatter_sums(rows.flat(), starts_in_floats(share, rows.stride()));
}

std::vector<int64_t> Ranks::totals(std::vector<int64_t> counts) const {
  if (processes_) processes_->sum_counts(counts);
  return counts;
}

std::vector<int64_t> Ranks::of_each(int64_t value) const {
  std::vector<int64_t> values(count());
  values[place_.rank] = value;
  return totals(std::move(values));
}

}  // namespace metafuse
