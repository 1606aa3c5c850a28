#pragma once

#include <set>

#include "engine/layers/layer.h"

namespace metafuse {

/// Tells one relation from others that share its embeddings: both ends are multiplied by the relation's own
/// matrix before their dot product. Within one type the score thus stays symmetric.
class LinkHead {
 public:
  /// `from` and `to` are the same activation for a relation within one type. A matrix that starts as the
  /// identity, and learns only through heads on its parts, never mixes one part's columns with another's.
  LinkHead(RunContext& run, const std::string& relation, Activation from, Activation to,
           bool starts_as_identity = false);
  /// Shares the matrix of `whole`, for inputs that stand for its inputs' columns from `first_column` on.
  LinkHead(const LinkHead& whole, int32_t first_column, Activation from, Activation to);

  void forward();
  /// Assigns an input's gradient and lists it in `assigned` or, if it is listed already, adds to it.
  /// `write` is for the matrix's gradient.
  void backward(std::set<const float*>& assigned, Write write = Write::assign);

  Activation from() const { return ends_.front().output.view(); }
  Activation to() const { return ends_.back().output.view(); }

 private:
  struct End {
    Activation input;
    ActivationBuffer output;
  };

  void add_ends(Activation from, Activation to);
  Activation weight() const;

  Backend& backend_;
  Parameter weight_;
  int32_t first_column_ = 0;
  std::vector<End> ends_;
};

}  // namespace metafuse
