#include "engine/predict/answer_file.h"

#include <unistd.h>

#include <fstream>
#include <iostream>

#include "engine/error.h"
#include "engine/io/file.h"

namespace metafuse {

AnswerFile::AnswerFile(const std::string& path, bool force) : given_(path), force_(force) {
  std::error_code failure;
  if (path.empty() || std::filesystem::is_other(path, failure)) return;
  path_ = std::filesystem::weakly_canonical(path, failure);
  if (!failure) {
    check_replaceable();
    failure = write_file(staging(), [](std::ostream&) {});
  }
  if (!failure) std::filesystem::remove(staging(), failure);
  if (failure)
    throw InputError("--out {} cannot be written ({}); choose another place", path, failure.message());
}

void AnswerFile::check_replaceable() const {
  std::error_code unknown;
  if (std::filesystem::is_directory(path_, unknown))
    throw InputError("--out {} is a folder; name a file", given_);
  if (!force_ && std::filesystem::exists(path_, unknown))
    throw InputError("--out {} is there already; choose another name, or pass --force to replace it", given_);
}

std::filesystem::path AnswerFile::staging() const {
  return path_.parent_path() / fmt::format(".predict-{}.partial", getpid());
}

void AnswerFile::write(const std::function<void(std::ostream&)>& fill) const {
  if (given_.empty()) return fill(std::cout);
  if (path_.empty()) {
    std::ofstream device(given_);
    fill(device);
    if (!device.flush()) throw std::runtime_error("cannot write to " + given_);
    return;
  }
  try {
    std::error_code failure = write_file(staging(), fill);
    check_replaceable();
    if (!failure) std::filesystem::rename(staging(), path_, failure);
    if (failure) throw std::system_error(failure, "cannot write " + given_);
  } catch (...) {
    std::error_code ignored;
    std::filesystem::remove(staging(), ignored);
    throw;
  }
}

}  // namespace metafuse
