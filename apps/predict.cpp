#include "apps/command_line/program.h"
#include "engine/error.h"
#include "engine/predict/question.h"

namespace metafuse {
namespace {

void add_question_flags(Flags& flags, Question& question) {
  flags.group("Model and data");
  flags.text("--model", question.model, "A run's folder, or its model.safetensors");
  flags.require("--model");
  flags.text("--data", question.data, "As for the trainers; the default is what the model was trained on");
  flags.toggle("--all-links", question.all_links,
               "Lets a model of links see those that training held out too");

  flags.group("What to predict (with none of these, labels)");
  flags.toggle("--all-classes", question.all_classes, "Labels, with every class's probability");
  flags.text("--pairs", question.pairs_file,
             "A file of pairs to score or, if the model has several relations, to find the likeliest for");
  flags.text("--triples", question.triples_file, "A file of heads, relations and tails to score");
  flags.number("--top-k", question.top_k, 1, INT32_MAX,
               "Each node's best new links; or how many relations --pairs lists, or neighbours --explain");
  flags.toggle("--embeddings", question.embeddings, "A row of numbers for each node");
  flags.text("--explain", question.explain, "A node's id, for its metapaths' and neighbours' weights");

  flags.group("For which nodes (with none of these, all)");
  flags.text("--id", question.id, "One node");
  flags.text("--ids", question.ids_file, "A file with an id on each line");
  flags.list("--columns", question.columns, "The columns to read in --ids, --pairs or --triples, in order");
  flags.text("--type", question.type,
             "The node type, if the model embeds several; for links, the first end's");
  flags.text("--to-type", question.to_type, "The node type at a link's second end");
  flags.text("--relation", question.relation, "The relation to score or rank by, if the model has several");
  flags.toggle("--reverse", question.reverse,
               "Ranks first ends for each second end, such as users for an item");

  flags.group("Machine and output");
  flags.text("--device", question.device, "auto, cpu, cuda or cuda:N");
  flags.number("--threads", question.threads, 0, 1024, "CPU threads; 0 takes every core");
  flags.size("--memory-limit", question.memory_limit, "For the metapaths' subgraphs, such as 2G");
  flags.text("--out", question.out, "The CSV file to write, in place of standard output");
  flags.toggle("--force", question.force, "Replaces the file in --out");
}

/// An unset variable in a script would otherwise ask another question.
void refuse_empty_values(const Flags& flags, const Question& question) {
  for (const auto& [flag, value] : {std::pair{"--data", &question.data},
                                    {"--id", &question.id},
                                    {"--ids", &question.ids_file},
                                    {"--pairs", &question.pairs_file},
                                    {"--triples", &question.triples_file},
                                    {"--explain", &question.explain}}) {
    if (flags.given(flag) && value->empty()) throw InputError("{} is empty; give it a value", flag);
  }
}

}  // namespace
}  // namespace metafuse

int main(int argc, char** argv) {
  using namespace metafuse;
  Question question;
  return run_program(
      "predict", "Labels, link scores, top-k, embeddings and explanations from a saved model, as CSV", argc,
      argv, [&](Flags& flags) { add_question_flags(flags, question); },
      [&](Flags& flags) {
        refuse_empty_values(flags, question);
        answer(question);
      });
}
