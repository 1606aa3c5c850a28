// The shapes and options of the operations on pairs and on walks, in the manner of cases.h.
#pragma once

#include "tests/reference/trial.h"
#include "tests/reference/walks.h"

namespace metafuse::reference {

struct PairLossCase {
  HostCsr pairs;
  int32_t width = 1;
  Layout layout;
  float sign = 1;
  Write write = Write::assign;
  bool gradient = true;
  bool one_matrix = false;  ///< For both sides, and one for their gradients. The pairs are then square.
  float pole = 0;           ///< Each pair's score is moved by plus or minus its square.

  void set_up(Trial& trial) const;
};

struct NegativesCase {
  HostCsr known;
  int32_t per_edge = 1;  ///< A row that is not full has this many slots for each edge, and one more if odd.

  void set_up(Trial& trial) const;
};

struct RankCase {
  HostCsr listed;  ///< Every `answer_every`-th edge is an answer. The others are excluded, as is every other
                   ///< answer.
  int32_t answer_every = 2, width = 1;
  /// Past so many, the rows repeat. Repeated candidates must tie; repeated queries spare the reference work.
  int32_t different_candidates = INT32_MAX, different_queries = INT32_MAX;
  Layout layout;

  void set_up(Trial& trial) const;
};

/// Walks start from each row of each leg.
struct WalksCase {
  std::vector<WalkLeg> legs;
  int32_t walks = 1, length = 1;
  int64_t first_walk = 0;
  bool counts_visits = true;

  void set_up(Trial& trial) const;
};

struct SkipGramCase {
  int32_t nodes = 1, width = 1, walks = 1, length = 1;
  int32_t hub_percent = 0;  ///< Of the tokens, and of the negatives, that are the last node.
  bool ragged = true;       ///< Whether walks have any length from none to `length`.
  float pole = 0;           ///< As in PairLossCase.

  void set_up(Trial& trial) const;
};

}  // namespace metafuse::reference
