#include "tests/reference/relations.h"

#include <algorithm>
#include <map>
#include <set>

#include "tests/reference/links.h"

namespace metafuse::reference {

std::vector<Triple> skewed_triples(int64_t count, int32_t heads, int32_t relations, int32_t tails) {
  std::mt19937 random(static_cast<uint32_t>(count));
  auto head = shuffled_zipf(heads, random);
  auto relation = shuffled_zipf(relations, random);
  auto tail = shuffled_zipf(tails, random);
  std::vector<Triple> triples(count);
  for (Triple& triple : triples) triple = {head(random), relation(random), tail(random)};
  return triples;
}

Table gather_rows(const Table& x, const std::vector<int32_t>& rows) {
  Table out(std::ssize(rows), x.columns);
  for (int64_t k = 0; k < out.rows; ++k) {
    for (int64_t c = 0; c < x.columns && rows[k] != kNoRow; ++c) out(k, c) = x(rows[k], c);
  }
  return out;
}

TypedProduct typed_product(const HostCsr& pairs, const Table& x, const Table& weights, int32_t blocks,
                           const Table& d_out) {
  TypedProduct result{Table(pairs.edge_count(), weights.columns), Table(x.rows, x.columns),
                      Table(weights.rows, weights.columns)};
  const int64_t depth = x.columns / blocks;
  for (int32_t relation = 0; relation < pairs.rows(); ++relation) {
    for (int64_t pair = pairs.offsets[relation]; pair < pairs.offsets[relation + 1]; ++pair) {
      const int32_t source = pairs.neighbours[pair];
      for (int64_t input = 0; input < x.columns; ++input) {
        const int64_t row = relation * depth + input / blocks;
        for (int64_t c = input % blocks; c < weights.columns; c += blocks) {
          result.out(pair, c) += x(source, input) * weights(row, c);
          if (d_out.rows == 0) continue;
          result.d_x(source, input) += d_out(pair, c) * weights(row, c);
          result.d_weights(row, c) += d_out(pair, c) * x(source, input);
        }
      }
    }
  }
  return result;
}

MessagePlan message_plan(const std::vector<Triple>& edges, int32_t sources, int32_t relations,
                         int32_t targets, Normaliser normaliser) {
  using Key = std::pair<int32_t, int32_t>;
  const auto counted_with = [&](int32_t relation, int32_t target) {
    return Key{normaliser == Normaliser::relation ? relation : 0, target};
  };
  std::map<Key, std::multiset<int32_t>> targets_of;
  std::map<Key, int64_t> counts;
  for (const auto& [head, relation, tail] : edges) {
    targets_of[{relation, head}].insert(tail);
    ++counts[counted_with(relation, tail)];
  }
  MessagePlan plan{.by_pair = {.columns = targets}};
  std::vector<std::vector<int32_t>> of_relation(relations);
  std::vector<std::vector<int32_t>> of_source(sources);
  for (const auto& [key, tails] : targets_of) {
    of_relation[key.first].push_back(key.second);
    of_source[key.second].push_back(plan.by_pair.rows());
    plan.pair_relations.push_back(key.first);
    plan.by_pair.add_row_as_it_is({tails.begin(), tails.end()});
  }
  plan.by_pair.offsets.resize(edges.size() + 1, std::ssize(edges));
  plan.pairs = from_lists(sources, of_relation);
  plan.by_source = from_lists(plan.by_pair.rows(), of_source);
  plan.by_target = transposed(plan.by_pair);

  const auto scale = [&](int32_t pair, int32_t target) {
    const int64_t count = counts.at(counted_with(plan.pair_relations[pair], target));
    return normaliser == Normaliser::none ? 1 : 1 / static_cast<double>(count);
  };
  for (int32_t pair = 0; pair < plan.by_pair.rows(); ++pair) {
    for (const int32_t target : plan.by_pair.row(pair)) plan.by_pair_scales.push_back(scale(pair, target));
  }
  for (int32_t target = 0; target < targets; ++target) {
    for (const int32_t pair : plan.by_target.row(target))
      plan.by_target_scales.push_back(scale(pair, target));
  }
  return plan;
}

TripleSample triple_sample(const SampleTriples& op) {
  const RandomWords keys = op.keys();
  TripleSample result{.numbers = std::vector(op.numbers.size, kNoRow)};
  std::set<int32_t> entities;
  for (int64_t i = 0; i < op.sample.size; ++i) {
    const Triple triple = result.sample.emplace_back(op.triples[op.drawn(keys, i)]);
    entities.insert({triple.head, triple.tail});
  }
  result.entities.assign(entities.begin(), entities.end());
  for (int32_t number = 0; const int32_t entity : entities) result.numbers[entity] = number++;
  const auto first_number = [&](int32_t type) {
    return static_cast<int32_t>(std::ranges::lower_bound(result.entities, op.type_starts[type]) -
                                result.entities.begin());
  };
  for (uint32_t i = 0; i < op.sample.size; ++i) {
    auto& [head, relation, tail] = result.sample[i];
    head = result.numbers[head];
    tail = result.numbers[tail];
    const RelationEnds ends = op.relations[relation];
    result.edges.insert(result.edges.end(), {{head, ends.forward, tail}, {tail, ends.inverse, head}});
    for (uint32_t k = 0; k < op.corruptions.size / op.sample.size; ++k) {
      const uint32_t word = hash_word(hash_word(keys.v[2], i), k);
      const int32_t type = word % 2 == 1 ? ends.head_type : ends.tail_type;
      const int32_t first = first_number(type);
      const int32_t entity = first + static_cast<int32_t>(word_below(word, first_number(type + 1) - first));
      result.corruptions.push_back(word % 2 == 1 ? ~entity : entity);
    }
  }
  result.edges.resize(op.edges.size);
  return result;
}

DistMultLoss triple_loss(const std::vector<Triple>& triples, const std::vector<int32_t>& corruptions,
                         const Table& entities, const Table& relations, int32_t entity_count,
                         double penalty) {
  const int64_t width = entities.columns;
  DistMultLoss loss{Table(1, 1), Table(entities.rows, width), Table(relations.rows, width)};
  const double weight = 1 / static_cast<double>(triples.size() + corruptions.size());
  const auto add_triple = [&](int32_t head, int32_t relation, int32_t tail, double sign) {
    Real margin;
    for (int64_t c = 0; c < width; ++c)
      margin += entities(head, c) * relations(relation, c) * entities(tail, c);
    const LogSigmoid term = log_sigmoid(sign * margin);
    loss.value[0] += -weight * term.value;
    const Real factor = -weight * sign * term.slope;
    for (int64_t c = 0; c < width; ++c) {
      loss.d_entities(head, c) += factor * relations(relation, c) * entities(tail, c);
      loss.d_entities(tail, c) += factor * relations(relation, c) * entities(head, c);
      loss.d_relations(relation, c) += factor * entities(head, c) * entities(tail, c);
    }
  };
  const size_t each = corruptions.size() / triples.size();
  for (size_t i = 0; i < triples.size(); ++i) {
    const auto [head, relation, tail] = triples[i];
    add_triple(head, relation, tail, 1);
    for (const int32_t other : std::span(corruptions).subspan(i * each, each)) {
      add_triple(other < 0 ? ~other : head, relation, other < 0 ? tail : other, -1);
    }
  }
  const auto add_penalty = [&](const Table& table, int64_t rows, Table& gradient) {
    const double factor = penalty / static_cast<double>(rows * width);
    for (int64_t i = 0; i < rows * width; ++i) {
      loss.value[0] += factor * table[i] * table[i];
      gradient[i] += 2 * factor * table[i];
    }
  };
  add_penalty(entities, entity_count, loss.d_entities);
  add_penalty(relations, relations.rows, loss.d_relations);
  return loss;
}

}  // namespace metafuse::reference
