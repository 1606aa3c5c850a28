// The lists of PlanMessages in a back end's memory.
#pragma once

#include "kernels/buffer.h"
#include "kernels/plan_messages.h"

namespace metafuse {

class MessagePlan {
 public:
  struct Shape {
    int32_t sources = 0, relations = 0, targets = 0;
    int64_t edges = 0;
  };

  /// Has room for any edges of that shape.
  MessagePlan(Backend& backend, const Shape& shape, Normaliser normaliser);

  /// May run inside a recorded epoch.
  void build(View<const Triple> edges) const;
  /// Fits the lists to the edges that were last built, which then stay.
  void fix();
  /// Frees what only a backward pass reads.
  void drop_backward_lists();

  int64_t most_pairs() const { return pairs_.view.neighbours.size; }
  const Csr& pairs() const { return pairs_.view; }
  const Csr& by_source() const { return by_source_.view; }
  const Csr& by_pair() const { return by_pair_.view; }
  const Csr& by_target() const { return by_target_.view; }
  View<const int32_t> pair_relations() const { return pair_relations_; }
  View<const float> by_pair_scales() const { return by_pair_scales_; }
  View<const float> by_target_scales() const { return by_target_scales_; }

 private:
  struct Lists {
    Lists() = default;
    Lists(Backend& backend, int64_t rows, int64_t columns, int64_t edges);

    CsrArrays arrays() const { return {offsets, neighbours}; }
    void fix(Backend& backend);

    Buffer<int64_t> offsets;
    Buffer<int32_t> neighbours;
    Csr view;
  };

  Backend* backend_;
  Normaliser normaliser_;
  Lists pairs_, by_source_, by_pair_, by_target_;
  Buffer<int32_t> pair_relations_;
  Buffer<float> by_pair_scales_, by_target_scales_;
};

}  // namespace metafuse
