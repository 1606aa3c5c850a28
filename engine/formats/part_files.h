// The names under which a folder keeps the parts of a split.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/graph/graph.h"
#include "engine/io/column_file.h"

namespace metafuse {

/// The part that a word such as train, dev or testSet stands for, if any.
Part part_called(std::string_view word);

/// The part that a split column's cell names, in a file of the part `own`. Only a training file, or one of no
/// part, may hold rows of others; else throws InputError.
Part part_in_file(const Column& column, std::size_t row, Part own);

/// The path of the file that is named for a part and has one of the extensions; else empty.
std::string find_part_file(const std::string& folder, Part part, const std::vector<std::string>& extensions);

/// Notes the folder's tables other than these. Throws InputError for one whose name suggests a part
/// that has no file, since the user's split would be lost. `key` is the manifest's block that can name it.
void check_unread_tables(const std::string& folder, const std::string& validation, const std::string& test,
                         std::vector<std::string> read, std::string_view key);

}  // namespace metafuse
