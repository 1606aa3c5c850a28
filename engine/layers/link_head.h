#pragma once

#include <set>

#include "engine/layers/layer.h"

namespace metafuse {

/// Tells one relation from others that share its embeddings: both ends are multiplied by the relation's own
/// matrix before their dot product. Within one type the score thus stays symmetric.
class LinkHead {
 public:
  /// `from` and `to` are the same activation for a relation within one type.
  LinkHead(RunContext& run, const std::string& relation, Activation from, Activation to);

  void forward();
  /// Assigns an input's gradient and lists it in `assigned` or, if it is listed already, adds to it.
  void backward(std::set<const float*>& assigned);

  Activation from() const { return ends_.front().output.view(); }
  Activation to() const { return ends_.back().output.view(); }

 private:
  struct End {
    Activation input;
    ActivationBuffer output;
  };

  Backend& backend_;
  Parameter weight_;
  std::vector<End> ends_;
};

}  // namespace metafuse
