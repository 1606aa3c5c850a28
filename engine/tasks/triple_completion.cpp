#include "engine/tasks/triple_completion.h"

#include <cmath>

namespace metafuse {

TripleCompletion::TripleCompletion(Backend& backend, const TripleModel& model, const TripleSplit& split)
    : backend_(backend), model_(model), split_(split), validation_(ranking_of(split.validation, {})) {}

std::vector<Triple> TripleCompletion::rows_of(const std::vector<Fact>& facts) const {
  const std::vector<Relation>& relations = split_.messages.relations;
  std::vector<Triple> triples(facts.size(), {kNoRow, kNoRow, kNoRow});
  for (size_t index = 0; index < facts.size(); ++index) {
    const auto [head, relation, tail] = facts[index];
    if (relation >= std::ssize(relations)) continue;
    triples[index].relation = relation;
    if (relations[relation].from_nodes.empty()) continue;
    triples[index] = {model_.entity_row(relations[relation].from, head), relation,
                      model_.entity_row(relations[relation].to, tail)};
  }
  return triples;
}

TripleRanking TripleCompletion::ranking_of(const std::vector<Fact>& asked,
                                           const std::vector<Fact>& also_known) const {
  const std::vector<Triple> asked_rows = rows_of(asked);
  std::vector<Triple> known = model_.triples();
  for (const std::vector<Triple>& more : {asked_rows, rows_of(also_known)})
    known.insert(known.end(), more.begin(), more.end());
  if (split_.undirected) {
    std::vector<bool> mirrored(split_.messages.relations.size());
    for (const Fact& fact : asked) {
      const Relation& relation = split_.messages.relations[fact.relation];
      mirrored[fact.relation] = relation.from == relation.to;
    }
    const auto is_mirrored = [&](int32_t relation) { return relation != kNoRow && mirrored[relation]; };
    for (size_t index = 0, count = known.size(); index < count; ++index) {
      const auto [head, relation, tail] = known[index];
      if (is_mirrored(relation)) known.push_back({tail, relation, head});
    }
    for (const auto [head, relation, tail] : asked_rows) {
      if (is_mirrored(relation)) known.insert(known.end(), {{head, relation, head}, {tail, relation, tail}});
    }
  }
  return {backend_, model_.type_rows(), model_.relation_ends(), asked_rows, known};
}

void TripleCompletion::training_loss(float* loss) {
  const Stage stage(backend_, "training loss");
  backend_.run(model_.sample_loss(loss));
}

void TripleCompletion::validation_loss(float* loss) {
  const std::optional<TripleRanks> ranks = validation_.rank(model_.entities(), model_.relations());
  const float value = ranks ? static_cast<float>(1 - mean_reciprocal(ranks->filtered)) : NAN;
  backend_.upload(loss, &value, sizeof value);
}

TripleRanks TripleCompletion::rank_test() const {
  std::optional<TripleRanks> ranks =
      ranking_of(split_.test, split_.validation).rank(model_.entities(), model_.relations());
  if (!ranks)
    throw std::runtime_error(
        "the embeddings are too large or not numbers, so nothing can be ranked; lower --lr");
  return std::move(*ranks);
}

int64_t TripleCompletion::unseen_in_test() const {
  return std::ranges::count_if(rows_of(split_.test), [](const Triple& triple) {
    return triple.head == kNoRow || triple.tail == kNoRow;
  });
}

}  // namespace metafuse
