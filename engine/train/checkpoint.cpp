#include "engine/train/checkpoint.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>

#include "engine/io/file.h"
#include "engine/train/data_checksum.h"

namespace metafuse {
namespace {

constexpr int kCheckpointVersion = 1;
constexpr const char* kCheckpointIndex = "checkpoint.json";
constexpr const char* kCheckpointDraft = "checkpoint.json.new";
constexpr std::string_view kStatePrefix = "checkpoint-run", kStateEnding = ".f32";
constexpr std::array<const char*, 3> kTrainerNames{"train_nodeclf", "train_linkpred", "train_graphclf"};

/// A stretch at a time, so that a checkpoint takes no memory to speak of.
void for_state_stretches(const Trainer& trainer, const TrainingHistory& history, const auto& visit) {
  constexpr int64_t kFloats = 1 << 20;
  for (const View<float> buffer : trainer.state_of(history)) {
    for (int64_t first = 0; first < buffer.size; first += kFloats)
      visit(buffer.slice(first, std::min(kFloats, buffer.size - first)));
  }
}

[[noreturn]] void refuse_damaged(const std::filesystem::path& file, std::string_view why) {
  throw InputError("{} is damaged ({}); start the run again, with --out and --force", file.string(), why);
}

/// Calls read(index), and words whatever is wrong with the file.
auto with_checkpoint_index(const std::filesystem::path& folder, const auto& read) {
  const std::filesystem::path path = folder / kCheckpointIndex;
  if (std::error_code unknown; !std::filesystem::exists(path, unknown) && !unknown) {
    throw InputError("--resume: {} holds {}", folder.string(),
                     std::filesystem::exists(folder / "metrics.json")
                         ? "a finished run, so there is nothing left to do"
                         : "no checkpoint; give the folder that was a run's --out");
  }
  try {
    const auto index = nlohmann::ordered_json::parse(read_bytes(path));
    if (const int version = index.at("format_version"); version != kCheckpointVersion)
      throw InputError("{} is of format {}, from a later metafuse; resume it with that one", path.string(),
                       version);
    return read(index);
  } catch (const nlohmann::json::exception& error) {
    refuse_damaged(path, error.what());
  }
}

nlohmann::ordered_json json_of(int64_t number, const Checkpoint::Run& run) {
  std::vector<float> training;
  std::vector<float> validation;
  for (const EpochLosses& losses : run.history.losses) {
    training.push_back(losses.training);
    validation.push_back(losses.validation);
  }
  nlohmann::ordered_json json{{"run", number},
                              {"trained", run.history.finished},
                              {"validated", run.history.validated},
                              {"best_epoch", run.history.best_epoch},
                              {"epoch_ms", run.history.median_epoch_ms},
                              {"state_file", run.state_file},
                              {"state_crc", run.state_crc},
                              {"training_loss", training},
                              {"validation_loss", validation}};
  if (run.scores) json["scores"] = *run.scores;
  return json;
}

Checkpoint::Run run_of(const nlohmann::ordered_json& json) {
  // JSON writes a NaN as null.
  const auto number = [](const nlohmann::ordered_json& value) {
    return value.is_null() ? NAN : value.get<double>();
  };
  Checkpoint::Run run{
      {{}, json.at("best_epoch"), json.at("validated"), json.at("epoch_ms"), json.at("trained")},
      {},
      json.at("state_file"),
      json.at("state_crc")};
  for (size_t epoch = 0; epoch < json.at("training_loss").size(); ++epoch)
    run.history.losses.push_back({json.at("training_loss").at(epoch),
                                  static_cast<float>(number(json.at("validation_loss").at(epoch)))});
  if (json.contains("scores")) {
    Scores& scores = run.scores.emplace();
    for (const auto& score : json.at("scores")) scores.emplace_back(score.at(0), number(score.at(1)));
  }
  return run;
}

}  // namespace

StartedJob job_in(const std::filesystem::path& folder) {
  return with_checkpoint_index(folder, [&](const nlohmann::ordered_json& index) {
    const auto program = std::ranges::find(kTrainerNames, index.at("program").get<std::string>());
    if (program == kTrainerNames.end()) refuse_damaged(folder / kCheckpointIndex, "it names no trainer");
    return StartedJob{static_cast<Predicts>(program - kTrainerNames.begin()), index.at("config").dump(),
                      index.at("directory")};
  });
}

const char* trainer_name(Predicts predicts) { return kTrainerNames.at(static_cast<size_t>(predicts)); }

std::string resume_flag(const std::string& folder) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '/' || c == '.' || c == '_' || c == '-';
  };
  if (std::ranges::all_of(folder, is_plain)) return "--resume " + folder;
  std::string flag = "--resume '";
  for (const char c : folder) flag += c == '\'' ? "'\\''" : std::string(1, c);
  return flag + "'";
}

// Some network file systems have no locks, so only a lock that is held counts against the job.
Checkpoint::Lock::Lock(const std::filesystem::path& folder)
    : descriptor_(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {
  if (flock(descriptor_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) return;
  close(descriptor_);
  throw InputError("{} is in use by a run that is still going; wait for it, or choose another --out",
                   folder.string());
}

Checkpoint::Lock::~Lock() { close(descriptor_); }

void Checkpoint::Lock::flush_folder() const { fsync(descriptor_); }

Checkpoint::Checkpoint(std::filesystem::path folder, StartedJob job, Start start)
    : folder_(std::move(folder)), job_(std::move(job)), lock_(folder_) {
  if (start == Start::resuming) {
    resume();
  } else if (!std::filesystem::exists(folder_ / kCheckpointIndex)) {
    try {
      write_index({});
    } catch (const std::system_error& error) {
      throw InputError("{}: results cannot be written there ({}); choose another --out", folder_.string(),
                       error.code().message());
    }
  } else if (!read_bytes(folder_ / kCheckpointIndex).starts_with(R"({"format_version":)")) {
    throw InputError(
        "{} is no checkpoint of metafuse's, and is in the way of one; move it, or choose another --out",
        (folder_ / kCheckpointIndex).string());
  } else if (start == Start::fresh) {
    throw InputError("{} holds an unfinished run; go on with {}, or add --force to start again",
                     folder_.string(), resume_flag(folder_));
  }
}

Checkpoint::~Checkpoint() {
  if (is_written_ && !holds_progress_) remove();
}

void Checkpoint::resume() {
  with_checkpoint_index(folder_, [&](const nlohmann::ordered_json& index) {
    const nlohmann::ordered_json& started = index.at("config");
    const auto wanted = nlohmann::ordered_json::parse(job_.config);
    for (const auto& [name, value] : wanted.items()) {
      if (name == "device" || name == "data" || started.value(name, nlohmann::ordered_json()) == value)
        continue;
      throw InputError("--resume: the run was started with {} {}, not {}; a run keeps its settings", name,
                       started.value(name, nlohmann::ordered_json("unset")).dump(), value.dump());
    }
    job_.memory_limit = index.at("memory_limit");
    if (index.contains("data_crc")) saved_data_crc_ = index.at("data_crc").get<uint32_t>();
    for (const auto& json : index.at("runs")) {
      const Run& run = runs_[json.at("run")] = run_of(json);
      listed_files_.insert(run.state_file);
      const TrainingHistory& history = run.history;
      if (history.losses.empty() || history.best_epoch < (history.finished ? 1 : 0) ||
          history.best_epoch > std::ssize(history.losses) || run.state_file.find('/') != std::string::npos) {
        refuse_damaged(folder_ / kCheckpointIndex, "a run's figures do not fit together");
      }
    }
    return 0;
  });
  is_written_ = holds_progress_ = true;
}

void Checkpoint::begin_training(uint32_t data_crc) {
  if (saved_data_crc_ && *saved_data_crc_ != data_crc) {
    throw InputError(
        "--resume: the data is not what the run in {} was started on; restore it, or start again with --out "
        "and --force",
        folder_.string());
  }
  saved_data_crc_ = data_crc;
  // A checkpoint that --force replaces has been kept until now, in case the new job's input was bad.
  if (!is_written_) write_index({});
}

const Checkpoint::Run* Checkpoint::find(int64_t run) const {
  const auto found = runs_.find(run);
  return found == runs_.end() ? nullptr : &found->second;
}

void Checkpoint::restore(const Run& run, Trainer& trainer) const {
  const std::filesystem::path path = folder_ / run.state_file;
  std::ifstream file(path, std::ios::binary);
  DataChecksum checksum;
  for_state_stretches(trainer, run.history, [&](View<float> stretch) {
    std::vector<float> values(stretch.size);
    const auto bytes = std::as_writable_bytes(std::span(values));
    if (!file.read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes)))
      refuse_damaged(path, "it is missing or cut short");
    checksum.add(values);
    trainer.context().backend.upload(stretch.data, values.data(), bytes.size());
  });
  if (checksum.value() != run.state_crc) refuse_damaged(path, "its checksum is wrong");
}

void Checkpoint::note_scores(int64_t run, const TrainingHistory& history, Scores scores) {
  runs_[run] = {history, std::move(scores)};
}

void Checkpoint::save() {
  write_index(runs_);
  holds_progress_ = true;
}

void Checkpoint::save(int64_t run, const TrainingHistory& history, Trainer& trainer) {
  std::map<int64_t, Run> runs = runs_;
  Run& saved = runs[run] = {history};
  saved.state_file =
      fmt::format("{}{}-{}{}", kStatePrefix, run + 1,
                  history.finished ? "trained" : fmt::to_string(history.losses.size()), kStateEnding);
  if (const Run* earlier = find(run); earlier != nullptr && earlier->state_file == saved.state_file) return;
  DataChecksum checksum;
  const std::error_code failure = write_file(folder_ / saved.state_file, [&](std::ostream& out) {
    for_state_stretches(trainer, history, [&](View<float> stretch) {
      const std::vector<float> values = download(trainer.context().backend, stretch);
      checksum.add(values);
      write_raw(out, std::span(values));
    });
  });
  if (failure) {
    remove_unused_files();
    throw std::system_error(failure);
  }
  saved.state_crc = checksum.value();
  write_index(runs);
  holds_progress_ = true;
}

void Checkpoint::write_index(const std::map<int64_t, Run>& runs) {
  nlohmann::ordered_json index{{"format_version", kCheckpointVersion},
                               {"program", trainer_name(job_.predicts)},
                               {"directory", job_.directory},
                               {"memory_limit", job_.memory_limit},
                               {"config", nlohmann::ordered_json::parse(job_.config)},
                               {"runs", nlohmann::ordered_json::array()}};
  if (saved_data_crc_) index["data_crc"] = *saved_data_crc_;
  for (const auto& [number, run] : runs) index["runs"].push_back(json_of(number, run));
  std::error_code failure = write_file(folder_ / kCheckpointDraft, [&](std::ostream& out) {
    out << index.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) << '\n';
  });
  if (!failure) std::filesystem::rename(folder_ / kCheckpointDraft, folder_ / kCheckpointIndex, failure);
  if (!failure) {
    lock_.flush_folder();  // Before the files of the earlier index go.
    runs_ = runs;
    is_written_ = true;
    listed_files_.clear();
    for (const auto& [number, run] : runs) listed_files_.insert(run.state_file);
  }
  if (is_written_) remove_unused_files();
  if (failure) {
    unlink((folder_ / kCheckpointDraft).c_str());
    throw std::system_error(failure);
  }
}

void Checkpoint::remove_unused_files() const noexcept {
  std::error_code ignored;
  for (std::filesystem::directory_iterator entry(folder_, ignored), end; entry != end;
       entry.increment(ignored)) {
    const std::string name = entry->path().filename();
    if (name.starts_with(kStatePrefix) && name.ends_with(kStateEnding) && !listed_files_.contains(name))
      unlink(entry->path().c_str());
  }
}

void Checkpoint::remove() noexcept {
  unlink((folder_ / kCheckpointIndex).c_str());
  listed_files_.clear();
  remove_unused_files();
  is_written_ = false;
}

}  // namespace metafuse
