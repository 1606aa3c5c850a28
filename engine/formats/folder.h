// Finding a format's files by their names.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace metafuse {

/// The names in a folder, sorted and without hidden ones; none if it cannot be listed.
std::vector<std::string> names_in(const std::string& folder);

std::string path_in(const std::string& folder, std::string_view name);

/// A name in lower case and without a final .gz.
std::string plain_name(std::string_view name);

/// The path of the file or folder that has one of `names`, in any letter case and gzipped or not; else empty.
/// A file is preferred to its own gzipped copy. Throws InputError if two of the names are there.
std::string find_in(const std::string& folder, const std::vector<std::string>& names);

/// As find_in, but throws InputError if there is none. `what` is the kind of folder, such as "an HGB folder".
std::string require_in(const std::string& folder, const std::string& name, std::string_view what);

}  // namespace metafuse
