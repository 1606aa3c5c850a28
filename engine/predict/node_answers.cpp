#include <fmt/format.h>

#include <numeric>

#include "engine/io/cell_splitter.h"
#include "engine/io/messages.h"
#include "engine/predict/answers.h"
#include "engine/predict/node_finder.h"
#include "engine/predict/question_file.h"
#include "engine/report/csv_writer.h"
#include "engine/report/label_predictions.h"

namespace metafuse {
namespace {

/// The types whose ids a user may give by mistake. The nodes of whole graphs have none.
std::span<const NodeType> other_types(const Predictor& predictor) {
  if (predictor.data().set) return {};
  return predictor.data().names.node_types;
}

}  // namespace

int32_t embedded_type(const Predictor& predictor, const std::string& name, const char* flag) {
  std::vector<std::string> names;
  for (const auto& [type, embedded] : predictor.embedded()) {
    if (embedded.items->name == name || (name.empty() && predictor.embedded().size() == 1)) return type;
    names.push_back(embedded.items->name);
  }
  if (name.empty()) throw InputError("the model embeds {}; choose one with {}", listed(names), flag);
  throw InputError("{}: the model does not embed {}; {}", flag, shown(name), suggestion(name, names));
}

std::vector<int32_t> asked_nodes(const Predictor& predictor, const NodeType& type, const Question& question,
                                 std::span<const NodeType> others, std::string_view remedy) {
  std::vector<int32_t> nodes;
  if (question.id.empty() && question.ids_file.empty()) {
    nodes.resize(type.count);
    std::ranges::iota(nodes, 0);
    return nodes;
  }
  const NodeFinder finder(type);
  if (!question.id.empty()) return {finder.node(trimmed(question.id), others, remedy)};
  std::vector<QuestionHeader> headers{{{"id"}}, {{type.name}}};
  const auto& id_columns = predictor.data().id_columns;
  if (const auto own = id_columns.find(type.name); own != id_columns.end())
    headers.insert(headers.begin(), QuestionHeader{own->second});
  read_questions({question.ids_file, std::move(headers), question.columns,
                  [&](std::string_view text) { return finder.find(text).has_value(); }},
                 [&](std::span<const std::string_view> fields) {
                   nodes.push_back(finder.node(fields[0], others, remedy));
                 });
  return nodes;
}

void refuse_blank_id(const Embedded& embedded, int32_t node, const Question& question) {
  if (question.id.empty() || !embedded.blank[node]) return;
  throw InputError(
      "the {} {} is new, and nothing that this model reads describes it; give it edges, or train again",
      embedded.items->name, shown(embedded.items->id(node)));
}

void write_labels(std::ostream& out, const Predictor& predictor, const Question& question) {
  const Embedded& embedded = predictor.embedded().at(embedded_type(predictor, question.type, "--type"));
  const std::vector<int32_t> nodes = asked_nodes(predictor, *embedded.items, question, other_types(predictor),
                                                 "the model has labels for one type only");
  if (!nodes.empty()) refuse_blank_id(embedded, nodes[0], question);
  const Labels& labels = predictor.model().labels;
  const LabelCells label_cells(labels);
  std::vector<std::string> cells{"id"};
  label_cells.add_prediction_header(cells);
  if (question.all_classes) {
    for (const std::string& name : labels.class_names) cells.push_back("probability." + name);
  }
  write_csv_cells(out, cells);
  const size_t width = cells.size();
  for (const int32_t node : nodes) {
    cells = {embedded.items->id(node)};
    if (!embedded.blank[node]) {
      const std::span<const float> predicted = predictor.labels().row(node);
      label_cells.add_prediction(predicted, cells);
      if (question.all_classes) {
        for (const float probability : predicted) cells.push_back(fmt::to_string(probability));
      }
    }
    cells.resize(width);
    write_csv_cells(out, cells);
  }
}

void write_embedding_rows(std::ostream& out, const Predictor& predictor, const Question& question) {
  const Embedded& embedded = predictor.embedded().at(embedded_type(predictor, question.type, "--type"));
  const std::vector<int32_t> nodes = asked_nodes(predictor, *embedded.items, question, other_types(predictor),
                                                 "--type chooses among the types that the model embeds");
  std::vector<std::string> cells{"id"};
  for (int32_t column = 0; column < embedded.vectors.columns; ++column)
    cells.push_back(fmt::format("e{}", column));
  write_csv_cells(out, cells);
  for (const int32_t node : nodes) {
    cells = {embedded.items->id(node)};
    for (const float value : embedded.vectors.row(node)) cells.push_back(fmt::to_string(value));
    write_csv_cells(out, cells);
  }
}

}  // namespace metafuse
