// What the training programs share: the device, the repeats, the printed results and the run's folder.
#pragma once

#include <optional>
#include <stop_token>

#include "engine/experiments/resumption.h"
#include "engine/experiments/search.h"
#include "engine/report/report_page.h"
#include "engine/train/trainer.h"

namespace metafuse {

class SideBySide;

class Experiment {
 public:
  /// Trains once and returns the test scores. It may be called on several threads at once, each time with
  /// another experiment, which it must use in place of the first.
  using Run = std::function<Scores(Experiment& experiment, uint64_t seed)>;

  /// Checks --out, opens the device, and prints its name.
  explicit Experiment(const Settings& settings);

  /// In a search, those of the trial in hand. The reference lasts as long as the experiment.
  const Settings& settings() const { return settings_; }
  Backend& backend() { return *backend_; }
  const Ranks& ranks() const { return ranks_; }
  Progress& progress() { return *progress_; }
  /// Prints a line that says what is trained or how it is scored, and keeps it for the report.
  void state(const std::string& line);
  DeviceGraph device_graph(const Graph& graph);
  /// The same, built once for all runs, which must give the same graph.
  DeviceGraph& kept_device_graph(const Graph& graph);
  /// Names data, beside the graph, that a resumed job or another rank must find the same.
  void depend_on(const auto& data) {
    if (checksum_) checksum_->add(data);
  }
  /// What it takes to build a model that embeds `types` for a trainer.
  ModelRequest request(Trainer& trainer, DeviceGraph& graph, std::vector<int32_t> types);

  /// Calls `run` on each seed, and for whole graphs on each fold of it, then prints the summary and completes
  /// the folder.
  void repeat(const Run& run);

  bool is_first_run() const { return index_ == 0; }
  int32_t fold() const { return static_cast<int32_t>(index_ % folds_); }

  /// Refuses a model that passes the memory limit, or trains it. After a trial of a search it does not
  /// return, so that no trial can be tested: `run` is then called again. Nor does it return on any rank but
  /// the first, which alone tests and saves.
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
  friend class SideBySide;

  /// A lane beside `first`. It has a back end of its own, and saves and states nothing.
  Experiment(const Experiment& first, std::stop_token stop);

  bool is_lane() const { return stop_.stop_possible(); }
  void stop_if_asked();
  /// A checkpoint lists trials beside the runs, under numbers that no run has.
  int64_t trial_number(int64_t trial) const { return -1 - ((index_ << 32) + trial); }
  /// Every rank asks together, and gets the first one's answer.
  std::optional<Checkpoint::Run> saved_run(int64_t number) const;
  TrainingHistory resumed_start(Trainer& trainer);
  Notify notify();
  std::string run_label() const;
  void refuse_different_data() const;
  void check_memory() const;
  void complete_page();
  void show_progress(const std::string& label, const TrainingHistory& so_far);
  [[noreturn]] void run_trial(Trainer& trainer, const Schedule& schedule, Search& search);
  TrainingHistory start_of_run(Trainer& trainer, Search& search);
  /// Gives nothing if the attempt was a trial.
  std::optional<Scores> attempt(Search& search, const Run& run);
  Scores search_and_run(const Run& run);
  void take_run(const Run& run);
  uint64_t seed() const { return given_.seed + index_ / folds_; }

  const Settings& given_;
  Settings settings_;
  int64_t folds_;
  int64_t index_ = 0;  ///< Of the run in hand.
  const Graph* whole_graph_ = nullptr;
  std::optional<RunFolder> folder_;
  std::unique_ptr<Backend> backend_;
  Ranks ranks_;
  std::optional<DeviceGraph> kept_graph_;
  int64_t memory_limit_;
  /// As when the job was first started, so that it chooses the same metapaths.
  int64_t first_memory_limit_;
  std::shared_ptr<Progress> progress_;
  std::stop_token stop_;
  SideBySide* side_by_side_ = nullptr;  ///< During `repeat`, and never in a lane.
  std::optional<Resumption> resumption_;
  std::optional<DataChecksum> checksum_;       ///< Until the first training, if anything will ask for it.
  std::optional<StopRequests> ignored_stops_;  ///< The other ranks go on until the first has saved.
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
