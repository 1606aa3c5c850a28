// The shapes and options of each operation. `set_up` draws inputs of that shape and fills in a trial.
#pragma once

#include "kernels/label_loss.h"
#include "kernels/matmul.h"
#include "tests/reference/trial.h"

namespace metafuse::reference {

struct AdamCase {
  int64_t size = 0;
  int32_t steps_done = 0;
  float weight_decay = 0;
  int32_t steps_per_epoch = 1;
  float most_norm = 0;  ///< Zero clips nothing.

  void set_up(Trial& trial) const;
};

struct SumSquaresCase {
  int64_t size = 0;

  void set_up(Trial& trial) const;
};

struct LabelLossCase {
  int32_t rows = 0, classes = 1;
  int32_t labelled_percent = 70;
  bool gradient = true;
  float logit_size = 3;
  LabelLoss::Kind kind = LabelLoss::Kind::softmax;

  void set_up(Trial& trial) const;
};

struct DropoutCase {
  enum class Gate : std::uint8_t { none, itself, another };

  int32_t rows = 0, width = 1;
  float rate = 0;
  Write write = Write::assign;
  bool in_place = false;
  Gate gate = Gate::none;

  void set_up(Trial& trial) const;
};

struct MatMulCase {
  int32_t rows = 0, inner = 0, columns = 1;
  Transposed transposed = Transposed::none;
  bool bias = false;
  Write write = Write::assign;
  int32_t live_rows = -1;  ///< Of `a` as it is stored. Negative for no hint.

  void set_up(Trial& trial) const;
};

struct SumRowsCase {
  int32_t rows = 0, width = 1;

  void set_up(Trial& trial) const;
};

/// With its backward pass, where it is training.
struct ScoreViewsCase {
  int32_t views = 1, nodes = 1, width = 1, hidden = 1;
  bool training = true;
  float weight_size = 0.25F;

  void set_up(Trial& trial) const;
};

/// With its backward pass.
struct MixViewsCase {
  int32_t views = 1, nodes = 1, width = 1;
  float score_size = 1;

  void set_up(Trial& trial) const;
};

struct AggregateCase {
  HostCsr graph;
  int32_t width = 1;
  Layout layout;
  bool row_scale = true, neighbour_scale = true, edge_scale = false;
  Write write = Write::assign;

  void set_up(Trial& trial) const;
};

/// With its backward pass.
struct MaxPoolCase {
  HostCsr graph;
  int32_t width = 1;
  Layout layout;

  void set_up(Trial& trial) const;
};

struct SparseMatMulCase {
  HostCsr graph;
  int32_t width = 1;
  int32_t piece_edges = Layout::kBackendsOwn;
  bool bias = true;

  void set_up(Trial& trial) const;
};

struct TransposeCase {
  HostCsr graph;

  void set_up(Trial& trial) const;
};

struct ScanCase {
  int64_t size = 0;
  int32_t bound = 100;  ///< Of the values.

  void set_up(Trial& trial) const;
};

/// Counting is the trial's forward pass, and listing its backward pass.
struct ReachCase {
  std::vector<HostCsr> hops;
  int32_t skip_first = 0, skip_last = 0;  ///< Start nodes left out of the range.
  int32_t cap = 0;
  bool keep_start = false;
  RandomSource random{.seed = 5, .stream = 2};

  void set_up(Trial& trial) const;
};

/// With its backward pass, where it is training.
struct AttentionCase {
  struct Subgraph {
    HostCsr graph;
    bool same_nodes = false;  ///< Targets are sources too, and have a score.
    int32_t first_target = 0;
    Write write = Write::assign;
    bool shares_features = false;  ///< And their gradient, with the subgraph before.
  };

  std::vector<Subgraph> subgraphs;
  int32_t width = 64, heads = 8;
  float dropout = 0.6F;
  bool training = true;
  Layout layout;
  /// Each node's scores are moved by plus or minus `score_pole`, and by up to `score_spread` either way.
  float score_pole = 0, score_spread = 0;

  void set_up(Trial& trial) const;
};

}  // namespace metafuse::reference
