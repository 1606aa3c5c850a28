#include "tests/reference/walks.h"

#include <algorithm>

namespace metafuse::reference {
namespace {

void ascend(Table& table, const Table& gradient, const std::vector<int32_t>& uses, double rate) {
  for (int64_t row = 0; row < table.rows; ++row) {
    const double step = rate * SkipGram::damping(uses[row]);
    for (int64_t c = 0; c < table.columns; ++c) table(row, c) += step * gradient(row, c);
  }
}

}  // namespace

std::vector<int32_t> walk_tokens(const std::vector<WalkLeg>& legs, WalkStart start, int32_t length,
                                 uint32_t key) {
  std::vector<int32_t> tokens;
  auto [node, step] = start;
  for (int32_t position = 0; position < length; ++position) {
    const WalkLeg& leg = legs[step];
    if (leg.emits) tokens.push_back(leg.first_token + node);
    const std::span<const int32_t> choices = leg.edges.row(node);
    if (choices.empty()) break;
    node = choices[word_below(hash_word(key, position), choices.size())];
    step = leg.next;
  }
  return tokens;
}

Table token_table(const Walks& walks, int32_t length) {
  Table table(std::ssize(walks), length, kEndOfWalk);
  for (int64_t row = 0; row < table.rows; ++row) {
    for (int64_t at = 0; at < std::ssize(walks[row]); ++at) table(row, at) = walks[row][at];
  }
  return table;
}

SkipGramTables skip_gram(const Walks& walks, const SkipGram& draws, SkipGramTables tables) {
  std::vector<LogisticTerm> terms;
  std::vector<int32_t> input_uses(tables.inputs.rows);
  std::vector<int32_t> output_uses(tables.outputs.rows);
  for (int64_t row = 0; row < std::ssize(walks); ++row) {
    const std::vector<int32_t>& walk = walks[row];
    const uint32_t key = draws.walk_key(row);
    for (int32_t at = 0; at < std::ssize(walk); ++at) {
      ++input_uses[walk[at]];
      ++output_uses[walk[at]];
      double contexts = 0;
      for (int32_t other = 0; other < std::ssize(walk); ++other) {
        if (other == at || std::abs(other - at) > SkipGram::reach(key, at)) continue;
        terms.push_back({walk[at], walk[other]});
        ++contexts;
      }
      for (int32_t m = 0; m < SkipGram::kNegatives; ++m) {
        const int32_t drawn = draws.negative(key, at, m);
        terms.push_back({walk[at], drawn, -1, contexts});
        ++output_uses[drawn];
      }
    }
  }
  const LogisticSum objective = logistic_sum(terms, tables.inputs, tables.outputs);
  ascend(tables.inputs, objective.d_a, input_uses, draws.rate);
  ascend(tables.outputs, objective.d_b, output_uses, draws.rate);
  return tables;
}

}  // namespace metafuse::reference
