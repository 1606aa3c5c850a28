// What tests of files and messages share.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "engine/error.h"
#include "engine/io/file.h"

namespace metafuse {

/// A temporary folder that is removed with its contents.
class Scratch {
 public:
  Scratch() : root_(std::filesystem::temp_directory_path() / "metafuse-test-XXXXXX") {
    if (mkdtemp(root_.data()) == nullptr) throw std::runtime_error("cannot make " + root_);
  }
  ~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(root_, ignored);
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  const std::string& root() const { return root_; }
  std::string path(const std::string& name) const { return fmt::format("{}/{}", root_, name); }
  std::string read(const std::string& name) const { return read_bytes(path(name)); }

  /// Returns the file's path.
  std::string write(const std::string& name, std::string_view bytes) const {
    std::filesystem::create_directories(std::filesystem::path(path(name)).parent_path());
    std::ofstream(path(name), std::ios::binary) << bytes;
    return path(name);
  }

  /// Every file and folder below the root.
  std::set<std::string> entries() const {
    std::set<std::string> names;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(root_)) {
      names.insert(entry.path().lexically_relative(root_));
    }
    return names;
  }

 private:
  std::string root_;
};

inline testing::AssertionResult mentions(const std::string& text, const std::vector<std::string>& parts) {
  for (const std::string& part : parts) {
    if (text.find(part) == std::string::npos)
      return testing::AssertionFailure() << "no \"" << part << "\" in: " << text;
  }
  return testing::AssertionSuccess();
}

/// Whether `action` throws an InputError whose message holds all of `parts`.
inline testing::AssertionResult refuses(const std::function<void()>& action,
                                        const std::vector<std::string>& parts) {
  try {
    action();
  } catch (const InputError& error) {
    return mentions(error.what(), parts);
  }
  return testing::AssertionFailure() << "the input was accepted";
}

/// An input, and what the message that refuses it must hold.
struct BadInput {
  std::string input;
  std::vector<std::string> message;
};

}  // namespace metafuse
