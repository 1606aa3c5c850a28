// Measures metapaths without building their subgraphs: each costs a few passes over its relations' edges.
#pragma once

#include <optional>

#include "engine/inspect/hop_lists.h"
#include "engine/inspect/training_labels.h"

namespace metafuse {

struct SurveyOptions {
  std::int32_t sample = 256;        ///< The nodes to walk from, per metapath and figure; zero takes all.
  std::int32_t max_neighbours = 0;  ///< Sizes are those of subgraphs with this cap; zero for none.
  std::uint64_t seed = 0;
};

/// How alike the labels of training nodes and their peers are. A node's peers are the other training nodes
/// that it reaches or, if the metapath ends at another type, that reach one of the same nodes.
struct LabelAgreement {
  double value = 0;  ///< 1 where peers have equal labels, and 0 where they are as alike as any two nodes.
  double with_peers = 0;   ///< The share of the training nodes that have a peer.
  std::int32_t basis = 0;  ///< How many nodes with a peer were looked at.
  bool estimated = false;
};

struct MetapathFigures {
  Metapath metapath;
  std::int32_t covered = 0;           ///< The targets that have a neighbour; always exact.
  std::int32_t training_covered = 0;  ///< The training nodes among them.
  double pairs = 0, bytes = 0;
  bool size_estimated = false;
  std::optional<LabelAgreement> agreement;  ///< Absent where no training node was found to have a peer.

  /// The agreement less a margin for chance, times the share of nodes that it speaks for.
  double signal() const;
};

/// Samples are drawn by the nodes' ids, so no figure depends on the order of the rows in a file.
class MetapathSurvey {
 public:
  /// Of the metapaths that start at `target`. The graph must outlive it.
  MetapathSurvey(const Graph& graph, std::int32_t target, std::span<const std::int32_t> training_nodes,
                 const SurveyOptions& options);

  const Graph& graph() const { return index_.graph(); }
  HopIndex& index() { return index_; }
  std::int32_t target() const { return target_; }
  const TrainingLabels& labels() const { return labels_; }

  /// The result lasts as long as the survey.
  const MetapathFigures& measure(const std::vector<Hop>& hops);
  /// The targets that have a neighbour on a metapath.
  std::vector<std::int32_t> covered_nodes(const std::vector<Hop>& hops);

 private:
  struct Start {
    std::int32_t node;
    std::int32_t bound;  ///< On the number of nodes that it reaches.
  };
  /// Up to 64 walks go together, each in its own bit.
  struct Reached {
    std::int32_t node;
    std::uint64_t walks;
  };

  std::vector<Start> starts_of(const std::vector<Hop>& hops);
  std::vector<Reached> walk(std::span<const std::int32_t> starts, const std::vector<Hop>& hops);
  std::vector<Reached> step(const std::vector<Reached>& frontier, Hop hop);
  /// The training nodes among some targets, as ascending members.
  std::vector<Reached> members_among(const std::vector<Reached>& ends);
  void measure_size(std::vector<Start> starts, MetapathFigures& figures);
  double sampled_pairs(std::vector<Start> starts, const std::vector<Hop>& hops);
  std::optional<LabelAgreement> agreement(const std::vector<Start>& starts, const Metapath& metapath);
  std::size_t sample_size() const { return options_.sample > 0 ? options_.sample : INT32_MAX; }
  std::int32_t capped(std::int32_t neighbours) const;

  HopIndex index_;
  std::int32_t target_;
  SurveyOptions options_;
  std::vector<double> lots_;  ///< For each target, uniform in (0, 1].
  TrainingLabels labels_;     ///< Members are in the order of their lots.
  /// Indexed by node, and all zero between calls.
  std::vector<std::uint64_t> walks_at_;
  std::vector<std::int32_t> bound_at_;
  std::map<std::vector<Hop>, MetapathFigures> measured_;
};

}  // namespace metafuse
