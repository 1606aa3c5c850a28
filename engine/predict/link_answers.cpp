#include <fmt/format.h>

#include <cmath>

#include "engine/io/messages.h"
#include "engine/predict/answers.h"
#include "engine/predict/node_finder.h"
#include "engine/predict/question_file.h"
#include "engine/predict/top_k.h"
#include "engine/report/csv_writer.h"

namespace metafuse {
namespace {

std::string link_probability(float score) { return fmt::to_string(1 / (1 + std::exp(-score))); }

/// The relations that a model predicts, and their nodes.
class PredictedLinks {
 public:
  explicit PredictedLinks(const Predictor& predictor) : predictor_(predictor), model_(predictor.model()) {
    for (const auto& [type, embedded] : predictor.embedded()) finders_.try_emplace(type, *embedded.items);
    for (const int32_t target : model_.targets) by_name_[relation(target).name].push_back(target);
  }

  const SavedRelation& relation(int32_t index) const { return model_.relations[index]; }
  const Embedded& nodes(int32_t type) const { return predictor_.embedded().at(type); }
  std::string id(int32_t type, int32_t node) const { return nodes(type).items->id(node); }

  LinkScorer scorer(int32_t index, bool reverse = false) const {
    const auto& own = predictor_.link_ends();
    const DenseMatrix& from = own.empty() ? nodes(relation(index).from).vectors : own.at(index)[0];
    const DenseMatrix& to = own.empty() ? nodes(relation(index).to).vectors : own.at(index)[1];
    return {reverse ? to : from, reverse ? from : to,
            model_.task == SavedTask::triples ? model_.weights.at("decoder.relations").row(index)
                                              : std::span<const float>()};
  }

  Fact fact(std::string_view head, int32_t index, std::string_view tail) const {
    const auto end = [&](std::string_view id, int32_t type, int32_t other) {
      return finders_.at(type).node(id, {nodes(other).items, 1},
                                    "if the columns are swapped, swap them back or name them with --columns");
    };
    const SavedRelation& ends = relation(index);
    return {end(head, ends.from, ends.to), index, end(tail, ends.to, ends.from)};
  }

  /// A model of triples has no vector for a node that had no edge in training, new or not.
  bool has_blank_end(const Fact& fact) const {
    const auto is_blank = [&](int32_t type, int32_t node) {
      const std::span<const float> row = nodes(type).vectors.row(node);
      return nodes(type).blank[node] ||
             (model_.task == SavedTask::triples && std::ranges::count(row, 0.0F) == std::ssize(row));
    };
    return is_blank(relation(fact.relation).from, fact.head) ||
           is_blank(relation(fact.relation).to, fact.tail);
  }

  /// Those that the question's --relation, --type and --to-type leave, which all join the same two types.
  std::vector<int32_t> chosen(const Question& question) const {
    std::vector<int32_t> left;
    for (const int32_t target : model_.targets) {
      const SavedRelation& candidate = relation(target);
      if (question.relation.empty() || candidate.name == question.relation ||
          candidate.family == question.relation)
        left.push_back(target);
    }
    if (left.empty()) refuse_unknown(question.relation);
    const auto keep_type = [&](const std::string& name, const char* flag, int32_t SavedRelation::* end) {
      if (name.empty()) return;
      const int32_t type = embedded_type(predictor_, name, flag);
      const SavedRelation& first = relation(left[0]);
      std::erase_if(left, [&](int32_t target) { return relation(target).*end != type; });
      if (!left.empty()) return;
      throw InputError(
          "{} {}: {} goes from {} to {}; drop the flag, and add --reverse to rank from its second end", flag,
          name, first.name, model_.types[first.from].name, model_.types[first.to].name);
    };
    keep_type(question.type, "--type", &SavedRelation::from);
    keep_type(question.to_type, "--to-type", &SavedRelation::to);
    for (const int32_t target : left) {
      if (relation(target).from != relation(left[0]).from || relation(target).to != relation(left[0]).to)
        throw InputError(
            "the model's relations join several node types; choose with --type and --to-type, or with "
            "--relation from {}",
            names_of(left));
    }
    return left;
  }

  std::string names_of(const std::vector<int32_t>& relations) const {
    constexpr size_t kMostListed = 20;
    std::vector<std::string> names;
    for (size_t place = 0; place < std::min(relations.size(), kMostListed); ++place)
      names.push_back(relation(relations[place]).name);
    return relations.size() > kMostListed
               ? fmt::format("{} and {} more", listed(names), relations.size() - kMostListed)
               : listed(names);
  }

  /// A row of --pairs that names another relation would get the score of a question that it did not ask.
  void check_row_relation(std::string_view cell, int32_t index) const {
    const SavedRelation& scored = relation(index);
    // Where training merged a family, its file's values are all this one relation.
    if (scored.family.empty() && !predictor_.data().names.relations[index].columns.type.empty()) return;
    const std::string name = without_formula_guards(cell);
    if (name == scored.name || name == scored.family || scored.family + "." + name == scored.name) return;
    throw InputError(
        "this row's relation is {}, but the pairs are scored as {}; use --triples to score each row under "
        "its "
        "own, or name the two ends with --columns to ignore it",
        shown(cell), shown(scored.name));
  }

  /// A member of a family may also be called by its value alone, as its file calls it.
  int32_t named(std::string_view name) const {
    auto found = by_name_.find(name);
    if (found == by_name_.end()) found = by_name_.find(without_formula_guards(name));
    if (found == by_name_.end())
      found = by_name_.find(fmt::format("{}.{}", relation(model_.targets[0]).family, name));
    if (found == by_name_.end()) refuse_unknown(name);
    if (found->second.size() > 1)
      throw InputError("several relations are called {}; score pairs, with --relation, --type and --to-type",
                       shown(name));
    return found->second[0];
  }

  QuestionFile file(const std::string& path, std::vector<QuestionHeader> headers,
                    const Question& question) const {
    return {path, std::move(headers), question.columns, [this](std::string_view text) {
              return std::ranges::any_of(
                  finders_, [&](const auto& entry) { return entry.second.find(text).has_value(); });
            }};
  }

 private:
  [[noreturn]] void refuse_unknown(std::string_view name) const {
    std::vector<std::string> names;
    names.reserve(by_name_.size());
    for (const auto& [known, targets] : by_name_) names.push_back(known);
    throw InputError("the model was not trained to predict {}; {}", shown(name), suggestion(name, names));
  }

  const Predictor& predictor_;
  const SavedModel& model_;
  std::map<int32_t, NodeFinder> finders_;
  std::map<std::string, std::vector<int32_t>, std::less<>> by_name_;
};

std::vector<QuestionHeader> pair_headers(const Graph& names, int32_t index) {
  const Relation& relation = names.relations[index];
  std::vector<QuestionHeader> headers{{{"from"}, {"to"}}, {{"head"}, {"tail"}}};
  if (relation.from != relation.to)
    headers.push_back({{names.node_types[relation.from].name}, {names.node_types[relation.to].name}});
  // The manifest's columns come before others that a file of the same shape may have.
  if (const auto& [from, to] = relation.columns.ends; from.size() == 1 && to.size() == 1)
    headers.insert(headers.begin(), {from[0], to[0]});
  return headers;
}

void write_likeliest_relations(std::ostream& out, const PredictedLinks& links, const std::vector<Fact>& pairs,
                               const std::vector<int32_t>& relations, int32_t most) {
  const SavedRelation& ends = links.relation(relations[0]);
  write_csv_row(out, {"from", "to", "rank", "relation", "score", "probability"});
  std::vector<RankedNode> ranked(relations.size());
  for (const Fact& pair : pairs) {
    const std::string from = links.id(ends.from, pair.head);
    const std::string to = links.id(ends.to, pair.tail);
    if (links.has_blank_end(pair)) {
      write_csv_row(out, {from, to, "", "", "", ""});
      continue;
    }
    for (size_t place = 0; place < relations.size(); ++place)
      ranked[place] = {relations[place], links.scorer(relations[place])(pair.head, pair.tail)};
    std::ranges::stable_sort(ranked, std::greater(), &RankedNode::score);
    for (int32_t rank = 0; rank < std::min<int64_t>(most, std::ssize(ranked)); ++rank) {
      const auto [relation, score] = ranked[rank];
      write_csv_row(out, {from, to, fmt::to_string(rank + 1), links.relation(relation).name,
                          fmt::to_string(score), link_probability(score)});
    }
  }
}

/// A node is no answer to itself. Scores are symmetric, so the reverse of a known link would always lead;
/// only a knowledge graph counts it as another fact.
SparseMatrix excluded_answers(const SparseMatrix& known, bool within_type, bool both_ways) {
  if (!within_type) return known;
  std::vector<int32_t> rows;
  std::vector<int32_t> columns;
  const auto add = [&](int32_t row, int32_t column) {
    rows.push_back(row);
    columns.push_back(column);
  };
  for (int32_t row = 0; row < known.rows; ++row) {
    add(row, row);
    for (int64_t edge = known.offsets[row]; edge < known.offsets[row + 1]; ++edge) {
      add(row, known.indices[edge]);
      if (both_ways) add(known.indices[edge], row);
    }
  }
  return pattern_of(known.rows, known.columns, rows, columns);
}

}  // namespace

void write_pair_scores(std::ostream& out, const Predictor& predictor, const Question& question) {
  const PredictedLinks links(predictor);
  const std::vector<int32_t> relations = links.chosen(question);
  if (relations.size() == 1 && question.top_k > 0) {
    throw InputError("--top-k with --pairs ranks relations, and there is only {}; drop either flag",
                     links.relation(relations[0]).name);
  }
  std::vector<Fact> pairs;
  QuestionFile file =
      links.file(question.pairs_file, pair_headers(predictor.data().names, relations[0]), question);
  if (relations.size() == 1)
    file.check_relation = [&](std::string_view cell) { links.check_row_relation(cell, relations[0]); };
  read_questions(file, [&](std::span<const std::string_view> ids) {
    pairs.push_back(links.fact(ids[0], relations[0], ids[1]));
  });
  if (relations.size() > 1) {
    write_likeliest_relations(out, links, pairs, relations, std::max(question.top_k, 1));
    return;
  }
  const SavedRelation& relation = links.relation(relations[0]);
  const LinkScorer scorer = links.scorer(relations[0]);
  write_csv_row(out, {"from", "to", "score", "probability"});
  for (const Fact& pair : pairs) {
    const float score = scorer(pair.head, pair.tail);
    write_csv_row(out, {links.id(relation.from, pair.head), links.id(relation.to, pair.tail),
                        fmt::to_string(score), link_probability(score)});
  }
}

void write_triple_scores(std::ostream& out, const Predictor& predictor, const Question& question) {
  const PredictedLinks links(predictor);
  std::vector<QuestionHeader> headers{{{"head"}, {"relation"}, {"tail"}},
                                      {{"from"}, {"relation"}, {"to"}},
                                      {{"subject"}, {"predicate"}, {"object"}}};
  const EdgeColumns& columns = predictor.data().names.relations[predictor.model().targets[0]].columns;
  if (!columns.type.empty() && columns.ends[0].size() == 1 && columns.ends[1].size() == 1)
    headers.push_back({columns.ends[0][0], {columns.type}, columns.ends[1][0]});
  std::vector<Fact> facts;
  read_questions(links.file(question.triples_file, std::move(headers), question),
                 [&](std::span<const std::string_view> cells) {
                   facts.push_back(links.fact(cells[0], links.named(cells[1]), cells[2]));
                 });
  write_csv_row(out, {"head", "relation", "tail", "score", "probability"});
  for (const Fact& fact : facts) {
    const SavedRelation& relation = links.relation(fact.relation);
    const float score = links.scorer(fact.relation)(fact.head, fact.tail);
    const bool blank = links.has_blank_end(fact);
    write_csv_row(out, {links.id(relation.from, fact.head), relation.name, links.id(relation.to, fact.tail),
                        blank ? "" : fmt::to_string(score), blank ? "" : link_probability(score)});
  }
}

void write_top_k(std::ostream& out, const Predictor& predictor, const Question& question) {
  const PredictedLinks links(predictor);
  const std::vector<int32_t> relations = links.chosen(question);
  const int32_t index = relations.back();
  const SavedRelation& relation = links.relation(index);
  if (relations.size() > 1) {
    throw InputError("the model predicts several relations; choose one to rank by with --relation, from {}",
                     links.names_of(relations));
  }
  const Embedded& asking = links.nodes(question.reverse ? relation.to : relation.from);
  const Embedded& answering = links.nodes(question.reverse ? relation.from : relation.to);
  std::vector<int32_t> askers = asked_nodes(
      predictor, *asking.items, question, {answering.items, 1},
      question.reverse ? "drop --reverse to rank from that end" : "add --reverse to rank from that end");
  if (!askers.empty()) refuse_blank_id(asking, askers[0], question);
  std::erase_if(askers, [&](int32_t node) { return asking.blank[node]; });

  SparseMatrix known =
      predictor.data().known.of(predictor.model(), index, links.nodes(relation.from).items->count,
                                links.nodes(relation.to).items->count);
  if (question.reverse) known = transposed(known);
  const SparseMatrix excluded =
      excluded_answers(known, relation.from == relation.to, !predictor.data().knowledge_graph);
  write_csv_row(out, {"id", "rank", "candidate", "score", "probability"});
  top_k(predictor.backend(),
        {links.scorer(index, question.reverse), askers, excluded, answering.blank,
         question.top_k > 0 ? question.top_k : kDefaultTopK, question.threads},
        [&](int32_t asker, std::span<const RankedNode> best) {
          for (size_t place = 0; place < best.size(); ++place) {
            write_csv_row(out, {asking.items->id(asker), fmt::to_string(place + 1),
                                answering.items->id(best[place].node), fmt::to_string(best[place].score),
                                link_probability(best[place].score)});
          }
        });
}

}  // namespace metafuse
