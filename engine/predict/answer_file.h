#pragma once

#include <filesystem>
#include <functional>
#include <iosfwd>

namespace metafuse {

/// The value of --out. A file appears whole or not at all.
class AnswerFile {
 public:
  /// An empty path is standard output. Throws InputError if the file cannot be made, or is there already and
  /// `force` is false.
  AnswerFile(const std::string& path, bool force);

  void write(const std::function<void(std::ostream&)>& fill) const;

 private:
  void check_replaceable() const;
  std::filesystem::path staging() const;

  std::string given_;
  std::filesystem::path path_;  ///< Empty for a pipe or a device, which is written in place.
  bool force_;
};

}  // namespace metafuse
