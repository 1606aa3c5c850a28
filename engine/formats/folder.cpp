#include "engine/formats/folder.h"

#include <algorithm>
#include <filesystem>

#include "engine/error.h"
#include "engine/io/messages.h"

namespace metafuse {

std::vector<std::string> names_in(const std::string& folder) {
  std::vector<std::string> names;
  std::error_code unknown;
  for (const auto& entry : std::filesystem::directory_iterator(folder.empty() ? "." : folder, unknown)) {
    if (std::string name = entry.path().filename(); !name.starts_with('.')) names.push_back(std::move(name));
  }
  std::ranges::sort(names);
  return names;
}

std::string path_in(const std::string& folder, std::string_view name) {
  return std::filesystem::path(folder) / name;
}

std::string plain_name(std::string_view name) {
  std::string plain = lower_case(name);
  if (plain.ends_with(".gz")) plain.resize(plain.size() - 3);
  return plain;
}

std::string find_in(const std::string& folder, const std::vector<std::string>& names) {
  std::string found;
  for (const std::string& name : names_in(folder)) {
    if (!std::ranges::contains(names, plain_name(name), plain_name)) continue;
    if (found.empty()) {
      found = name;
    } else if (name != found + ".gz") {
      throw InputError("{}: {} and {} would serve the same end; move one away", folder, found, name);
    }
  }
  return found.empty() ? found : path_in(folder, found);
}

std::string require_in(const std::string& folder, const std::string& name, std::string_view what) {
  std::string path = find_in(folder, {name});
  if (path.empty()) throw InputError("{}: {} is missing, which {} must have; add it", folder, name, what);
  return path;
}

}  // namespace metafuse
