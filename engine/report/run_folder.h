#pragma once

#include <filesystem>
#include <functional>
#include <iosfwd>

namespace metafuse {

inline constexpr const char* kMetricsFile = "metrics.json";
inline constexpr const char* kHistoryFile = "history.csv";
inline constexpr const char* kModelFile = "model.safetensors";
inline constexpr const char* kPredictionsFile = "predictions.csv";
inline constexpr const char* kReportFile = "report.html";
inline constexpr const char* kEmbeddingsFolder = "embeddings";
inline constexpr const char* kEmbeddingsEnding = ".npy";
inline constexpr const char* kIdsEnding = ".ids.txt";
inline constexpr const char* kUntrainedEnding = ".untrained.txt";

/// The folder that receives a run's results. Files gather in a hidden folder inside it, so nothing that
/// was there changes before finish(), and a run that throws leaves no trace.
class RunFolder {
 public:
  /// Throws InputError if the folder cannot be written, or holds a run's files and `force` is false.
  RunFolder(std::filesystem::path path, bool force);
  ~RunFolder();
  RunFolder(const RunFolder&) = delete;
  RunFolder& operator=(const RunFolder&) = delete;

  /// Removes, or else points out, the files that a killed run had gathered. No other run may be using the
  /// folder.
  void deal_with_leftovers(bool remove);

  /// Makes the file `name`, relative to the folder, from what `fill` writes. Throws if that fails.
  void write(const std::filesystem::path& name, const std::function<void(std::ostream&)>& fill);

  /// Replaces the earlier run's files with the new ones; metrics.json, the mark of a finished run, is last.
  void finish();

  const std::filesystem::path& path() const { return path_; }

 private:
  void check_usable();
  void discard() noexcept;

  std::filesystem::path path_, staging_;
  std::filesystem::path created_;  ///< The outermost folder that the constructor made, if any.
  bool force_;
};

}  // namespace metafuse
