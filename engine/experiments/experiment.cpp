#include "engine/experiments/experiment.h"

#include <fmt/format.h>
#include <sys/resource.h>

#include <cstdio>
#include <nlohmann/json.hpp>

#include "engine/byte_size.h"
#include "engine/experiments/device_choice.h"
#include "engine/experiments/joining_ranks.h"
#include "engine/experiments/side_by_side.h"
#include "engine/predict/model_writer.h"
#include "engine/report/summary.h"

namespace metafuse {
namespace {

constexpr double kMebibyte = 1 << 20;

struct TrialEnded {};
struct LeftToFirstRank {};

void follow_first(const Ranks& ranks, TrainingHistory& history) {
  ranks.follow_first(history.losses);
  ranks.follow_first(history.best_epoch);
  ranks.follow_first(history.validated);
  ranks.follow_first(history.finished);
}

double peak_host_mb() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<double>(usage.ru_maxrss) / 1024;
}

/// The settings that decide the result, under the names that --config reads.
nlohmann::ordered_json config_of(const Settings& settings) {
  nlohmann::ordered_json config{
      {"data", settings.data}, {"model", settings.model}, {"recipe", settings.recipe}, {"dim", settings.dim}};
  if (settings.model == "rgcn") {
    config.update({{"layers", settings.layers},
                   {"bases", settings.bases},
                   {"blocks", settings.blocks},
                   {"normaliser", settings.normaliser}});
  } else if (!is_relational(settings)) {
    if (takes_layers(settings)) config["layers"] = settings.layers;
    config.update({{"aggregator", settings.aggregator},
                   {"heads", settings.heads},
                   {"max_neighbours", settings.max_neighbours},
                   {"walks", settings.walks},
                   {"walk_length", settings.walk_length}});
  }
  config.update({{"epochs", settings.epochs},
                 {"patience", settings.patience},
                 {"validate_every", settings.validate_every},
                 {"dropout", settings.dropout},
                 {"lr", settings.learning_rate},
                 {"weight_decay", settings.weight_decay},
                 {"clip", settings.clip},
                 {"seed", settings.seed},
                 {"repeats", settings.repeats},
                 {"device", settings.device}});
  if (settings.model == "hmsg")
    config.update({{"diffusion", settings.diffusion}, {"input_dropout", settings.input_dropout}});
  if (settings.search > 1)
    config.update({{"search", settings.search}, {"search_over", settings.search_over}});
  if (!settings.drop_relations.empty()) config["drop_relations"] = settings.drop_relations;
  if (!settings.target.empty()) config["target"] = settings.target;
  if (settings.predicts == Predicts::links) {
    config.update({{"negatives", settings.negatives}, {"top_k", settings.top_k}});
    if (is_relational(settings)) {
      config.update({{"sample", settings.sample}, {"penalty", settings.penalty}});
    } else {
      config["supervision_share"] = settings.supervision_share;
      if (!is_walk_model(settings)) config["path_dim"] = settings.path_dim;
    }
  }
  if (settings.predicts == Predicts::graphs)
    config.update(
        {{"folds", settings.folds}, {"batch_size", settings.batch_size}, {"readout", settings.readout}});
  if (!settings.link.empty()) config["link"] = settings.link;
  if (settings.split) config["split"] = fmt::format("{}", fmt::join(*settings.split, ":"));
  if (!settings.metapaths.empty()) config["metapaths"] = settings.metapaths;
  return config;
}

std::string text_of(const nlohmann::ordered_json& json) {
  return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

RunHistory history_of(uint64_t seed, const TrainingHistory& training) {
  RunHistory history{seed};
  for (const EpochLosses& losses : training.losses) {
    history.training_loss.push_back(losses.training);
    if (training.validated) history.validation_loss.push_back(losses.validation);
  }
  return history;
}

}  // namespace

Experiment::Experiment(const Settings& settings)
    : given_(settings),
      settings_(settings),
      folds_(settings.predicts == Predicts::graphs ? settings.folds : 1),
      progress_(std::make_shared<Progress>(settings.quiet)) {
  refuse_unsplittable(settings);
  const Processes::Place on_machine =
      settings.processes ? settings.processes->on_machine() : Processes::Place();
  const bool is_first = !settings.processes || settings.processes->in_job().rank == 0;
  if (!settings.out.empty() && is_first) folder_.emplace(settings.out, settings.force || settings.resumes);
  OpenedDevice device = open_device(settings.device, settings.threads, on_machine.rank);
  backend_ = std::move(device.backend);
  nlohmann::ordered_json shared_config = config_of(settings);
  shared_config.erase("device");
  ranks_ = join_ranks(*backend_, settings, text_of(shared_config));
  const int64_t own_part = memory_limit_on(*backend_, 0) / (is_gpu(*backend_) ? 1 : on_machine.count);
  memory_limit_ =
      std::ranges::min(ranks_.of_each(std::min(own_part, memory_limit_on(*backend_, settings.memory_limit))));
  first_memory_limit_ = memory_limit_;
  if (folder_ || ranks_.count() > 1) checksum_.emplace();
  if (folder_) {
    resumption_.emplace(given_, text_of(config_of(settings)), first_memory_limit_, *progress_);
    folder_->deal_with_leftovers(settings.resumes);
  }
  if (resumption_) first_memory_limit_ = resumption_->first_memory_limit();
  ranks_.follow_first(first_memory_limit_);
  state(fmt::format("device: {}{}",
                    ranks_.count() > 1 ? fmt::format("on each of {} ranks, ", ranks_.count()) : "",
                    device.description));
  if (settings.recipe == "best") state("recipe: best; --recipe paper gives the published one");
}

Experiment::Experiment(const Experiment& first, std::stop_token stop)
    : given_(first.given_),
      settings_(first.given_),
      folds_(first.folds_),
      backend_(open_beside(*first.backend_, given_.device, given_.threads)),
      memory_limit_(first.memory_limit_),
      first_memory_limit_(first.first_memory_limit_),
      progress_(first.progress_),
      stop_(std::move(stop)) {}

void Experiment::stop_if_asked() {
  if (stop_.stop_requested()) throw std::runtime_error("the job has ended");
  if (resumption_) resumption_->stop_if_asked();
}

std::optional<Checkpoint::Run> Experiment::saved_run(int64_t number) const {
  const Checkpoint::Run* saved = resumption_ ? resumption_->tested(number) : nullptr;
  if (ranks_.total(saved != nullptr ? 1 : 0) == 0) return std::nullopt;
  Checkpoint::Run run = saved != nullptr ? *saved : Checkpoint::Run{.scores = Scores()};
  follow_first(ranks_, run.history);
  return run;
}

TrainingHistory Experiment::resumed_start(Trainer& trainer) {
  TrainingHistory history = resumption_ ? resumption_->begin_run(index_, trainer) : TrainingHistory();
  follow_first(ranks_, history);
  if (history.losses.empty()) return history;
  // The others' are still zero.
  for (const View<float> state : trainer.state_of(history)) ranks_.sum(state);
  return history;
}

void Experiment::state(const std::string& line) {
  if (is_lane() ||
      (search_ != nullptr && search_->trial() > 0 && std::ranges::contains(page_.protocol, line)))
    return;
  progress_->erase_bar();
  fmt::print("{}\n", line);
  std::fflush(stdout);
  page_.protocol.push_back(line);
}

Notify Experiment::notify() {
  return [this](const std::string& line) { progress_->note(line); };
}

DeviceGraph Experiment::device_graph(const Graph& graph) {
  depend_on(graph);
  refuse_different_data();
  const SubgraphLimits limits{.bytes = std::max(memory_limit_, first_memory_limit_),
                              .max_neighbours = settings_.max_neighbours,
                              .random = {settings_.seed},
                              .wants_tiles = settings_.model == "hmsg" || settings_.model == "han",
                              .bytes_to_choose_by = first_memory_limit_};
  return {*backend_, graph, limits, notify(), ranks_};
}

void Experiment::refuse_different_data() const {
  if (!checksum_) return;
  const auto [least, most] = std::ranges::minmax(ranks_.of_each(checksum_->value()));
  if (least != most)
    throw InputError("{}: the ranks read different data; give each machine the same files", settings_.data);
}

DeviceGraph& Experiment::kept_device_graph(const Graph& graph) {
  return kept_graph_ ? *kept_graph_ : kept_graph_.emplace(device_graph(graph));
}

ModelRequest Experiment::request(Trainer& trainer, DeviceGraph& graph, std::vector<int32_t> types) {
  return {trainer.context(),
          graph,
          settings_,
          std::move(types),
          notify(),
          [this](double done, const char* stage) {
            stop_if_asked();
            progress_->update(done, fmt::format("{} {} {:.0f}%", run_label(), stage, 100 * done));
          },
          [this] { check_memory(); },
          [this](const std::string& line) { progress_->warn(line); },
          {},
          0,
          &walk_cache_,
          [this](const std::vector<std::string>& alternatives) { return search_->choose(alternatives); }};
}

std::string Experiment::run_label() const {
  return fmt::format("run {}/{}", index_ + 1, settings_.repeats * folds_);
}

// Later runs are of the first one's size, and their peak would include its scratch memory.
void Experiment::check_memory() const {
  const auto needed = static_cast<int64_t>(backend_->peak_bytes());
  if (!is_first_run() || is_lane() || needed <= memory_limit_) return;
  throw InputError(
      "the graph and the model need at least {}, but the memory limit is {}; lower --dim, {}",
      byte_size(static_cast<double>(needed)), byte_size(static_cast<double>(memory_limit_)),
      is_relational(settings_) ? "or shrink the weights with --bases or --blocks"
      : settings_.path_dim > 0
          ? "give --path-dim 0, use fewer metapaths, or sample their neighbours with --max-neighbours"
      : settings_.diffusion > 0
          ? "give --diffusion 0, use fewer metapaths, or sample their neighbours with --max-neighbours"
          : "use fewer metapaths, or sample their neighbours with --max-neighbours");
}

void Experiment::show_progress(const std::string& label, const TrainingHistory& so_far) {
  check_memory();  // The first epoch adds the scratch memory.
  if (side_by_side_ != nullptr) side_by_side_->start();
  std::string status = fmt::format("{} epoch {}/{} loss {:.4f}", label, so_far.losses.size(),
                                   settings_.epochs, so_far.losses.back().training);
  if (so_far.validated) {
    const auto latest = std::ranges::find_last_if(
        so_far.losses, [](const EpochLosses& epoch) { return !std::isnan(epoch.validation); });
    if (!latest.empty()) status += fmt::format(" validation {:.4f}", latest.front().validation);
  }
  progress_->update(static_cast<double>(so_far.losses.size()) / settings_.epochs, status);
}

void Experiment::run_trial(Trainer& trainer, const Schedule& schedule, Search& search) {
  const std::string label = fmt::format("{} trial {}/{}", run_label(), search.trial() + 1, search.trials());
  const int64_t number = trial_number(search.trial());
  const std::optional<Checkpoint::Run> saved = saved_run(number);
  TrainingHistory history = saved ? saved->history : TrainingHistory();
  try {
    if (!saved) {
      history = trainer.train(schedule, [&](const TrainingHistory& so_far) {
        show_progress(label, so_far);
        stop_if_asked();
      });
      if (resumption_) resumption_->after_testing(number, history, {});
    }
    progress_->note(fmt::format("{}: {} has validation loss {:.4f}", label, search.description(),
                                history.best_validation()));
  } catch (const Diverged&) {
    progress_->note(fmt::format("{}: {} diverged", label, search.description()));
  }
  search.record(history, [&] {
    return saved ? std::vector<float>() : download(*backend_, trainer.context().parameters.values());
  });
  throw TrialEnded();
}

/// Fills the trainer from the checkpoint or from the best trial, if either has come that far.
TrainingHistory Experiment::start_of_run(Trainer& trainer, Search& search) {
  if (search.best_history().finished) {
    const std::string choice =
        fmt::format("chosen on validation in {}: {}", run_label(), search.description());
    is_first_run() ? state(choice) : progress_->note(choice);
  }
  const std::vector<float> weights = search.take_best_weights();
  if (weights.empty()) return resumed_start(trainer);
  backend_->upload(trainer.context().parameters.values().data, weights.data(),
                   weights.size() * sizeof(float));
  return search.best_history();
}

void Experiment::train(Trainer& trainer, const Schedule& schedule) {
  trainer.allocate();
  check_memory();
  refuse_different_data();
  if (resumption_ && checksum_) resumption_->begin_training(*checksum_, trainer);
  checksum_.reset();
  if (settings_.search > 1 &&
      (trainer.context().parameters.values().empty() || settings_.search_over.empty()))
    throw InputError("--search has nothing to vary for --model {} here; drop the flag", settings_.model);
  if (search_->is_trying() &&
      (!schedule.validation.task->has_validation() || settings_.epochs < settings_.validate_every)) {
    if (settings_.search > 1)
      throw InputError(
          "--search chooses on validation, and this run has none; give it a validation part, and --epochs of "
          "at least --validate-every");
    progress_->warn(
        fmt::format("there is no validation to choose on, so {} is taken", search_->description()));
    search_->give_up();
  } else if (search_->is_trying()) {
    run_trial(trainer, schedule, *search_);
  }
  const std::string run = run_label();
  const auto observe = [&](const TrainingHistory& so_far) {
    show_progress(run, so_far);
    resumption_ ? resumption_->after_epochs(index_, so_far, trainer) : stop_if_asked();
  };
  history_ = trainer.train(schedule, observe, start_of_run(trainer, *search_));
  check_memory();
  if (!ranks_.is_first()) throw LeftToFirstRank();
  const TrainingHistory& history = history_;
  if (resumption_) resumption_->after_training(index_, history, trainer);
  const uint64_t seed = trainer.context().seed;
  if (history.validated) {
    progress_->note(fmt::format("{} (seed {}): {} epochs; the best is {}, with validation loss {:.4f}", run,
                                seed, history.losses.size(), history.best_epoch, history.best_validation()));
  } else {
    progress_->note(fmt::format("{} (seed {}): {} epochs; with no validation, the last is kept", run, seed,
                                history.losses.size()));
  }
  // On links, the validation loss often dips in the first few epochs, rises, and only then falls for good.
  if (history.validated && settings_.predicts != Predicts::graphs &&
      std::ssize(history.losses) == history.best_epoch + int64_t{settings_.patience} &&
      history.best_epoch <= settings_.patience / 3) {
    progress_->warn(
        fmt::format("seed {} kept epoch {}, which may be only an early dip in the validation loss; try a "
                    "larger --patience",
                    seed, history.best_epoch));
  }
  if (is_first_run()) first_shares_ = schedule.validation.model->metapath_shares();
}

std::optional<Scores> Experiment::attempt(Search& search, const Run& run) {
  search_ = &search;
  settings_ = search.settings();
  std::optional<Scores> scores;
  try {
    scores = run(*this, seed());
  } catch (const TrialEnded&) {
    scores = std::nullopt;
  } catch (const LeftToFirstRank&) {
    scores.emplace();
  }
  search_ = nullptr;
  settings_ = given_;
  return scores;
}

Scores Experiment::search_and_run(const Run& run) {
  Search search(given_, seed());
  walk_cache_.clear();
  // The first trial shows what a model's alternatives are.
  std::optional<Scores> scores = attempt(search, run);
  while (!scores) {
    if (side_by_side_ != nullptr) side_by_side_->hand_out(search);
    std::optional<Search> tried =
        side_by_side_ != nullptr ? side_by_side_->take_trial(search.trial()) : std::nullopt;
    if (!tried) {
      scores = attempt(search, run);
      continue;
    }
    if (resumption_ && tried->best_history().finished)
      resumption_->after_testing(trial_number(search.trial()), tried->best_history(), {});
    search.record(tried->best_history(), [&] { return tried->take_best_weights(); });
  }
  scores->append_range(search.chosen_values());
  scores->insert(scores->end(), {{"epochs", history_.losses.size()},
                                 {"best_epoch", history_.best_epoch},
                                 {"epoch_ms", history_.median_epoch_ms}});
  if (history_.validated) scores->emplace_back("validation_loss", history_.best_validation());
  if (ranks_.count() > 1) scores->emplace_back("ranks", ranks_.count());
  scores->emplace_back("peak_host_mb", peak_host_mb());
  scores->emplace_back("peak_device_mb", static_cast<double>(backend_->peak_bytes()) / kMebibyte);
  return *scores;
}

void Experiment::take_run(const Run& run) {
  // The first seed's runs write more than scores, so a resumed job goes through them again, with their
  // weights.
  const bool is_only_scored = index_ >= folds_;
  if (const auto done = is_only_scored ? saved_run(index_) : std::nullopt; done && done->scores) {
    histories_.push_back(history_of(seed(), done->history));
    runs_.push_back(*done->scores);
    return;
  }
  stop_if_asked();
  std::optional<FinishedRun> finished = side_by_side_->take_run(index_);
  if (!finished) {
    Scores scores = search_and_run(run);
    finished = {history_, std::move(scores)};
  }
  if (resumption_ && is_only_scored) resumption_->after_testing(index_, finished->history, finished->scores);
  histories_.push_back(history_of(seed(), finished->history));
  runs_.push_back(std::move(finished->scores));
}

void Experiment::repeat(const Run& run) {
  if (resumption_) resumption_->listen_for_stops();
  if (!resumption_ && !given_.out.empty()) ignored_stops_.emplace();
  SideBySide side_by_side(*this, run);
  side_by_side_ = &side_by_side;
  for (index_ = 0; index_ < given_.repeats * folds_; ++index_) take_run(run);
  side_by_side_ = nullptr;
  progress_->erase_bar();
  if (!first_shares_.empty()) {
    std::vector<std::string> shares;
    shares.reserve(first_shares_.size());
    for (const auto& [metapath, share, is_diffused] : first_shares_)
      shares.push_back(fmt::format("{} {:.3f}", metapath, share));
    fmt::print("metapath weights{}: {}\n", runs_.size() > 1 ? " (first run)" : "", fmt::join(shares, ", "));
  }
  fmt::print("{}", score_table(runs_));
  std::fflush(stdout);
  if (!folder_) {
    progress_->note("nothing was saved: --out DIR keeps the model, the embeddings and the predictions");
    return;
  }
  RunFolder& folder = *folder_;
  write_history(folder, histories_);
  complete_page();
  write_report(folder, page_);
  write_metrics(folder, config_of(settings_), runs_);
  folder.finish();
  if (resumption_) resumption_->finish();
  progress_->note("saved in " + folder.path().string());
}

RunFolder* Experiment::folder_for_outputs() { return folder_ && is_first_run() ? &*folder_ : nullptr; }

void Experiment::save(RunFolder& folder, const ModelRequest& request, Model& model,
                      std::map<std::string, std::string> task) {
  const Graph& graph = request.graph.host();
  // The device and the number of repeats do not make a different model.
  nlohmann::ordered_json config = config_of(settings_);
  config.erase("device");
  config.erase("repeats");
  config.erase("search");
  config.erase("search_over");
  task["config"] = text_of(config);
  folder.write(kModelFile, [&](std::ostream& out) { write_model(out, request, model, task, whole_graph_); });
  for (const int32_t type : request.types) {
    DenseMatrix vectors = download_embeddings(*backend_, model, type);
    save_embeddings(folder, graph.node_types[type], vectors);
    // A bias can hide from the embeddings that no walk reached a node.
    if (const auto learnt = request.graph.learnt_features().find(type);
        learnt != request.graph.learnt_features().end()) {
      const Matrix<const float> walked = learnt->second.dense();
      vectors = {vectors.rows, walked.columns, download(*backend_, walked)};
    }
    write_untrained(folder, graph.node_types[type], vectors);
  }
}

void Experiment::save_embeddings(RunFolder& folder, const NodeType& type, const DenseMatrix& embeddings) {
  write_embeddings(folder, type, embeddings);
  std::span<const int32_t> classes;
  if (settings_.predicts != Predicts::links && type.labels && type.labels->kind == LabelKind::one_class)
    classes = type.labels->classes;
  page_.embeddings.push_back(scatter_of(type.name, embeddings, classes, settings_.seed));
}

ReportPage* Experiment::page() { return folder_ && index_ < folds_ ? &page_ : nullptr; }

void Experiment::complete_page() {
  page_.title = fmt::format("{} on {}", settings_.model, settings_.data);
  const nlohmann::ordered_json config = config_of(settings_);
  for (const auto& [name, value] : config.items()) {
    page_.settings.emplace_back(name, value.is_string() ? value.get<std::string>() : text_of(value));
  }
  page_.runs = runs_;
  page_.histories = histories_;
  for (const auto& [metapath, share, is_diffused] : first_shares_)
    page_.metapath_weights.emplace_back(metapath, share);
  if (folds_ > 1) page_.run_word = "fold";
  if (runs_.size() > 1) page_.model_of = page_.tests_of = "first " + page_.run_word;
  if (folds_ > 1) page_.tests_of = settings_.repeats > 1 ? "all folds of the first seed" : "all folds";
}

DenseMatrix download_embeddings(Backend& backend, Model& model, int32_t type) {
  const Matrix<const float> embeddings = model.all_embeddings(type);
  return {static_cast<int32_t>(embeddings.rows), embeddings.columns, download(backend, embeddings)};
}

}  // namespace metafuse
