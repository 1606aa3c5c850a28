#include "tests/reference/link_cases.h"

#include <cfloat>

#include "kernels/pair_loss.h"
#include "tests/reference/dense.h"

namespace metafuse::reference {
namespace {

constexpr RandomSource kLinkRandom{0x0FED'CBA9'8765'4321, 3};

Table draw_with_poles(Trial& trial, int64_t rows, int32_t width, float pole) {
  Table table = trial.draw(rows, width);
  if (pole == 0) return table;
  for (int64_t row = 0; row < rows; ++row) table(row, 0) = trial.draw_below(2) == 0 ? pole : -pole;
  return table;
}

Table repeated_to(int64_t rows, const Table& table) {
  Table repeated(rows, table.columns);
  for (size_t i = 0; i < repeated.cells.size(); ++i) repeated.cells[i] = table.cells[i % table.cells.size()];
  return repeated;
}

}  // namespace

void PairLossCase::set_up(Trial& trial) const {
  constexpr float kScale = 0.3F;
  const Table left = draw_with_poles(trial, pairs.rows(), width, pole);
  const Table right = one_matrix ? left : draw_with_poles(trial, pairs.columns, width, pole);
  const LogisticSum expected = pair_loss(pairs, left, right, sign, kScale);
  const auto output = [&](const char* name, const Table& result, int64_t terms) {
    const Table addend = write == Write::add ? trial.draw(result.rows, result.columns) : Table();
    return trial.output(name, result, roundings_for(terms + width), addend);
  };
  // A Matrix is padded, so a write past the loss shows too.
  PairLoss op{.pairs = {trial.put(pairs, layout)},
              .left = trial.put(left),
              .sign = sign,
              .scale = kScale,
              .loss = output("loss", expected.value, pairs.edge_count()).data,
              .write = write};
  op.right = one_matrix ? op.left : Matrix<const float>(trial.put(right));
  if (gradient) {
    const HostCsr by_source = transposed(pairs);
    op.pairs.by_source = trial.put(by_source, layout);
    const int64_t terms = pairs.largest_degree() + by_source.largest_degree();
    op.d_left = output("d_left", one_matrix ? expected.d_a + expected.d_b : expected.d_a, terms);
    op.d_right = one_matrix ? op.d_left : output("d_right", expected.d_b, terms);
  }
  trial.set_forward(op);
}

void NegativesCase::set_up(Trial& trial) const {
  std::vector<int32_t> slots(known.rows());
  for (int32_t row = 0; row < known.rows(); ++row) {
    const auto degree = static_cast<int32_t>(known.row(row).size());
    if (degree < known.columns) slots[row] = per_edge * degree + row % 2;
  }
  const HostCsr expected = negatives(known, slots, kLinkRandom, Trial::kStep);
  trial.set_forward(
      DrawNegatives{.known = trial.put(known),
                    .offsets = trial.put(expected.offsets).data,
                    .drawn = trial.output_list<int32_t>("drawn", Table::list(expected.neighbours), 0),
                    .random = kLinkRandom,
                    .step = trial.step()});
}

void RankCase::set_up(Trial& trial) const {
  HostCsr answers{.columns = listed.columns};
  HostCsr excluded{.columns = listed.columns};
  for (int32_t row = 0; row < listed.rows(); ++row) {
    for (int64_t edge = listed.offsets[row]; edge < listed.offsets[row + 1]; ++edge) {
      if (edge % answer_every == 0) answers.neighbours.push_back(listed.neighbours[edge]);
      if (edge % answer_every != 0 || answers.edge_count() % 2 == 0) {
        excluded.neighbours.push_back(listed.neighbours[edge]);
      }
    }
    for (HostCsr* lists : {&answers, &excluded}) lists->offsets.push_back(lists->edge_count());
  }
  const Table queries = trial.draw(std::min(listed.rows(), different_queries), width);
  const Table candidates =
      repeated_to(listed.columns, trial.draw(std::min(listed.columns, different_candidates), width));
  const Standings expected =
      standings(product(queries, transposed(candidates)), roundings_for(width), answers, excluded);
  const auto output = [&](const char* name, const Table& counts) {
    // A count may be out by its magnitude, which is nearly always zero.
    const View<int32_t> list = trial.output_list<int32_t>(name, counts, 1 / FLT_EPSILON);
    return View<Standing>{reinterpret_cast<Standing*>(list.data), list.size / 2};
  };
  trial.set_forward(RankAnswers{.queries = trial.put(repeated_to(listed.rows(), queries)),
                                .candidates = trial.put(candidates),
                                .answers = trial.put(answers, layout),
                                .excluded = trial.put(excluded, layout),
                                .raw = output("raw", expected.raw),
                                .filtered = output("filtered", expected.filtered)});
}

void WalksCase::set_up(Trial& trial) const {
  std::vector<WalkStep> steps;
  std::vector<WalkStart> starts;
  int32_t token_count = 0;
  for (const auto& [edges, first_token, emits, next] : legs) {
    for (int32_t node = 0; node < edges.rows(); ++node)
      starts.push_back({node, static_cast<int32_t>(steps.size())});
    steps.push_back({trial.put(edges), first_token, emits, next});
    token_count = std::max(token_count, first_token + edges.rows());
  }
  Walks expected;
  for (int64_t number = first_walk; number < first_walk + walks; ++number) {
    const uint32_t key = kLinkRandom.draw(Purpose::walks, number).v[0];
    expected.push_back(walk_tokens(legs, starts[number % starts.size()], length, key));
  }
  DrawWalks op{.steps = trial.put(steps),
               .starts = trial.put(starts),
               .first_walk = first_walk,
               .random = kLinkRandom,
               .tokens = trial.output<int32_t>("tokens", token_table(expected, length), 0)};
  if (counts_visits) {
    std::vector<uint64_t> visits(token_count, UINT32_MAX);  // So that the first visit carries.
    op.visits = trial.put(visits);
    for (const std::vector<int32_t>& walk : expected) {
      for (const int32_t token : walk) ++visits[token];
    }
    trial.expect("visits", op.visits, Table::list(visits), 0);
  }
  trial.set_forward(op);
}

void SkipGramCase::set_up(Trial& trial) const {
  const SkipGramTables before{draw_with_poles(trial, nodes, width, pole),
                              draw_with_poles(trial, nodes, width, pole)};
  const auto draw_node = [&](int32_t percent_hub) {
    return trial.draw_below(100) < percent_hub ? nodes - 1 : trial.draw_below(nodes);
  };
  Walks batch(walks);
  for (std::vector<int32_t>& walk : batch) {
    walk.resize(ragged ? trial.draw_below(length + 1) : length);
    for (int32_t& token : walk) token = draw_node(hub_percent);
  }
  std::vector<AliasSlot> noise(nodes);  // Half of all draws take the alias.
  for (AliasSlot& slot : noise) slot = {2U * trial.draw_below(INT32_MAX), draw_node(2 * hub_percent)};

  SkipGram op{
      .first_walk = int64_t{1} << 33, .noise = {noise.data(), nodes}, .random = kLinkRandom, .rate = 0.25F};
  const SkipGramTables after = skip_gram(batch, op, before);
  op.tokens = trial.put<int32_t>(token_table(batch, length));
  op.noise = trial.put(noise);
  op.inputs = trial.put(before.inputs);
  op.outputs = trial.put(before.outputs);
  // A token has some twelve terms. Nodes are drawn alike, but for the hub.
  const int64_t terms = int64_t{12} * walks * length * (100 + int64_t{hub_percent} * nodes) / nodes / 100;
  trial.expect("inputs", op.inputs, after.inputs, roundings_for(terms + width));
  trial.expect("outputs", op.outputs, after.outputs, roundings_for(terms + width));
  trial.set_forward(op);
}

}  // namespace metafuse::reference
