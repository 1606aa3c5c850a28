// What an unfinished job keeps in its folder, so that --resume can go on. docs/training.md has the format.
#pragma once

#include <filesystem>
#include <map>
#include <set>

#include "engine/eval/scores.h"
#include "engine/train/trainer.h"

namespace metafuse {

/// How a job was started.
struct StartedJob {
  Predicts predicts = Predicts::nodes;
  std::string config;        ///< JSON, as --config reads it.
  std::string directory;     ///< What its relative paths start from.
  int64_t memory_limit = 0;  ///< Which decides the metapaths that are chosen for it.
};

/// Throws InputError if the folder holds no checkpoint that this program can read.
StartedJob job_in(const std::filesystem::path& folder);

const char* trainer_name(Predicts predicts);

/// "--resume" and the folder, as a shell would take them.
std::string resume_flag(const std::string& folder);

class Checkpoint {
 public:
  struct Run {
    TrainingHistory history;
    std::optional<Scores> scores;  ///< Once it has been tested.
    std::string state_file;        ///< Empty if it has none.
    uint32_t state_crc = 0;
  };

  enum class Start : std::uint8_t { fresh, replacing, resuming };

  /// Keeps other jobs out of the folder. Throws InputError if it holds a checkpoint that a fresh start would
  /// lose, or one of other settings to resume.
  Checkpoint(std::filesystem::path folder, StartedJob job, Start start);
  Checkpoint(const Checkpoint&) = delete;
  Checkpoint& operator=(const Checkpoint&) = delete;
  /// Leaves nothing behind if nothing was learnt.
  ~Checkpoint();

  int64_t first_memory_limit() const { return job_.memory_limit; }

  /// Throws InputError if a resumed job's data has changed.
  void begin_training(uint32_t data_crc);

  /// Null if that run has to start from the beginning.
  const Run* find(int64_t run) const;
  /// Fills the trainer's buffers from a run that has a state file.
  void restore(const Run& run, Trainer& trainer) const;

  /// Takes a tested run into the next save.
  void note_scores(int64_t run, const TrainingHistory& history, Scores scores);
  /// These replace the checkpoint in one step, or throw std::system_error and leave it as it was.
  void save();
  void save(int64_t run, const TrainingHistory& history, Trainer& trainer);

  /// For a job whose results are in place.
  void remove() noexcept;

 private:
  class Lock {
   public:
    explicit Lock(const std::filesystem::path& folder);
    Lock(const Lock&) = delete;
    Lock& operator=(const Lock&) = delete;
    ~Lock();

    void flush_folder() const;

   private:
    int descriptor_;
  };

  void resume();
  void write_index(const std::map<int64_t, Run>& runs);
  void remove_unused_files() const noexcept;

  std::filesystem::path folder_;
  StartedJob job_;
  Lock lock_;
  std::optional<uint32_t> saved_data_crc_;
  std::map<int64_t, Run> runs_;
  std::set<std::string> listed_files_;  ///< By the index on the disk.
  bool is_written_ = false, holds_progress_ = false;
};

}  // namespace metafuse
