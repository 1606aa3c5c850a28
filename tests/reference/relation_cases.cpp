#include "tests/reference/relation_cases.h"

#include <algorithm>

#include "kernels/triple_loss.h"
#include "kernels/typed_matmul.h"

namespace metafuse::reference {
namespace {

/// An exact output of `capacity` entries, of which those past `used` must keep their poison.
template <class T>
View<T> list_with_room(Trial& trial, const std::string& name, std::vector<T> used, int64_t capacity) {
  used.resize(capacity, Trial::poison<T>());
  return trial.output_list<T>(name, Table::list(used), 0);
}

View<Triple> triples_output(Trial& trial, const std::string& name, const std::vector<Triple>& triples) {
  std::vector<int32_t> parts;
  for (const auto& [head, relation, tail] : triples) parts.insert(parts.end(), {head, relation, tail});
  return {reinterpret_cast<Triple*>(list_with_room(trial, name, parts, std::ssize(parts)).data),
          std::ssize(triples)};
}

}  // namespace

void GatherCase::set_up(Trial& trial) const {
  const Table x = trial.draw(from, width);
  std::vector<int32_t> taken(rows);
  for (int32_t& row : taken) row = from == 0 || trial.draw_below(4) == 0 ? kNoRow : trial.draw_below(from);
  trial.set_forward(
      GatherRows{trial.put(x), trial.put(taken), trial.output("out", gather_rows(x, taken), 0)});
}

void TypedMatMulCase::set_up(Trial& trial) const {
  const Table x = trial.draw(pairs.columns, int64_t{blocks} * in_depth);
  const Table weights = trial.draw(int64_t{pairs.rows()} * in_depth, int64_t{blocks} * out_depth);
  const int64_t capacity = pairs.edge_count() + layout.spare_edges;
  Table d_out = trial.draw(gradients == Gradients::none ? 0 : capacity, weights.columns);
  const int64_t cells_in_use = pairs.edge_count() * weights.columns;
  for (int64_t i = cells_in_use; i < std::ssize(d_out.cells); ++i) d_out[i] = Trial::poison<double>();
  const TypedProduct expected = typed_product(pairs, x, weights, blocks, d_out);

  constexpr double kUntouched = 77;
  Table before(capacity, weights.columns, kUntouched);
  Table after = before;
  std::fill_n(before.cells.begin(), cells_in_use, Trial::poison<double>());
  std::ranges::copy(expected.out.cells, after.cells.begin());
  const TypedMatMul op{trial.put(pairs, layout), trial.put(x), trial.put(weights), blocks, trial.put(before)};
  trial.expect("out", op.out, std::move(after), roundings_for(in_depth));
  trial.set_forward(op);
  if (gradients == Gradients::none) return;

  TypedMatMulBackward backward{
      .forward = {op.pairs, op.x, op.weights, blocks},
      .d_out = trial.put(d_out),
      .d_weights = trial.output("d_weights", expected.d_weights, roundings_for(pairs.largest_degree())),
      .write = write};
  if (gradients == Gradients::all) {
    std::vector<std::vector<int32_t>> of_source(pairs.columns);
    std::vector<int32_t> pair_relations;
    for (int32_t relation = 0; relation < pairs.rows(); ++relation) {
      for (const int32_t source : pairs.row(relation)) {
        of_source[source].push_back(static_cast<int32_t>(pair_relations.size()));
        pair_relations.push_back(relation);
      }
    }
    pair_relations.resize(capacity, Trial::poison<int32_t>());
    const HostCsr by_source = from_lists(static_cast<int32_t>(capacity), of_source);
    backward.by_source = trial.put(by_source, layout);
    backward.pair_relations = trial.put(pair_relations);
    backward.d_x = trial.output("d_x", expected.d_x, roundings_for(by_source.largest_degree() * out_depth),
                                write == Write::add ? trial.draw(x.rows, x.columns) : Table());
  }
  trial.set_backward(backward);
}

void PlanCase::set_up(Trial& trial) const {
  const MessagePlan plan = message_plan(edges, sources, relations, targets, normaliser);
  const auto arrays = [&](const std::string& name, const HostCsr& list) {
    return CsrArrays{list_with_room(trial, name + ".offsets", list.offsets, std::ssize(list.offsets)),
                     list_with_room(trial, name + ".neighbours", list.neighbours, std::ssize(edges))};
  };
  trial.set_forward(PlanMessages{
      .edges = trial.put(edges),
      .normaliser = normaliser,
      .pairs = arrays("pairs", plan.pairs),
      .pair_relations = list_with_room(trial, "pair_relations", plan.pair_relations, std::ssize(edges)),
      .by_source = arrays("by_source", plan.by_source),
      .by_pair = arrays("by_pair", plan.by_pair),
      .by_target = arrays("by_target", plan.by_target),
      .by_pair_scales = trial.output_list("by_pair_scales", Table::list(plan.by_pair_scales), 1),
      .by_target_scales = trial.output_list("by_target_scales", Table::list(plan.by_target_scales), 1)});
}

SampleTriples SampleCase::set_up(Trial& trial) const {
  const auto types = static_cast<int32_t>(type_starts.size()) - 1;
  std::vector<RelationEnds> ends(relations);
  for (int32_t r = 0; r < relations; ++r) ends[r] = {2 * r + 1, 2 * r, r % types, (r + 1) % types};
  const auto entity_of = [&](int32_t type) {
    return type_starts[type] + trial.draw_below(type_starts[type + 1] - type_starts[type]);
  };
  std::vector<Triple> known(triples);
  for (Triple& triple : known) {
    const int32_t relation = trial.draw_below(relations);
    triple = {entity_of(ends[relation].head_type), relation, entity_of(ends[relation].tail_type)};
  }
  const RandomSource random{0x0123'4567'89AB'CDEF, 5};
  TripleSample expected = triple_sample({.triples = {known.data(), triples},
                                         .relations = {ends.data(), relations},
                                         .type_starts = {type_starts.data(), types + 1},
                                         .random = random,
                                         .step = &Trial::kStep,
                                         .sample = {nullptr, drawn},
                                         .edges = {nullptr, int64_t{2} * as_edges},
                                         .corruptions = {nullptr, int64_t{drawn} * corruptions_each},
                                         .numbers = {nullptr, type_starts.back()}});
  const std::vector count{static_cast<int32_t>(expected.entities.size())};
  expected.entities.resize(std::min(2 * drawn, type_starts.back()), kNoRow);
  const auto output = [&](const char* name, const std::vector<int32_t>& list) {
    return list_with_room(trial, name, list, std::ssize(list));
  };
  const SampleTriples op{.triples = trial.put(known),
                         .relations = trial.put(ends),
                         .type_starts = trial.put(type_starts),
                         .random = random,
                         .step = trial.step(),
                         .sample = triples_output(trial, "sample", expected.sample),
                         .edges = triples_output(trial, "edges", expected.edges),
                         .corruptions = output("corruptions", expected.corruptions),
                         .entities = output("entities", expected.entities),
                         .numbers = output("numbers", expected.numbers),
                         .entity_count = output("entity_count", count).data};
  trial.set_forward(op);
  return op;
}

void TripleLossCase::set_up(Trial& trial) const {
  Table entity_rows = trial.draw(entities, width, value_size);
  entity_rows.rows += spare_rows;
  entity_rows.cells.resize(entity_rows.rows * width);
  const Table relation_rows = trial.draw(relations, width, value_size);
  std::vector<int32_t> corruptions(triples.size() * corruptions_each);
  std::vector<int64_t> uses(entities + relations);
  for (int32_t& other : corruptions) {
    other = trial.draw_below(entities);
    ++uses[other];
    if (trial.draw_below(2) == 0) other = ~other;
  }
  for (const auto& [head, relation, tail] : triples) {
    for (const int32_t row : {head, entities + relation, tail}) uses[row] += 1 + corruptions_each;
  }
  const DistMultLoss expected =
      triple_loss(triples, corruptions, entity_rows, relation_rows, entities, penalty);
  const double roundings = roundings_for(std::ranges::max(uses) + width);
  const int64_t loss_terms = std::ssize(triples) + std::ssize(corruptions) + std::ssize(uses) * width;
  trial.set_forward(TripleLoss{.triples = trial.put(triples),
                               .corruptions = trial.put(corruptions),
                               .entities = trial.put(entity_rows),
                               .relations = trial.put(relation_rows),
                               .entity_count = trial.put(std::vector{entities}).data,
                               .penalty = penalty,
                               .loss = trial.output("loss", expected.value, roundings_for(loss_terms)).data,
                               .d_entities = trial.output("d_entities", expected.d_entities, roundings),
                               .d_relations = trial.output("d_relations", expected.d_relations, roundings)});
}

}  // namespace metafuse::reference
