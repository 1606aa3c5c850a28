// Walks one step at a time, and skip-gram one pair at a time.
#pragma once

#include "kernels/skip_gram.h"
#include "tests/reference/links.h"

namespace metafuse::reference {

/// A WalkStep on the host.
struct WalkLeg {
  HostCsr edges;
  int32_t first_token = 0;
  bool emits = true;
  int32_t next = 0;
};

std::vector<int32_t> walk_tokens(const std::vector<WalkLeg>& legs, WalkStart start, int32_t length,
                                 uint32_t key);

using Walks = std::vector<std::vector<int32_t>>;

/// A row for each walk, filled up with kEndOfWalk.
Table token_table(const Walks& walks, int32_t length);

struct SkipGramTables {
  Table inputs, outputs;
};

/// The tables after a step. Of `draws`, only the rate and what its draws need are read, on the host.
SkipGramTables skip_gram(const Walks& walks, const SkipGram& draws, SkipGramTables tables);

}  // namespace metafuse::reference
