#include "engine/layers/view_mixer.h"

#include <cmath>
#include <limits>

#include "kernels/metapath_attention.h"
#include "kernels/scale.h"

namespace metafuse {
namespace {

constexpr int32_t kScoringWidth = 128;

}  // namespace

ViewMixer::ViewMixer(RunContext& run, const std::string& name, int32_t views, const RowShare& nodes,
                     int32_t width)
    : backend_(run.backend),
      ranks_(nodes.is_split() ? run.ranks : Ranks()),
      nodes_(nodes.count()),
      fraction_(nodes.fraction()),
      views_(backend_, int64_t{views} * nodes_, width),
      scores_(backend_, views),
      d_scores_(backend_, views),
      shares_(backend_, views) {
  if (!is_mixing()) return;
  mixed_ = ActivationBuffer(backend_, nodes_, width);
  hidden_ = MatrixBuffer<float>(backend_, int64_t{views} * nodes_, kScoringWidth);
  weight_ = run.parameters.declare(name + ".weight", width, kScoringWidth, Initial::fan_in(width));
  bias_ = run.parameters.declare(name + ".bias", 1, kScoringWidth, Initial::fan_in(width));
  query_ = run.parameters.declare(name + ".query", 1, kScoringWidth, Initial::fan_in(kScoringWidth));
}

void ViewMixer::freeze(std::vector<float> shares) {
  for (float& share : shares) share = std::log(std::max(share, std::numeric_limits<float>::min()));
  scores_ = {backend_, shares};
  frozen_ = true;
}

void ViewMixer::forward(Mode mode) {
  if (!is_mixing()) return;
  const Stage stage(backend_, "metapath attention");
  const Matrix<float> views = views_.view().value;
  if (!frozen_) {
    backend_.run(ScoreViews{views, weight_.value(), bias_.value(), query_.value(), hidden_,
                            mode == Mode::training, scores_});
    ranks_.sum(scores_, fraction_);
  }
  backend_.run(MixViews{views, scores_, shares_, output().value});
}

void ViewMixer::backward() {
  if (!is_mixing()) return;
  const Stage stage(backend_, "metapath attention backward");
  const Activation views = views_.view();
  backend_.run(MixViewsBackward{views.value, shares_, output().gradient, d_scores_});
  ranks_.sum(d_scores_);
  if (ranks_.count() > 1) backend_.run(Scale{d_scores_, fraction_});
  backend_.run(ScoreViewsBackward{.views = views.value,
                                  .weight = weight_.value(),
                                  .query = query_.value(),
                                  .hidden = hidden_,
                                  .shares = shares_,
                                  .d_scores = d_scores_,
                                  .d_out = output().gradient,
                                  .d_views = views.gradient,
                                  .d_weight = weight_.gradient(),
                                  .d_bias = bias_.gradient(),
                                  .d_query = query_.gradient()});
}

std::vector<float> ViewMixer::shares() const {
  return is_mixing() ? download(backend_, shares_.view()) : std::vector<float>{1};
}

}  // namespace metafuse
