#include "engine/predict/question.h"

#include "engine/experiments/device_choice.h"
#include "engine/io/messages.h"
#include "engine/predict/answer_file.h"
#include "engine/predict/answers.h"

namespace metafuse {
namespace {

enum class Asked : std::uint8_t { labels, embeddings, pairs, triples, top_k, explanation };

Asked what_is_asked(const Question& question, const SavedModel& model) {
  if (!question.explain.empty()) return Asked::explanation;
  if (question.embeddings) return Asked::embeddings;
  if (model.predicts_labels()) return Asked::labels;
  if (!question.pairs_file.empty()) return Asked::pairs;
  if (!question.triples_file.empty()) return Asked::triples;
  if (question.top_k > 0 || !question.id.empty() || !question.ids_file.empty()) return Asked::top_k;
  throw InputError(
      "this model predicts links; ask for --top-k K, --pairs FILE, --triples FILE or --embeddings");
}

/// A flag that did nothing would let a user believe in an answer to another question.
void refuse_idle_question_flags(const Question& question, const SavedModel& model, Asked asked) {
  constexpr std::array kAnswers{
      "labels, which this model predicts", "--embeddings", "--pairs", "--triples", "--top-k", "--explain"};
  const auto allow = [&](const char* flag, bool given, std::initializer_list<Asked> answers) {
    if (given && !std::ranges::contains(answers, asked))
      throw InputError("{} does not go with {}; drop the flag", flag, kAnswers[static_cast<int>(asked)]);
  };
  using enum Asked;
  if (model.predicts_labels() && !(question.pairs_file + question.triples_file).empty()) {
    throw InputError("{}: this model predicts labels; to score links, train one with train_linkpred",
                     question.pairs_file.empty() ? "--triples" : "--pairs");
  }
  if (asked == labels && question.top_k > 0) {
    throw InputError(
        "--top-k: this model predicts labels; see --all-classes or, to rank links, train one with "
        "train_linkpred");
  }
  allow("--embeddings", question.embeddings, {embeddings});
  allow("--pairs", !question.pairs_file.empty(), {pairs});
  allow("--triples", !question.triples_file.empty(), {triples});
  allow("--top-k", question.top_k > 0, {top_k, pairs, explanation});
  allow("--id", !question.id.empty(), {labels, embeddings, top_k});
  allow("--ids", !question.ids_file.empty(), {labels, embeddings, top_k});
  allow("--type", !question.type.empty(), {labels, embeddings, top_k, pairs, explanation});
  allow("--to-type", !question.to_type.empty(), {top_k, pairs});
  allow("--relation", !question.relation.empty(), {top_k, pairs});
  allow("--reverse", question.reverse, {top_k});
  allow("--all-classes", question.all_classes, {labels});
  if (!question.id.empty() && !question.ids_file.empty())
    throw InputError("give --id or --ids, and not both");
  if (!question.columns.empty() && (question.ids_file + question.pairs_file + question.triples_file).empty())
    throw InputError("--columns names those of --ids, --pairs or --triples; give one of them");
  if (question.all_links && model.predicts_labels())
    throw InputError("--all-links: a model of labels always sees every link; drop the flag");
  if (question.all_classes && model.labels.kind == LabelKind::numbers)
    throw InputError("--all-classes: this model predicts numbers; drop the flag");
  if (asked == explanation && model.settings.model != "hmsg" && model.settings.model != "han") {
    throw InputError(
        "--explain shows the attention to each neighbour on a metapath, as HMSG and HAN have it, and this "
        "model is {}; train with --model "
        "hmsg or han, or look at this model's --embeddings",
        model.settings.model);
  }
}

void refuse_to_replace_input(const Question& question, const SavedModel& model) {
  for (const std::string& input :
       {model.path, question.data, question.ids_file, question.pairs_file, question.triples_file}) {
    if (std::error_code unknown; std::filesystem::equivalent(input, question.out, unknown))
      throw InputError("--out {} is one of the inputs; choose another name", question.out);
  }
}

}  // namespace

void answer(const Question& question) {
  const AnswerFile file(question.out, question.force);
  const SavedModel model = read_model(question.model);
  refuse_to_replace_input(question, model);
  const Asked asked = what_is_asked(question, model);
  refuse_idle_question_flags(question, model, asked);
  const OpenedDevice device = open_device(question.device, question.threads);
  fmt::print(stderr, "device: {}\n", device.description);
  const PredictionData data = load_prediction_data(model, question.data, question.all_links);
  if (model.task == SavedTask::graph_labels)
    note(
        "this is the first fold's model; the run's predictions.csv has, for each graph, that of its own "
        "fold");
  Predictor predictor(*device.backend, model, data, memory_limit_on(*device.backend, question.memory_limit));
  file.write([&](std::ostream& out) {
    switch (asked) {
      case Asked::labels:
        return write_labels(out, predictor, question);
      case Asked::embeddings:
        return write_embedding_rows(out, predictor, question);
      case Asked::pairs:
        return write_pair_scores(out, predictor, question);
      case Asked::triples:
        return write_triple_scores(out, predictor, question);
      case Asked::top_k:
        return write_top_k(out, predictor, question);
      case Asked::explanation:
        return write_explanation(out, predictor, question);
    }
  });
}

}  // namespace metafuse
