#pragma once

#include <string>
#include <string_view>

namespace metafuse {

inline bool is_gzip(std::string_view bytes) { return bytes.starts_with("\x1f\x8b"); }

/// Throws InputError for damage and, without allocating it, for more than 256 MiB plus 100 times the packed
/// size. `path` is for messages.
std::string gunzip(std::string_view packed, const std::string& path);

}  // namespace metafuse
