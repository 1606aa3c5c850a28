#include "engine/io/spelling.h"

#include <fmt/core.h>
#include <utf8proc.h>

#include <algorithm>
#include <memory>

#include "engine/io/messages.h"

namespace metafuse {
namespace {

const utf8proc_uint8_t* utf8_bytes(std::string_view text) {
  return reinterpret_cast<const utf8proc_uint8_t*>(text.data());
}

std::string case_folded(std::string_view text) {
  if (std::ranges::all_of(text, [](unsigned char c) { return c < 128; })) return lower_case(text);
  constexpr int kOptions =
      UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD | UTF8PROC_IGNORE;
  utf8proc_uint8_t* letters = nullptr;
  const utf8proc_ssize_t length =
      utf8proc_map(utf8_bytes(text), std::ssize(text), &letters, static_cast<utf8proc_option_t>(kOptions));
  const std::unique_ptr<void, void (*)(void*)> owner(letters, std::free);
  return length < 0 ? lower_case(text) : std::string(reinterpret_cast<const char*>(letters), length);
}

}  // namespace

std::string plain_words(std::string_view text) {
  std::string words = case_folded(text);
  for (std::size_t at = 0; at < words.size();) {
    utf8proc_int32_t letter = 0;
    const std::string_view rest = std::string_view(words).substr(at);
    const auto length =
        std::max<utf8proc_ssize_t>(utf8proc_iterate(utf8_bytes(rest), std::ssize(rest), &letter), 1);
    // Letters, marks and numbers are the first categories.
    const utf8proc_category_t category = utf8proc_category(letter);
    if (category < UTF8PROC_CATEGORY_LU || category > UTF8PROC_CATEGORY_NO)
      std::fill_n(&words[at], length, ' ');
    at += length;
  }
  return words;
}

void note_near_twins(const IdTable& names, const std::string& place, std::string_view what) {
  IdTable respelt;
  std::vector<std::int32_t> originals;
  for (std::int32_t name = 0; name < names.size(); ++name) {
    std::string plain = case_folded(names[name]);
    if (plain.ends_with('.')) plain.pop_back();
    if (plain == names[name]) continue;
    std::optional<std::int32_t> twin = names.find(plain);
    if (const std::int32_t known = respelt.add(plain); known < std::ssize(originals)) twin = originals[known];
    originals.push_back(name);
    if (!twin) continue;
    return note(fmt::format(
        "{}: {} and {} are read as two {}; if they are one, spell them alike, and look for others", place,
        shown(names[std::min(name, *twin)]), shown(names[std::max(name, *twin)]), what));
  }
}

void note_merged_spellings(std::string_view one, std::string_view other, const std::string& place,
                           std::string_view what) {
  note(
      fmt::format("{}: {} and {} are the same number, and are read as one {}; if they are two, put a letter "
                  "before each, and look for others",
                  place, shown(std::min(one, other)), shown(std::max(one, other)), what));
}

}  // namespace metafuse
