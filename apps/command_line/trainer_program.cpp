#include "apps/command_line/trainer_program.h"

#include <sstream>

#include "apps/command_line/program.h"
#include "engine/error.h"
#include "engine/models/model.h"

namespace metafuse {
namespace {

std::array<double, 3> shares_in(const std::string& text) {
  std::array<double, 3> shares{};
  char first_mark = 0;
  char second_mark = 0;
  std::istringstream in(text);
  in >> shares[0] >> first_mark >> shares[1] >> second_mark >> shares[2];
  if (!in || !in.eof() || first_mark != ':' || second_mark != ':' || shares[0] <= 0 || shares[1] < 0 ||
      shares[2] < 0) {
    throw InputError("--split {} is not the training, validation and test shares, such as 7:1:2", text);
  }
  return shares;
}

void add_link_flags(Flags& flags, Settings& settings) {
  flags.text("--link", settings.link, "The relation to predict, in place of the manifest's");
  flags.parsed(
      "--split", [&settings](const std::string& text) { settings.split = shares_in(text); }, "7:1:2",
      "Training, validation and test shares, unless the manifest has its own split");
  flags.number(
      "--supervision-share", settings.supervision_share, 0, 0.999,
      "Supervises this share of the training edges, and keeps it out of the message graph; 0 uses all "
      "for both");
  flags.number("--negatives", settings.negatives, 1, 1000,
               "Drawn for each positive in each epoch, unless the manifest gives them");
  flags.number("--top-k", settings.top_k, 0, INT32_MAX, "The k of recall@k and NDCG@k; 0 leaves them out");
}

void add_flags(Flags& flags, Settings& settings) {
  flags.group("Data");
  flags.text("--data", settings.data,
             "demo, a public set's name, a manifest, or a folder that holds graph.yaml");
  flags.require("--data");
  if (settings.predicts == Predicts::nodes) {
    flags.text("--target", settings.target, "The node type to classify, if several have labels");
  } else {
    add_link_flags(flags, settings);
  }

  flags.group("Model");
  flags.choice("--model", settings.model, model_names(), "");
  flags.list("--metapaths", settings.metapaths, "In place of the manifest's, such as movie-actor-movie,MDM");
  flags.choice("--aggregator", settings.aggregator, {"attention", "mean", "pool", "none"},
               "For HMSG's subgraphs between two node types");
  flags.number("--dim", settings.dim, 1, 1 << 16, "The width of the embeddings, over all heads");
  flags.number("--heads", settings.heads, 1, 1 << 16, "Attention heads");
  flags.number("--max-neighbours", settings.max_neighbours, 0, INT32_MAX,
               "Samples at most this many neighbours per node and metapath; 0 keeps all");

  flags.number("--walks", settings.walks, 1, 1 << 20,
               "Random walks from each node, for the walk models and for graphs with no features");
  flags.number("--walk-length", settings.walk_length, 2, 10'000, "Nodes in each walk");

  flags.group("Training");
  flags.choice("--recipe", settings.recipe, {"paper"},
               "A named set of hyper-parameters, which single flags override");
  flags.number("--epochs", settings.epochs, 1, INT32_MAX - 1, "At most this many");
  flags.number("--patience", settings.patience, 0, INT32_MAX,
               "Stops after this many epochs with no lower validation loss; 0 never stops early");
  flags.number("--dropout", settings.dropout, 0, 0.999,
               "The share of features and attention weights to drop");
  flags.number("--lr", settings.learning_rate, 0, 1e30, "Adam's learning rate");
  flags.number("--weight-decay", settings.weight_decay, 0, 1e30, "L2 penalty, added to the gradient");
  flags.number("--seed", settings.seed, 0, INT64_MAX,
               "Decides the split, the first weights and every other draw");
  flags.number("--repeats", settings.repeats, 1, INT32_MAX, "Runs on seed, seed + 1, and so on");

  flags.group("Machine and output");
  flags.text("--device", settings.device, "auto, cpu, cuda or cuda:N");
  flags.number("--threads", settings.threads, 0, 1024, "CPU threads; 0 takes every core");
  flags.size("--memory-limit", settings.memory_limit, "Such as 2G; the default is what the device has free");
  flags.text("--out", settings.out, "The folder for the results");
  flags.toggle("--force", settings.force, "Replaces a finished run in --out");
  flags.toggle("--quiet", settings.quiet, "Shows no progress");
  flags.config_file();
}

}  // namespace

int run_trainer(const TrainerProgram& program, int argc, char** argv) {
  Settings settings{program.predicts};
  return run_program(
      program.name, program.description, argc, argv, [&](Flags& flags) { add_flags(flags, settings); },
      [&](Flags& /*flags*/) { program.run(settings); });
}

}  // namespace metafuse
