#include "engine/formats/part_files.h"

#include <algorithm>
#include <array>
#include <utility>

#include "engine/error.h"
#include "engine/formats/folder.h"
#include "engine/graph/load_labels.h"
#include "engine/io/messages.h"

namespace metafuse {
namespace {

constexpr std::array<std::pair<std::string_view, Part>, 8> kPartStems{{{"train", Part::train},
                                                                       {"training", Part::train},
                                                                       {"valid", Part::validation},
                                                                       {"val", Part::validation},
                                                                       {"validation", Part::validation},
                                                                       {"dev", Part::validation},
                                                                       {"test", Part::test},
                                                                       {"testing", Part::test}}};
constexpr std::array<std::string_view, 2> kPartEndings{"", "set"};

/// Whether a word of a name in lower case stands for the part.
bool mentions_part(std::string_view name, Part part) {
  while (!name.empty()) {
    const std::size_t end = std::min(name.find_first_not_of("abcdefghijklmnopqrstuvwxyz"), name.size());
    if (part_called(name.substr(0, end)) == part) return true;
    name.remove_prefix(std::min(end + 1, name.size()));
  }
  return false;
}

}  // namespace

Part part_called(std::string_view word) {
  const std::string name = lower_case(word);
  for (const auto& [stem, part] : kPartStems) {
    if (name.starts_with(stem) && std::ranges::contains(kPartEndings, name.substr(stem.size()))) return part;
  }
  return Part::none;
}

Part part_in_file(const Column& column, std::size_t row, Part own) {
  const Part named = part_named(column, row);
  if (named == own || own == Part::none || own == Part::train) return named;
  throw InputError("{}: this row is marked {}, but the file is the {} part; move the row, or correct it",
                   column.place(row), shown(column.values[row]), own == Part::test ? "test" : "validation");
}

std::string find_part_file(const std::string& folder, Part part, const std::vector<std::string>& extensions) {
  std::vector<std::string> names;
  for (const auto& [stem, named] : kPartStems) {
    if (named != part) continue;
    for (const std::string_view ending : kPartEndings) {
      for (const std::string& extension : extensions)
        names.push_back(fmt::format("{}{}{}", stem, ending, extension));
    }
  }
  return find_in(folder, names);
}

void check_unread_tables(const std::string& folder, const std::string& validation, const std::string& test,
                         std::vector<std::string> read, std::string_view key) {
  read.insert(read.end(), {validation, test});
  std::vector<std::string> unread;
  for (const std::string& name : names_in(folder)) {
    const std::string plain = plain_name(name);
    if (!(plain.ends_with(".txt") || plain.ends_with(".tsv") || plain.ends_with(".csv")) ||
        std::ranges::contains(read, plain_name(path_in(folder, name)), plain_name) ||
        plain.starts_with("readme") || plain.starts_with("licen"))
      continue;
    for (const Part part : {Part::validation, Part::test}) {
      if (!(part == Part::test ? test : validation).empty() || !mentions_part(plain, part)) continue;
      throw InputError(
          "{0}: this may be the {1} part, but that is not its usual name; call it {1}.tsv or {1}.csv, or "
          "write "
          "a graph.yaml that names the files to read under `{2}`",
          path_in(folder, name), part == Part::test ? "test" : "validation", key);
    }
    unread.push_back(shown(name));
  }
  if (!unread.empty()) note(fmt::format("{}: the file(s) {} are not read", folder, listed(unread)));
}

}  // namespace metafuse
