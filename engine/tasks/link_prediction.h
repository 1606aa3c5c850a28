#pragma once

#include <optional>

#include "engine/graph/device_csr.h"
#include "engine/graph/link_split.h"
#include "engine/layers/layer.h"
#include "engine/tasks/task.h"

namespace metafuse {

/// The dot product of two embeddings, under the mean logistic loss of the positives plus that of the
/// negatives. Test pairs never reach the device.
class LinkPrediction final : public Task {
 public:
  /// `from` and `to` are the same activation for a relation within one type. Unless the split has training
  /// negatives, each epoch draws `negatives` of them for each positive, from the random `stream`. The loss is
  /// multiplied by `weight`.
  LinkPrediction(RunContext& run, Activation from, Activation to, const LinkSplit& split, int32_t negatives,
                 uint32_t stream = 0, float weight = 1);

  void training_loss(float* loss) override;
  bool has_validation() const override { return validation_positives_.by_from.edge_count() > 0; }
  void validation_loss(float* loss) override;

 private:
  struct PairLists {
    DeviceCsr by_from, by_to;

    EdgePlan plan() const { return {by_from.view(), by_to.view()}; }
  };

  /// Negatives whose first nodes are fixed, and whose second nodes each epoch draws again.
  struct FreshNegatives {
    DeviceCsr known;
    Buffer<int64_t> from_offsets, to_offsets;
    Buffer<int32_t> to_nodes, from_nodes;
  };

  PairLists lists_of(const Pairs& pairs, bool both_ways) const;
  FreshNegatives slots_for(const LinkSplit& split, int32_t negatives) const;
  EdgePlan redraw(FreshNegatives& negatives) const;
  void score(const EdgePlan& positives, const EdgePlan& negatives, Mode mode, float* loss) const;

  RunContext& run_;
  uint32_t stream_;
  float weight_;
  Activation from_, to_;
  PairLists training_positives_, training_negatives_, validation_positives_, validation_negatives_;
  std::optional<FreshNegatives> fresh_;
};

}  // namespace metafuse
