// Text that people would call the same, though its bytes differ.
#pragma once

#include <string>
#include <string_view>

#include "engine/io/id_table.h"

namespace metafuse {

/// The runs of letters and digits, of any script, in Unicode's case-folded NFKC form, with spaces between
/// them.
std::string plain_words(std::string_view text);

/// Notes two names that differ only in letter case, Unicode form or a last full stop. `what` is such as
/// "classes".
void note_near_twins(const IdTable& names, const std::string& place, std::string_view what);

/// Notes that two spellings of a number are one `what`, such as "class".
void note_merged_spellings(std::string_view one, std::string_view other, const std::string& place,
                           std::string_view what);

}  // namespace metafuse
