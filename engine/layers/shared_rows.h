// The two ways between all of a type's rows and a rank's own. For a process alone they are the same rows.
#pragma once

#include "engine/layers/layer.h"

namespace metafuse {

/// Own rows that come from a layer which every rank runs whole.
class CutRows {
 public:
  CutRows(Backend& backend, const RowShare& share, Activation own);

  Activation all() const { return share_.is_split() ? all_.view() : own_; }
  void forward() const;
  void backward() const;

 private:
  Backend* backend_;
  RowShare share_;
  Activation own_;
  ActivationBuffer all_;
  Buffer<int32_t> own_rows_;  ///< For each of all, its place among the own, or kNoRow.
};

/// All rows, from each rank's own.
class JoinedRows {
 public:
  JoinedRows(RunContext& run, const RowShare& share, Activation own);

  Activation all() const { return share_.is_split() ? all_.view() : own_; }
  void forward() const;
  void backward() const;

 private:
  RunContext* run_;
  RowShare share_;
  Activation own_;
  ActivationBuffer all_;
};

}  // namespace metafuse
