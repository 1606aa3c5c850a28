#include "engine/io/datasets.h"

#include <cstdlib>
#include <filesystem>

#include "engine/error.h"
#include "engine/formats/formats.h"
#include "engine/io/file.h"
#include "engine/io/messages.h"

namespace metafuse {
namespace {

struct PublicSet {
  const char* name;
  const char* manifest;
};

constexpr std::initializer_list<PublicSet> kPublicSets = {
#include "public_sets.inc"
};

std::filesystem::path public_data_folder() {
  for (const auto& [variable, below] :
       {std::pair{"METAFUSE_DATA", ""}, {"XDG_CACHE_HOME", "metafuse"}, {"HOME", ".cache/metafuse"}}) {
    const char* value = std::getenv(variable);
    if (value != nullptr && *value != '\0') return std::filesystem::path(value) / below;
  }
  throw InputError("there is no home folder to keep data sets in; set METAFUSE_DATA to a folder");
}

}  // namespace

std::vector<std::string> public_set_names() {
  std::vector<std::string> names;
  for (const PublicSet& set : kPublicSets) names.emplace_back(set.name);
  return names;
}

Manifest find_manifest(const std::string& name_or_path) {
  std::error_code unknown;
  std::filesystem::path path = name_or_path;
  for (const PublicSet& set : kPublicSets) {
    if (name_or_path != set.name) continue;
    if (std::filesystem::exists(path / "graph.yaml", unknown)) {
      note(fmt::format("{0} is the public set; write ./{0} for the folder of that name", set.name));
    }
    return parse_manifest(set.manifest, set.name, (public_data_folder() / set.name).string());
  }
  if (!std::filesystem::exists(path, unknown) && !unknown) {
    std::vector<std::string> names = public_set_names();
    names.emplace_back("demo");
    throw InputError("{} is neither a file, a folder nor a data set's name; {}", name_or_path,
                     suggestion(name_or_path, names));
  }
  if (!std::filesystem::exists(path / "graph.yaml", unknown)) {
    if (std::optional<Manifest> known = recognise_format(name_or_path)) return std::move(*known);
  }
  if (std::filesystem::is_directory(path, unknown)) {
    path /= "graph.yaml";
    if (!std::filesystem::exists(path, unknown) && !unknown) {
      throw InputError(
          "{}: there is no graph.yaml in this folder, and its files are in no known format; write one that "
          "names its files, or give a manifest's "
          "path",
          name_or_path);
    }
  }
  return parse_manifest(read_text(path.string()), path.string(), path.parent_path().string());
}

Manifest find_fetched_manifest(const std::string& name_or_path) {
  Manifest manifest = find_manifest(name_or_path);
  for (const Manifest::Download& file : manifest.downloads) {
    const std::filesystem::path path = std::filesystem::path(manifest.folder) / file.name;
    if (std::error_code unknown; !std::filesystem::exists(path, unknown) && !unknown) {
      throw InputError("{}: the file is missing; fetch it with `get_dataset {}`", path.string(),
                       name_or_path);
    }
  }
  return manifest;
}

}  // namespace metafuse
