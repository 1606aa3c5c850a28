#include "engine/inspect/metapath_choice.h"

#include <algorithm>
#include <tuple>

#include "engine/byte_size.h"
#include "engine/inspect/candidates.h"

namespace metafuse {
namespace {

constexpr std::size_t kMostShortChosen = 12, kMostLongChosen = 2;
constexpr std::size_t kMostLongCandidates = 64;  ///< Of each length.
/// A long metapath is a guess, and so may not make the epochs much slower.
constexpr double kMostLongNeighbours = 2048, kMostLongPairs = 1e8;
/// The rest is for scratch memory, the task, and estimates that are too low.
constexpr double kShareOfMemory = 0.8;
constexpr std::size_t kMostLeftOutShown = 3;

// The next three are fitted to HMSG's peak memory.

/// Once: the embeddings with their gradient, and the mixer's weights.
double mixer_bytes(const NodeType& target, double dim) { return (target.count * 8.0 + 5000) * dim; }

/// For each metapath: its view with its gradient, the attention's sums, and the mixer's hidden layer.
double view_bytes(const NodeType& target, const NodeType& source, double dim) {
  return target.count * (20 * dim + 700) + source.count * (6 * dim);
}

/// Once for each type that sends: its features, their projection, and five copies of its weights.
double projection_bytes(const NodeType& source, double dim) {
  double bytes = source.count * (8 * dim);
  if (const auto* dense = std::get_if<DenseMatrix>(&source.features))
    bytes += 4 * static_cast<double>(dense->values.size()) + 20 * dim * dense->columns;
  if (const auto* sparse = std::get_if<SparseMatrix>(&source.features))
    bytes += 24 * static_cast<double>(sparse->values.size()) + 20 * dim * sparse->columns;
  return bytes;
}

using RankedMetapaths = std::vector<const MetapathFigures*>;

class MetapathChooser {
 public:
  MetapathChooser(MetapathSurvey& survey, const ChoiceLimits& limits)
      : survey_(survey), limits_(limits), bytes_left_(kShareOfMemory * limits.bytes.value_or(0)) {}

  MetapathChoice choose() {
    const RankedMetapaths short_ones = short_candidates();
    // A node sees its own features only on a metapath that returns to its type, so one of those goes first.
    const auto returning = std::ranges::find_if(short_ones, [&](const MetapathFigures* figures) {
      return figures->metapath.source() == survey_.target() && fits(*figures);
    });
    if (returning != short_ones.end()) take(**returning);
    for (auto next = short_ones.begin(); next != short_ones.end() && chosen() < kMostShortChosen; ++next) {
      if (next != returning) take(**next);
    }
    const std::size_t most = chosen() + kMostLongChosen;
    for (const MetapathFigures* figures : long_candidates()) {
      if (chosen() < most && fits(*figures)) take(*figures);
    }
    std::ranges::sort(choice_.metapaths, {}, &Metapath::name);
    return std::move(choice_);
  }

 private:
  std::size_t chosen() const { return choice_.metapaths.size(); }

  /// For each relation, one hop along it, and there and back. Within a type, one hop is back already, so the
  /// second needs the labels to speak for it.
  RankedMetapaths short_candidates() {
    RankedMetapaths ranked;
    for (const Hop hop : survey_.index().distinct_hops(survey_.target())) {
      const bool within_type = hop.direction == Direction::both;
      if (within_type || !limits_.within_type_only) ranked.push_back(&survey_.measure({hop}));
      if (within_type && !survey_.labels().vary()) continue;
      const MetapathFigures& both_ways = survey_.measure(there_and_back({hop}));
      if (!within_type || both_ways.signal() > ranked.back()->signal()) ranked.push_back(&both_ways);
    }
    const auto others = std::ranges::partition(ranked, [&](const MetapathFigures* figures) {
      const Relation& first = survey_.graph().relations[figures->metapath.hops[0].relation];
      return !limits_.link.empty() && (first.name == limits_.link || first.family == limits_.link);
    });
    std::ranges::sort(ranked.begin(), others.begin(), more_promising);
    std::ranges::sort(others, more_promising);
    return ranked;
  }

  /// Those of three and four hops that say more of the labels than any that has been chosen.
  RankedMetapaths long_candidates() {
    RankedMetapaths ranked;
    if (!survey_.labels().vary()) return ranked;
    for (const std::int32_t length : {3, 4}) {
      const auto chains = symmetric_chains(survey_.index(), survey_.target(), length, kMostLongCandidates);
      for (const std::vector<Hop>& hops : chains.value_or(HopChains())) {
        const MetapathFigures& figures = survey_.measure(hops);
        const bool affordable =
            !limits_.bytes ||
            figures.pairs <= std::min(kMostLongPairs, kMostLongNeighbours * figures.covered);
        if (affordable && figures.signal() > best_signal_) ranked.push_back(&figures);
      }
    }
    std::ranges::sort(ranked, more_promising);
    return ranked;
  }

  double cost(const MetapathFigures& figures) const {
    const std::vector<NodeType>& types = survey_.graph().node_types;
    const std::int32_t source = figures.metapath.source();
    const bool projected = std::ranges::contains(choice_.metapaths, source, &Metapath::source);
    return figures.bytes + view_bytes(types[survey_.target()], types[source], limits_.dim) +
           (chosen() == 0 ? mixer_bytes(types[survey_.target()], limits_.dim) : 0) +
           (projected ? 0 : projection_bytes(types[source], limits_.dim));
  }

  bool fits(const MetapathFigures& figures) const { return !limits_.bytes || cost(figures) <= bytes_left_; }

  void take(const MetapathFigures& figures) {
    if (fits(figures)) {
      bytes_left_ -= cost(figures);
      best_signal_ = std::max(best_signal_, figures.signal());
      choice_.metapaths.push_back(figures.metapath);
    } else if (choice_.left_out.size() < kMostLeftOutShown) {
      choice_.left_out.push_back(
          fmt::format("left out: metapath {} joins {}{:.0f} pairs, and with the model's state needs about {} "
                      "of the {} left "
                      "for metapaths; {}",
                      figures.metapath.name, figures.size_estimated ? "about " : "", figures.pairs,
                      byte_size(cost(figures)), byte_size(bytes_left_),
                      2 * figures.bytes > cost(figures) ? "--max-neighbours N samples each node's neighbours"
                                                        : "a lower --dim needs less"));
    }
  }

  MetapathSurvey& survey_;
  const ChoiceLimits& limits_;
  double bytes_left_, best_signal_ = 0;
  MetapathChoice choice_;
};

}  // namespace

bool more_promising(const MetapathFigures* a, const MetapathFigures* b) {
  const auto key = [](const MetapathFigures* figures) {
    return std::tuple(-figures->signal(), -figures->training_covered, -figures->covered,
                      figures->metapath.hops.size(), figures->pairs,
                      std::string_view(figures->metapath.name));
  };
  return key(a) < key(b);
}

MetapathChoice choose_metapaths(MetapathSurvey& survey, const ChoiceLimits& limits) {
  return MetapathChooser(survey, limits).choose();
}

}  // namespace metafuse
