#include "apps/command_line/trainer_program.h"

#include <cmath>
#include <sstream>

#include <thread>
#include "apps/command_line/program.h"
#include "apps/command_line/quiet_rank.h"
#include "engine/error.h"
#include "engine/experiments/search.h"
#include "engine/io/datasets.h"
#include "engine/io/messages.h"
#include "engine/models/model.h"
#include "engine/train/checkpoint.h"
#include "kernels/devices.h"
#include "kernels/host_threads.h"

namespace metafuse {
namespace {

std::array<double, 3> shares_in(const std::string& text) {
  std::array<double, 3> shares{};
  char first_mark = 0;
  char second_mark = 0;
  std::istringstream in(text);
  in >> shares[0] >> first_mark >> shares[1] >> second_mark >> shares[2];
  if (!in || !in.eof() || first_mark != ':' || second_mark != ':' || shares[0] <= 0 || shares[1] < 0 ||
      shares[2] < 0 || !std::isfinite(shares[0] + shares[1] + shares[2])) {
    throw InputError("--split {} is not the training, validation and test shares, such as 7:1:2", text);
  }
  return shares;
}

void add_split_flag(Flags& flags, Settings& settings, const char* shown_default) {
  flags.parsed(
      "--split", [&settings](const std::string& text) { settings.split = shares_in(text); }, shown_default,
      "Training, validation and test shares, unless the data has its own split");
}

void add_link_flags(Flags& flags, Settings& settings) {
  flags.text("--link", settings.link,
             "The relation to predict, in place of the manifest's. With none, rgcn and distmult predict all");
  add_split_flag(flags, settings, "7:1:2");
  flags.number("--supervision-share", settings.supervision_share, 0, 0.999,
               "Supervises this share of the training edges, and keeps it out of the message graph; 0 uses "
               "all for both");
  flags.number("--negatives", settings.negatives, 1, 1000,
               "Drawn for each positive in each epoch, unless the manifest gives them");
  flags.number(
      "--path-dim", settings.path_dim, 0, 1 << 16,
      "Adds this many columns to the embeddings, which learn the paths between two nodes; 0 adds none");
  flags.number("--top-k", settings.top_k, 0, INT32_MAX,
               "The k of recall@k and NDCG@k on one relation's links; 0 leaves them out");
}

void add_data_flags(Flags& flags, Settings& settings) {
  flags.group("Data");
  flags.text("--data", settings.data,
             settings.predicts == Predicts::graphs
                 ? "A public set's name, or a TU folder"
                 : "demo, a public set's name, a manifest, or a folder in a known format");
  flags.list("--drop-relations", settings.drop_relations, "Leaves out these relations and their inverses");
  if (settings.predicts == Predicts::nodes) {
    flags.text("--target", settings.target, "The node type to predict the labels of, if several have labels");
    add_split_flag(flags, settings, "1:1:8");
  } else if (settings.predicts == Predicts::links) {
    add_link_flags(flags, settings);
  } else {
    flags.number("--folds", settings.folds, 2, INT32_MAX, "Of the cross-validation");
  }
}

void add_metapath_flags(Flags& flags, Settings& settings) {
  flags.group("Metapath and walk models");
  flags.list("--metapaths", settings.metapaths, "In place of the manifest's, such as movie-actor-movie,MDM");
  flags.choice("--aggregator", settings.aggregator, {"attention", "mean", "pool", "none"},
               "For HMSG's subgraphs between two node types");
  flags.number("--diffusion", settings.diffusion, 0, 16,
               "Gives HMSG views of a node's own features, and of their means up to this many steps along "
               "each metapath; 0 gives none");
  flags.number("--input-dropout", settings.input_dropout, 0, 0.999,
               "The share of HMSG's input weights to drop");
  flags.number("--heads", settings.heads, 1, 1 << 16, "Attention heads");
  flags.number("--max-neighbours", settings.max_neighbours, 0, INT32_MAX,
               "Samples at most this many neighbours per node and metapath; 0 keeps all. MAGNN samples "
               "instances, 100 by default");
  flags.number("--walks", settings.walks, 1, 1 << 20,
               "Random walks from each node, for the walk models and for graphs with no features");
  flags.number("--walk-length", settings.walk_length, 2, 10'000, "Nodes in each walk");
}

void add_relational_flags(Flags& flags, Settings& settings) {
  flags.group(settings.predicts == Predicts::graphs
                  ? "R-GCN"
                  : "R-GCN (its recipe has other defaults than those shown; see docs/rgcn.md)");

  flags.number("--bases", settings.bases, 0, 1 << 16,
               "Makes each relation's weight a mix of this many shared ones; 0 does not");
  flags.number("--blocks", settings.blocks, 0, 1 << 16,
               "Makes each relation's weight block-diagonal, with this many blocks; 0 or 1 does not");
  flags.choice(
      "--normaliser", settings.normaliser, {"relation", "degree", "none"},
      "Divides a message by its target's edges under that relation, by all its edges, or by nothing");
  if (settings.predicts == Predicts::links) {
    flags.number("--sample", settings.sample, 1, INT32_MAX,
                 "Triples in each epoch, of which half pass messages");
    flags.number("--penalty", settings.penalty, 0, 1e30,
                 "The weight of the embeddings' mean square in the loss");
  } else if (settings.predicts == Predicts::graphs) {
    flags.choice("--readout", settings.readout, {"sum", "mean"}, "Over each graph's nodes of each type");
    flags.number("--batch-size", settings.batch_size, 1, INT32_MAX, "Graphs in each step");
  }
}

void add_training_flags(Flags& flags, Settings& settings) {
  flags.group("Training");
  flags.choice("--recipe", settings.recipe, {"paper", "best"},
               "A named set of hyper-parameters, which single flags override. The default is best for HMSG "
               "on your own data");
  flags.number("--epochs", settings.epochs, 1, INT32_MAX - 1, "At most this many");
  flags.number("--patience", settings.patience, 0, INT32_MAX,
               "Stops after this many epochs with no lower validation loss; 0 never stops early");
  flags.number("--validate-every", settings.validate_every, 1, INT32_MAX,
               "Epochs from one validation to the next");
  flags.number("--dropout", settings.dropout, 0, 0.999,
               "The share of features and attention weights to drop");
  flags.number("--lr", settings.learning_rate, 0, 1e30, "Adam's learning rate");
  flags.number("--weight-decay", settings.weight_decay, 0, 1e30, "L2 penalty, added to the gradient");
  flags.number("--clip", settings.clip, 0, 1e18, "Scales the gradient down to at most this norm; 0 does not");
  flags.number("--seed", settings.seed, 0, INT64_MAX,
               "Decides the split, the first weights and every other draw");
  flags.number("--repeats", settings.repeats, 1, INT32_MAX, "Runs on seed, seed + 1, and so on");
  flags.number("--search", settings.search, 0, 100'000,
               "Tries this many settings in each run, and keeps the best on validation");
  flags.list("--search-over", settings.search_over,
             "What a search varies: any of lr, weight-decay and dropout, which is the default");
}

std::vector<std::string> models_for(const Settings& settings) {
  if (settings.predicts == Predicts::graphs) return {"rgcn"};
  std::vector<std::string> names = model_names(settings);
  if (settings.predicts == Predicts::links) names.emplace_back("distmult");
  for (const ModelEntry& own : settings.own_models) {
    if (std::ranges::count(names, own.name) > 1 || is_relational({.model = own.name}))
      throw std::logic_error(fmt::format("two models are called {}; rename the one in own_models", own.name));
  }
  return names;
}

void add_flags(Flags& flags, Settings& settings, std::string& resumed) {
  add_data_flags(flags, settings);
  flags.group("Model");
  flags.choice("--model", settings.model, models_for(settings), "");
  flags.number("--dim", settings.dim, 1, 1 << 16, "The width of the embeddings, over all heads");
  flags.number("--layers", settings.layers, 1, 1000, "Of R-GCN, GCN and GAT; MAGNN's default is 1");
  if (settings.predicts != Predicts::graphs) add_metapath_flags(flags, settings);
  add_relational_flags(flags, settings);
  add_training_flags(flags, settings);

  flags.group("Machine and output");
  flags.text("--device", settings.device, "auto, cpu, cuda or cuda:N");
  flags.number("--threads", settings.threads, 0, 1024, "CPU threads; 0 takes every core");
  flags.number("--side-by-side", settings.side_by_side, 0, 64,
               "Repeats or trials at a time; 0 is up to 10 on a GPU and 1 on the CPU");
  flags.size("--memory-limit", settings.memory_limit,
             "A whole number, such as 2G or 1500M; the default is what the device has free");
  flags.text("--out", settings.out, "The folder for the results");
  flags.toggle("--force", settings.force, "Replaces an earlier run in --out");
  flags.text("--resume", resumed, "Goes on with the unfinished run in this folder, under its own settings");
  flags.number("--checkpoint-every", settings.checkpoint_seconds, 0, 1e9,
               "Seconds between checkpoints in --out");
  flags.toggle("--quiet", settings.quiet, "Shows no progress");
  flags.config_file();
}

/// Takes the run's settings, and the working directory that its --data was relative to.
void take_up(const std::string& folder, Flags& flags, Settings& settings) {
  const StartedJob job = job_in(folder);
  if (job.predicts != settings.predicts)
    throw InputError("--resume: the run in {} is one of {}; resume it with that program", folder,
                     trainer_name(job.predicts));
  if (std::error_code missing;
      flags.given("--out") && !std::filesystem::equivalent(settings.out, folder, missing))
    throw InputError("--resume finishes a run in its own folder; drop --out");
  const bool names_data = flags.given("--data");
  flags.fill_from(job.config);
  apply_recipe(settings);
  flags.reapply();
  settings.resumes = true;
  settings.out = std::filesystem::absolute(folder);
  // If the directory has gone, the data may still be found from here, or be reported as missing.
  if (std::error_code gone; !names_data) std::filesystem::current_path(job.directory, gone);
}

/// The sets that come with the program are there to be compared with their papers.
const char* default_recipe(const Settings& settings) {
  const bool is_own = settings.data != "demo" && !std::ranges::contains(public_set_names(), settings.data);
  return settings.model == "hmsg" && is_own ? "best" : "paper";
}

/// Those that the launcher bound this rank to, but no more than its part of the machine's.
int32_t own_cores(const Processes& processes) {
  const auto part = static_cast<int32_t>(std::thread::hardware_concurrency()) / processes.on_machine().count;
  return std::clamp(part, 1, HostThreads(0).count());
}

/// A flag that did nothing would let a user believe in a comparison that was never made.
void refuse_idle_flags(const Flags& flags, const Settings& settings) {
  const auto refuse = [&](std::initializer_list<const char*> idle) {
    for (const char* flag : idle) {
      if (flags.typed(flag))
        throw InputError("{} means nothing to --model {}; drop the flag, or choose another model", flag,
                         settings.model);
    }
  };
  if (!takes_layers(settings)) refuse({"--layers"});
  if (settings.model == "han" || settings.model == "magnn" || settings.model == "gat" ||
      settings.model == "gcn")
    refuse({"--aggregator"});
  if (settings.model != "hmsg") refuse({"--diffusion", "--input-dropout"});
  if (settings.model != "hmsg" && settings.recipe == "best") {
    throw InputError("recipe best is HMSG's alone, and --model {} has only its published one; drop {}",
                     settings.model, flags.typed("--recipe") ? "--recipe" : "--config, which gave it");
  }
  if (is_relational(settings) || is_walk_model(settings)) refuse({"--path-dim"});
  if (settings.model == "gcn") refuse({"--heads"});
  if (settings.predicts == Predicts::links && (settings.model == "gcn" || settings.model == "gat"))
    refuse({"--max-neighbours"});
  if (flags.typed("--search-over") && settings.search < 2)
    throw InputError("--search-over needs a --search of 2 or more");
  if (const std::string recipe = flags.configured("recipe");
      !recipe.empty() && recipe != settings.recipe && !settings.resumes) {
    throw InputError(
        "--recipe {} cannot replace the values that --config took from recipe {}; drop either flag",
        settings.recipe, recipe);
  }
  if (settings.model != "rgcn") refuse({"--bases", "--blocks", "--normaliser"});
  if (is_relational(settings)) {
    refuse({"--metapaths", "--aggregator", "--heads", "--max-neighbours", "--walks", "--walk-length",
            "--supervision-share"});
  } else {
    refuse({"--sample", "--penalty"});
  }
}

/// A --config may come from a run of another model, or with the other decomposition.
void drop_overridden_settings(const Flags& flags, Settings& settings) {
  if (flags.typed("--bases") && !flags.typed("--blocks") && settings.bases > 0) settings.blocks = 0;
  if (flags.typed("--blocks") && !flags.typed("--bases") && settings.blocks > 0) settings.bases = 0;
  if (settings.model != "hmsg") settings.input_dropout = settings.diffusion = 0;
  if (const std::string configured = flags.configured("model");
      settings.model == "magnn" && !configured.empty() && configured != "magnn") {
    // Zero suits the other models, but MAGNN would take every instance and see its supervised links.
    Settings own = settings;
    apply_recipe(own);
    if (settings.max_neighbours == 0 && !flags.typed("--max-neighbours"))
      settings.max_neighbours = own.max_neighbours;
    if (settings.supervision_share == 0 && !flags.typed("--supervision-share"))
      settings.supervision_share = own.supervision_share;
  }
  if (is_walk_model(settings)) std::erase(settings.search_over, "dropout");
  if (settings.model == "distmult") settings.layers = settings.bases = settings.blocks = 0;
  if (is_relational(settings) || is_walk_model(settings)) settings.path_dim = 0;
  if (is_relational(settings)) {
    settings.supervision_share = 0;
    settings.metapaths.clear();
  }
}

}  // namespace

int run_trainer(const TrainerProgram& program, int argc, char** argv) {
  Settings settings{program.predicts, program.own_models};
  if (program.predicts == Predicts::graphs) {
    settings.model = "rgcn";
    apply_recipe(settings);
  }
  std::string resumed;
  const int status = run_program(
      program.name, program.description, argc, argv,
      [&](Flags& flags) { add_flags(flags, settings, resumed); },
      [&](Flags& flags) {
        settings.processes = join_processes();
        std::optional<QuietRank> quiet;
        if (settings.processes && settings.processes->in_job().rank > 0 &&
            std::getenv("NCCL_DEBUG") == nullptr)
          quiet.emplace();
        if (!flags.given("--recipe") && !flags.given("--resume")) settings.recipe = default_recipe(settings);
        apply_recipe(settings);
        flags.reapply();
        if (flags.given("--resume")) take_up(resumed, flags, settings);
        if (!flags.given("--data")) throw InputError("--data is required; see --help");
        refuse_idle_flags(flags, settings);
        drop_overridden_settings(flags, settings);
        for (const std::string& name : settings.search_over) {
          if (!std::ranges::contains(searchable_flags(), name))
            throw InputError("--search-over: {} is not one of {}", shown(name), listed(searchable_flags()));
        }
        if (settings.processes && settings.threads == 0) settings.threads = own_cores(*settings.processes);
        program.run(settings);
      });
  if (settings.processes) settings.processes->leave(status);
  return status;
}

}  // namespace metafuse
