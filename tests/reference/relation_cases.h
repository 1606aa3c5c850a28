// The shapes and options of the operations of R-GCN and DistMult, in the manner of cases.h.
#pragma once

#include "tests/reference/relations.h"
#include "tests/reference/trial.h"

namespace metafuse::reference {

struct GatherCase {
  int32_t from = 1, rows = 0, width = 1;

  void set_up(Trial& trial) const;
};

/// With its backward pass, where it takes a gradient.
struct TypedMatMulCase {
  enum class Gradients : std::uint8_t { none, weights, all };

  HostCsr pairs;
  int32_t blocks = 1, in_depth = 1, out_depth = 1;  ///< A width is a depth times the blocks.
  Layout layout;
  Gradients gradients = Gradients::all;
  Write write = Write::assign;

  void set_up(Trial& trial) const;
};

struct PlanCase {
  std::vector<Triple> edges;
  int32_t sources = 1, relations = 1, targets = 1;
  Normaliser normaliser = Normaliser::relation;

  void set_up(Trial& trial) const;
};

/// Relation r leads from type r to type r + 1, counted round the types.
struct SampleCase {
  std::vector<int32_t> type_starts;
  int32_t relations = 1, triples = 1;
  int32_t drawn = 1, as_edges = 0, corruptions_each = 0;

  /// Gives the operation too, for tests of what it draws.
  SampleTriples set_up(Trial& trial) const;
};

struct TripleLossCase {
  std::vector<Triple> triples;
  int32_t entities = 1, relations = 1, width = 1, corruptions_each = 0;
  int32_t spare_rows = 0;  ///< Of the entities, past those in use.
  float penalty = 0.25F;
  float value_size = 1;

  void set_up(Trial& trial) const;
};

}  // namespace metafuse::reference
