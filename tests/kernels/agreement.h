// What the operations' tests share: the comparison, and the shapes that every operation must take.
#pragma once

#include <array>

#include "tests/backends.h"
#include "tests/reference/cases.h"

namespace metafuse::reference {

template <class Case>
testing::AssertionResult agrees(Backend& backend, const Case& shape, Inputs inputs = Inputs::fractions) {
  Trial trial(backend, inputs);
  shape.set_up(trial);
  trial.run();
  const std::string faults = trial.faults();
  return faults.empty() ? testing::AssertionSuccess() : testing::AssertionFailure() << '\n' << faults;
}

/// Below, at and past the size of a vector, a warp, and a warp of 16-byte loads.
inline constexpr std::array kWidths{1, 31, 33, 64, 150};
/// The same for dot products, whose rows take from one lane to two warps.
inline constexpr std::array kDotWidths{1, 31, 33, 64, 130, 300};
inline constexpr int32_t kHubLeaves = 100'000;

struct NamedGraph {
  std::string name;
  HostCsr graph;
};

/// None has as many rows as columns, so that a sweep in the wrong direction shows.
inline std::vector<NamedGraph> small_graphs() {
  return {{"no edges", from_lists(5, {{}, {}, {}})},
          {"no rows", from_lists(5, {})},
          {"no columns", from_lists(0, {{}, {}})},
          {"isolated nodes", from_lists(7, {{}, {1, 5}, {}, {}, {1}, {}})},
          {"uniform", uniform_graph(19, 27, 3)},
          {"power law", power_law_graph(37, 23, 4)},
          {"near dense", near_dense_graph(9, 70, 0.6)}};
}

inline std::vector<NamedGraph> hub_graphs() {
  return {{"into a hub", hub_graph(kHubLeaves)}, {"out of a hub", transposed(hub_graph(kHubLeaves))}};
}

inline constexpr std::array kLayouts{Layout{}, Layout{.piece_edges = 0}, Layout{.piece_edges = 3},
                                     Layout{.piece_edges = 5, .spare_edges = 17}};

inline std::ostream& operator<<(std::ostream& out, Layout layout) {
  return out << "pieces of " << layout.piece_edges << " with " << layout.spare_edges << " spare";
}

}  // namespace metafuse::reference
