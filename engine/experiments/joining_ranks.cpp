#include "engine/experiments/joining_ranks.h"

#include <algorithm>

#include "engine/error.h"
#include "engine/experiments/device_choice.h"

namespace metafuse {

void refuse_unsplittable(const Settings& settings) {
  constexpr std::array<std::string_view, 6> kSplittable{"hmsg", "han", "gat", "gcn", "rgcn", "distmult"};
  if (!settings.processes) return;
  if (settings.predicts == Predicts::graphs)
    throw InputError("whole graphs cannot be split over ranks; run one process");
  if (!std::ranges::contains(kSplittable, settings.model))
    throw InputError("--model {} cannot be split over ranks; run one process", settings.model);
  if (settings.side_by_side > 1)
    throw InputError("several ranks take their runs in turn; drop --side-by-side, or run one process");
}

Ranks join_ranks(Backend& backend, const Settings& settings, const std::string& config) {
  if (!settings.processes) return {};
  const auto all_agree = [&](size_t own) {
    size_t first = own;
    settings.processes->broadcast(std::as_writable_bytes(std::span(&first, 1)));
    int64_t others = first == own ? 0 : 1;
    settings.processes->sum_counts({&others, 1});
    return others == 0;
  };
  if (!all_agree(std::hash<std::string>()(config)))
    throw InputError("the ranks train one model together, but were given different settings");
  if (!all_agree(is_gpu(backend) ? 1 : 0))
    throw InputError("only some ranks found a GPU; give each one, or use --device cpu");
  return {backend, settings.processes};
}

}  // namespace metafuse
