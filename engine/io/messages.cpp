#include "engine/io/messages.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

namespace metafuse {
namespace {

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::ranges::iota(row, 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replace = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replace, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

void note(std::string_view text) { fmt::print(stderr, "note: {}\n", text); }

std::string printable(std::string_view text) {
  std::string plain(text);
  std::ranges::replace_if(plain, [](unsigned char c) { return c < ' '; }, ' ');
  return plain;
}

std::string shown(std::string_view text) {
  std::size_t length = std::min<std::size_t>(text.size(), 60);
  // Never cut inside a UTF-8 character.
  while (length > 0 && length < text.size() && (static_cast<unsigned char>(text[length]) >> 6U) == 2)
    --length;
  return fmt::format("'{}{}'", printable(text.substr(0, length)), length < text.size() ? "..." : "");
}

std::string listed(const std::vector<std::string>& names) { return fmt::to_string(fmt::join(names, ", ")); }

std::string suggestion(std::string_view unknown, const std::vector<std::string>& known) {
  if (known.empty()) return "there is none to choose from";
  const std::string typed = lower_case(unknown);
  const auto distance = [&](const std::string& name) { return edit_distance(typed, lower_case(name)); };
  const std::string& nearest = *std::ranges::min_element(known, {}, distance);
  if (2 * distance(nearest) > std::max(nearest.size(), typed.size())) return "choose from " + listed(known);
  return fmt::format("did you mean '{}'? The choices are {}", nearest, listed(known));
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return lower;
}

}  // namespace metafuse
