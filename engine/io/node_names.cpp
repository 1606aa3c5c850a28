#include "engine/io/node_names.h"

#include <algorithm>
#include <cmath>

#include "engine/error.h"
#include "engine/io/messages.h"
#include "engine/io/numbers.h"

namespace metafuse {
namespace {

bool is_all_digits(std::string_view id) {
  return !id.empty() && std::ranges::all_of(id, [](char c) { return c >= '0' && c <= '9'; });
}

/// Such as 1.23457E+11, which a spreadsheet makes of a long number.
bool has_lost_digits(std::string_view id) {
  return id.size() > 6 && (id[1] == '.' || id[1] == ',') && id.substr(id.size() - 4).starts_with("E+") &&
         is_all_digits(id.substr(2, id.size() - 6));
}

}  // namespace

std::int32_t NodeNames::add(std::string_view id, const Place& place) {
  if (has_lost_digits(id) && (text_ || !parse_integer(id))) {
    throw InputError(
        "{}: the id {} has lost its last digits; format the column as text, and write it out in full",
        place(), shown(id));
  }
  if (is_closed()) refuse_unlisted(id, place());
  if (id.empty()) {
    throw InputError(
        "{}: an id is empty; fill it in and, if pandas wrote the file, pass index=False and header=False",
        place());
  }
  if (text_) return ids_.add(id);

  const bool digits = is_all_digits(id);
  const bool word = !digits && !std::isfinite(parse_number(id).value_or(NAN));
  if (std::string& first = word ? first_word_ : first_number_; first.empty())
    first = fmt::format("{}: {}", place(), shown(id));
  if (!first_word_.empty() && !first_number_.empty()) {
    throw InputError(
        "{} is a word, but other ids of {} are numbers ({}); if it is a header, name the relation's "
        "`columns`, if it "
        "is a title or a slip, delete or correct it, and if ids are of both kinds, give the type `ids: text`",
        first_word_, type_, first_number_);
  }
  if (word || digits) return ids_.add(id);
  const std::int64_t whole = parse_integer(id).value_or(-1);
  if (whole < 0) {
    throw InputError(
        "{}: {} {} is negative or not exactly a whole number; correct it or, if it is a name, give the "
        "type `ids: text`",
        place(), type_, id.substr(0, 60));
  }
  return ids_.add(std::to_string(whole));
}

void NodeNames::refuse_unlisted(std::string_view id, const std::string& place) const {
  const std::string lower = lower_case(id);
  const std::optional<double> number = parse_number(id);
  std::string hint;
  for (std::int32_t node = 0; node < ids_.size() && hint.empty(); ++node) {
    if (lower_case(ids_[node]) == lower || (number && parse_number(ids_[node]) == number))
      hint = fmt::format(" (it has {}, but ids must match letter for letter)", shown(ids_[node]));
  }
  throw InputError(
      "{}: {} has no {} {}{}; correct the id, check the relation's `columns` (needed for a header) and their "
      "order, "
      "or give the type `unlisted_ids: add` to make nodes of such ids",
      place, closed_by_, type_, shown(id), hint);
}

void refuse_float_twins(const IdTable& ids, const std::string& type, const std::string& origin) {
  for (std::int32_t node = 0; node < ids.size(); ++node) {
    if (!ids[node].ends_with(".0")) continue;
    const std::string_view whole = ids[node].substr(0, ids[node].size() - 2);
    if (!is_all_digits(whole) || !ids.find(whole)) continue;
    throw InputError(
        "{}: {} has both the ids {} and {}; if they are one node, save the columns as whole numbers (in "
        "pandas, "
        "astype('Int64')), and if they are two, give the type `ids: text`",
        origin, type, shown(whole), shown(ids[node]));
  }
}

}  // namespace metafuse
