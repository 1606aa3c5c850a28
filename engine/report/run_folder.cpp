#include "engine/report/run_folder.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <utility>
#include <vector>

#include "engine/error.h"
#include "engine/io/file.h"
#include "engine/io/messages.h"

namespace metafuse {
namespace {

constexpr const char* kUnfinishedPrefix = ".unfinished-";

namespace fs = std::filesystem;

/// The files in `folder` that a run wrote, relative to it, with metrics.json first.
std::vector<fs::path> run_files_in(const fs::path& folder) {
  std::vector<fs::path> files;
  for (const char* name : {kMetricsFile, kHistoryFile, kModelFile, kPredictionsFile, kReportFile}) {
    if (fs::exists(fs::symlink_status(folder / name))) files.emplace_back(name);
  }
  if (!fs::exists(folder / kEmbeddingsFolder)) return files;
  // A run's embeddings come in pairs; an array on its own is the user's.
  for (const fs::directory_entry& entry : fs::directory_iterator(folder / kEmbeddingsFolder)) {
    const fs::path array = kEmbeddingsFolder / entry.path().filename();
    const fs::path ids = fs::path(array).replace_extension(kIdsEnding);
    if (array.extension() != kEmbeddingsEnding || !fs::exists(folder / ids)) continue;
    files.insert(files.end(), {array, ids});
    const fs::path untrained = fs::path(array).replace_extension(kUntrainedEnding);
    if (fs::exists(folder / untrained)) files.push_back(untrained);
  }
  return files;
}

fs::path make_hidden_folder(const fs::path& parent) {
  std::string name = parent / fmt::format("{}XXXXXX", kUnfinishedPrefix);
  if (mkdtemp(name.data()) == nullptr) {
    throw fs::filesystem_error("cannot write", parent, std::error_code(errno, std::generic_category()));
  }
  return name;
}

}  // namespace

RunFolder::RunFolder(fs::path path, bool force) : path_(std::move(path)), force_(force) {
  try {
    check_usable();
  } catch (const fs::filesystem_error& error) {
    discard();
    throw InputError("{}: results cannot be written there ({}); choose another --out",
                     error.path1().empty() ? path_.string() : error.path1().string(), error.code().message());
  }
}

RunFolder::~RunFolder() { discard(); }

void RunFolder::check_usable() {
  for (fs::path above = path_; !above.empty() && !fs::exists(fs::symlink_status(above));
       above = above.parent_path()) {
    created_ = above;
  }
  fs::create_directories(path_);
  const std::vector<fs::path> earlier = run_files_in(path_);
  if (!earlier.empty() && !force_) {
    throw InputError("{} already holds {}; choose another --out, or add --force to replace it",
                     path_.string(),
                     earlier.front() == kMetricsFile ? "a finished run" : earlier.front().string());
  }
  for (const fs::path& file : earlier) {
    if (fs::is_directory(path_ / file)) {
      throw InputError("{} is a folder, where a result must go; move it, or choose another --out",
                       (path_ / file).string());
    }
  }
  // Only writing shows that writing works. Nothing stays, in case training is interrupted.
  fs::remove(make_hidden_folder(path_));
  if (fs::exists(path_ / kEmbeddingsFolder)) fs::remove(make_hidden_folder(path_ / kEmbeddingsFolder));
}

void RunFolder::deal_with_leftovers(bool remove) {
  for (const fs::directory_entry& entry : fs::directory_iterator(path_)) {
    if (!entry.path().filename().string().starts_with(kUnfinishedPrefix)) continue;
    if (remove) {
      fs::remove_all(entry.path());
    } else {
      note(fmt::format("{} holds part of an earlier run's results; delete it once it is not wanted",
                       entry.path().string()));
    }
  }
}

void RunFolder::write(const fs::path& name, const std::function<void(std::ostream&)>& fill) {
  if (staging_.empty()) {
    fs::create_directories(path_);
    staging_ = make_hidden_folder(path_);
  }
  fs::create_directories((staging_ / name).parent_path());
  if (const std::error_code failure = write_file(staging_ / name, fill)) {
    throw std::runtime_error(
        fmt::format("{}: cannot be written ({}); free some space, or choose another --out",
                    (path_ / name).string(), failure.message()));
  }
}

void RunFolder::finish() {
  // From here on the new results are whole, so they stay on the disk whatever goes wrong.
  const fs::path staged = std::exchange(staging_, {});
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(staged)) {
    if (entry.is_regular_file()) files.push_back(entry.path().lexically_relative(staged));
  }
  for (const fs::path& file : files) {
    if (force_ || !fs::exists(path_ / file)) continue;
    throw InputError("{} is in the way, so this run's results were left in {}; move them from there",
                     (path_ / file).string(), staged.string());
  }
  if (force_) {
    for (const fs::path& file : run_files_in(path_)) fs::remove(path_ / file);
  }
  std::ranges::partition(files, [](const fs::path& file) { return file != kMetricsFile; });
  for (const fs::path& file : files) {
    fs::create_directories((path_ / file).parent_path());
    fs::rename(staged / file, path_ / file);
  }
  fs::remove_all(staged);
}

void RunFolder::discard() noexcept {
  std::error_code ignored;
  if (!staging_.empty()) fs::remove_all(staging_, ignored);
  if (created_.empty()) return;
  // rmdir spares a folder that holds anything.
  for (fs::path made = path_; made != created_; made = made.parent_path()) rmdir(made.c_str());
  rmdir(created_.c_str());
}

}  // namespace metafuse
