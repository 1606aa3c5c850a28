#include "engine/layers/shared_rows.h"

#include <numeric>

#include "kernels/gather_rows.h"

namespace metafuse {
namespace {

void copy_whole_rows(Backend& backend, Matrix<float> to, Matrix<const float> from) {
  backend.copy(to.data, from.data, from.flat().size * sizeof(float));
}

}  // namespace

CutRows::CutRows(Backend& backend, const RowShare& share, Activation own)
    : backend_(&backend), share_(share), own_(own) {
  if (!share.is_split()) return;
  all_ = {backend, share.all(), own.value.columns};
  std::vector<int32_t> places(share.all(), kNoRow);
  std::ranges::iota(std::span(places).subspan(share.first(), share.count()), 0);
  own_rows_ = {backend, places};
}

void CutRows::forward() const {
  if (share_.is_split()) copy_whole_rows(*backend_, own_.value, share_.own(all().value));
}

void CutRows::backward() const {
  if (share_.is_split()) backend_->run(GatherRows{own_.gradient, own_rows_, all().gradient});
}

JoinedRows::JoinedRows(RunContext& run, const RowShare& share, Activation own)
    : run_(&run), share_(share), own_(own) {
  if (share.is_split()) all_ = {run.backend, share.all(), own.value.columns};
}

void JoinedRows::forward() const {
  if (!share_.is_split()) return;
  copy_whole_rows(run_->backend, share_.own(all().value), own_.value);
  run_->ranks.gather(all().value, share_);
}

void JoinedRows::backward() const {
  if (!share_.is_split()) return;
  run_->ranks.scatter_sums(all().gradient, share_);
  copy_whole_rows(run_->backend, own_.gradient, share_.own(all().gradient));
}

}  // namespace metafuse
