#include "engine/tasks/link_prediction.h"

#include <numeric>

#include "kernels/draw_negatives.h"
#include "kernels/pair_loss.h"
#include "kernels/transpose.h"

namespace metafuse {

LinkPrediction::LinkPrediction(RunContext& run, Activation from, Activation to, const LinkSplit& split,
                               int32_t negatives, uint32_t stream, float weight)
    : run_(run),
      stream_(stream),
      weight_(weight),
      from_(from),
      to_(to),
      training_positives_(lists_of(split.training.positives, true)),
      training_negatives_(lists_of(split.training.negatives, true)),
      validation_positives_(lists_of(split.validation.positives, false)),
      validation_negatives_(lists_of(split.validation.negatives, false)) {
  if (split.training.negatives.size() == 0) fresh_ = slots_for(split, negatives);
}

LinkPrediction::PairLists LinkPrediction::lists_of(const Pairs& pairs, bool both_ways) const {
  const SparseMatrix lists =
      pattern_of(static_cast<int32_t>(from_.value.rows), static_cast<int32_t>(to_.value.rows), pairs.from,
                 pairs.to, Repeats::keep);
  PairLists on_device{{run_.backend, lists}};
  if (both_ways) on_device.by_to = on_device.by_from.transposed(run_.backend);
  return on_device;
}

LinkPrediction::FreshNegatives LinkPrediction::slots_for(const LinkSplit& split, int32_t negatives) const {
  const bool within_type = from_.value.data == to_.value.data;
  const SparseMatrix known = within_type ? with_diagonal(split.training_edges) : split.training_edges;
  std::vector<int64_t> offsets(known.rows + 1);
  const Pairs& positives = split.training.positives;
  for (int64_t pair = 0; pair < positives.size(); ++pair) {
    for (int32_t draw = 0; draw < negatives; ++draw) {
      // Within one type, either end of a link is as good a first node as the other.
      const int32_t row = within_type && (pair + draw) % 2 == 1 ? positives.to[pair] : positives.from[pair];
      if (known.offsets[row + 1] - known.offsets[row] < known.columns) ++offsets[row + 1];
    }
  }
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  Backend& backend = run_.backend;
  return {{backend, known},
          {backend, offsets},
          {backend, int64_t{known.columns} + 1},
          {backend, offsets.back()},
          {backend, offsets.back()}};
}

EdgePlan LinkPrediction::redraw(FreshNegatives& negatives) const {
  const DrawNegatives draw{negatives.known.view(),
                           negatives.from_offsets.data(),
                           negatives.to_nodes,
                           {run_.seed, stream_},
                           run_.step()};
  run_.backend.run(draw);
  EdgePlan plan{draw.slots(),
                {draw.known.columns, draw.known.rows, negatives.to_offsets.data(), negatives.from_nodes}};
  run_.backend.run(Transpose{plan.by_target, negatives.to_offsets, negatives.from_nodes});
  plan.by_target.piece_edges = plan.by_source.piece_edges = piece_edges_for(run_.backend, draw.drawn.size);
  return plan;
}

void LinkPrediction::score(const EdgePlan& positives, const EdgePlan& negatives, Mode mode,
                           float* loss) const {
  const auto score_one_sign = [&](const EdgePlan& pairs, float sign, Write write) {
    const auto count = static_cast<float>(std::max<int64_t>(pairs.by_target.neighbours.size, 1));
    PairLoss op{.pairs = pairs,
                .left = from_.value,
                .right = to_.value,
                .sign = sign,
                .scale = weight_ / count,
                .loss = loss,
                .write = write};
    if (mode == Mode::training) {
      op.d_left = from_.gradient;
      op.d_right = to_.gradient;
    }
    run_.backend.run(op);
  };
  score_one_sign(positives, 1, Write::assign);
  score_one_sign(negatives, -1, Write::add);
}

void LinkPrediction::training_loss(float* loss) {
  const Stage stage(run_.backend, "training loss");
  score(training_positives_.plan(), fresh_ ? redraw(*fresh_) : training_negatives_.plan(), Mode::training,
        loss);
}

void LinkPrediction::validation_loss(float* loss) {
  const Stage stage(run_.backend, "validation loss");
  score(validation_positives_.plan(), validation_negatives_.plan(), Mode::evaluation, loss);
}

}  // namespace metafuse
