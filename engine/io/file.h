#pragma once

#include <string>

namespace metafuse {

/// A whole file. Throws InputError if it cannot be read.
std::string read_bytes(const std::string& path);

/// A whole text file without its byte-order mark. Throws InputError, with the line, unless it is UTF-8.
std::string read_text(const std::string& path);

}  // namespace metafuse
