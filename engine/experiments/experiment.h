// What the training programs share: the device, the repeats, the printed results and the run's folder.
#pragma once

#include <optional>

#include "engine/experiments/resumption.h"
#include "engine/experiments/search.h"
#include "engine/report/report_page.h"
#include "engine/train/trainer.h"

namespace metafuse {

class Experiment {
 public:
  /// Checks --out, opens the device, and prints its name.
  explicit Experiment(const Settings& settings);

  /// In a search, those of the trial in hand. The reference lasts as long as the experiment.
  const Settings& settings() const { return settings_; }
  Backend& backend() { return *backend_; }
  Progress& progress() { return progress_; }
  /// Prints a line that says what is trained or how it is scored, and keeps it for the report.
  void state(const std::string& line);
  DeviceGraph device_graph(const Graph& graph);
  /// Names data, beside the graph, that a resumed job must find unchanged.
  void depend_on(const auto& data) {
    if (resumption_) resumption_->depend_on(data);
  }
  /// What it takes to build a model that embeds `types` for a trainer.
  ModelRequest request(Trainer& trainer, DeviceGraph& graph, std::vector<int32_t> types);

  /// Calls `run` on each seed, and for whole graphs on each fold of it, then prints the summary and completes
  /// the folder. Each call trains once and returns its test scores.
  void repeat(const std::function<Scores(uint64_t seed)>& run);

  bool is_first_run() const { return runs_.empty(); }
  int32_t fold() const { return static_cast<int32_t>(std::ssize(runs_) % folds_); }

  /// Refuses a model that passes the memory limit, or trains it. After a trial of a search it does not
  /// return, so that no trial can be tested: `run` is then called again.
  void train(Trainer& trainer, const Schedule& schedule);

  /// Null if nothing is to be saved.
  RunFolder* folder() { return folder_ ? &*folder_ : nullptr; }
  /// During the first run, the folder that takes its model, embeddings and predictions; else null.
  RunFolder* folder_for_outputs();
  /// The graph that links are held out of, so that a saved model can list them. It outlives the runs.
  void hold_out_from(const Graph& whole) { whole_graph_ = &whole; }
  /// Writes the model and its embeddings. `task` says what the model was trained for.
  void save(RunFolder& folder, const ModelRequest& request, Model& model,
            std::map<std::string, std::string> task);
  /// Writes one type's embeddings, and puts them in the report.
  void save_embeddings(RunFolder& folder, const NodeType& type, const DenseMatrix& embeddings);
  /// During the first seed's runs, the report that takes their test results; else, or with no folder, null.
  ReportPage* page();

 private:
  Notify notify();
  std::string run_label() const;
  void check_memory() const;
  void complete_page();
  void show_progress(const std::string& label, const TrainingHistory& so_far);
  [[noreturn]] void run_trial(Trainer& trainer, const Schedule& schedule, Search& search);
  TrainingHistory start_of_run(Trainer& trainer, Search& search);
  Scores search_and_run(uint64_t seed, const std::function<Scores(uint64_t seed)>& run);
  void take_run(int64_t index, const std::function<Scores(uint64_t seed)>& run);

  const Settings& given_;
  Settings settings_;
  int64_t folds_;
  const Graph* whole_graph_ = nullptr;
  std::optional<RunFolder> folder_;
  std::unique_ptr<Backend> backend_;
  int64_t memory_limit_;
  Progress progress_;
  std::optional<Resumption> resumption_;
  std::vector<Scores> runs_;
  std::vector<RunHistory> histories_;
  TrainingHistory history_;  ///< Of the run in hand.
  std::vector<MetapathShare> first_shares_;
  ReportPage page_;
  Search* search_ = nullptr;  ///< Of the run in hand.
  std::map<int32_t, DenseMatrix> walk_cache_;
};

DenseMatrix download_embeddings(Backend& backend, Model& model, int32_t type);

}  // namespace metafuse
