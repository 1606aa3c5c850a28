#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "engine/io/id_table.h"

namespace metafuse {

/// Numbers the nodes of a type whose ids are not row numbers, as its files mention them.
class NodeNames {
 public:
  /// With `text`, every id is taken as it is written. Otherwise they are all words or all whole numbers, of
  /// which 3.0 is 3: a mixture is more likely a header, a footer or a slip.
  NodeNames(std::string type, bool text) : type_(std::move(type)), text_(text) {}

  /// From now on a new id is an error. `origin` lists the known ones; if it is empty, nothing changes.
  void close(std::string origin) { closed_by_ = std::move(origin); }

  /// `place()` names where `id` stands, for messages. It is called for few of the ids.
  std::int32_t number(std::string_view id, const auto& place) {
    if (const std::optional<std::int32_t> known = ids_.find(id)) return *known;
    return add(id, std::cref(place));
  }

  bool is_closed() const { return !closed_by_.empty(); }
  bool is_text() const { return text_ || !first_word_.empty(); }
  IdTable& ids() { return ids_; }

 private:
  using Place = std::function<std::string()>;

  std::int32_t add(std::string_view id, const Place& place);
  [[noreturn]] void refuse_unlisted(std::string_view id, const std::string& place) const;

  std::string type_;
  bool text_;
  std::string closed_by_;
  std::string first_word_, first_number_;  ///< Each with its place.
  IdTable ids_;
};

/// Throws InputError for ids that pandas has given a second spelling, as 7.0 is of 7.
void refuse_float_twins(const IdTable& ids, const std::string& type, const std::string& origin);

}  // namespace metafuse
