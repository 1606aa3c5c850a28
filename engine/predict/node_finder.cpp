#include "engine/predict/node_finder.h"

#include <fmt/format.h>

#include "engine/error.h"
#include "engine/io/messages.h"
#include "engine/io/numbers.h"
#include "engine/io/spelling.h"
#include "engine/report/csv_writer.h"

namespace metafuse {

std::optional<std::int32_t> NodeFinder::find(std::string_view id) const {
  if (const std::optional<std::int32_t> node = ids_.find(id)) return node;
  if (id.find('\'') != std::string_view::npos) return ids_.find(without_formula_guards(id));
  const std::optional<std::int64_t> number = type_.text_ids ? std::nullopt : parse_integer(id);
  if (!number) return std::nullopt;
  if (!type_.ids.empty())
    return id.find_first_not_of("0123456789") == std::string_view::npos ? std::nullopt
                                                                        : ids_.find(std::to_string(*number));
  return *number >= 0 && *number < type_.count ? std::optional(static_cast<std::int32_t>(*number))
                                               : std::nullopt;
}

std::int32_t NodeFinder::node(std::string_view id, std::span<const NodeType> others,
                              std::string_view remedy) const {
  if (const std::optional<std::int32_t> found = find(id)) return *found;
  for (const NodeType& other : others) {
    if (!NodeFinder(other).find(id)) continue;
    throw InputError("the data has no {} {}, but it has the {} {}; {}", type_.name, shown(id), other.name,
                     shown(id), remedy);
  }
  throw InputError("{}", why_unknown(id));
}

std::string NodeFinder::why_unknown(std::string_view id) const {
  constexpr std::size_t kMostOffered = 3;
  const std::string message = fmt::format("the data has no {} {}", type_.name, shown(id));
  if (type_.ids.empty()) return fmt::format("{}; its ids are the numbers below {}", message, type_.count);
  const std::string words = plain_words(id);
  std::vector<std::string> alike;
  for (std::int32_t node = 0; node < type_.count && !words.empty() && alike.size() < kMostOffered; ++node) {
    if (plain_words(type_.ids[node]).find(words) != std::string::npos)
      alike.push_back(shown(type_.ids[node]));
  }
  if (!alike.empty())
    return fmt::format("{}; ids must match letter for letter, so did you mean {}?", message,
                       fmt::join(alike, " or "));
  return fmt::format("{}; write it as in {}, or add a new node to the files of --data", message,
                     shown(type_.ids[0]));
}

}  // namespace metafuse
