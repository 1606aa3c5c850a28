// Reads a file of ids, pairs or triples, with or without a header.
#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "engine/io/table_columns.h"

namespace metafuse {

/// The columns of each of a row's fields.
using QuestionHeader = std::vector<IdColumns>;

struct QuestionFile {
  std::string path;
  /// The headers that it may have, best first and all of one length. With none of them, its first columns are
  /// the fields.
  std::vector<QuestionHeader> headers;
  std::vector<std::string> chosen;  ///< The value of --columns, which takes their place.
  /// Whether some text is a node's id, and so does not make its line a header.
  std::function<bool(std::string_view)> is_id;
  /// If set, takes each filled cell of a column called `relation` or `predicate`, unless columns are chosen.
  std::function<void(std::string_view)> check_relation;
};

/// `take` may throw InputError, to which the row's place is added.
void read_questions(const QuestionFile& file,
                    const std::function<void(std::span<const std::string_view>)>& take);

}  // namespace metafuse
