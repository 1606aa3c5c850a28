#pragma once

#include <string>
#include <string_view>

namespace metafuse {

inline bool is_gzip(std::string_view bytes) { return bytes.starts_with("\x1f\x8b"); }

/// The most that a gzip or zip file may unpack to. A column of equal values packs a thousandfold, so small
/// files get a flat allowance.
constexpr std::size_t most_unpacked_bytes(std::size_t packed) {
  return (std::size_t{256} << 20U) + 100 * packed;
}

/// Throws InputError for damage and, without allocating it, for more than that. `path` is for messages.
std::string gunzip(std::string_view packed, const std::string& path);

}  // namespace metafuse
