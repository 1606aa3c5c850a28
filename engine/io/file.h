#pragma once

#include <bit>
#include <functional>
#include <ostream>
#include <span>
#include <string>
#include <system_error>

namespace metafuse {

/// The machine's physical memory in bytes.
std::size_t host_memory();

/// Throws InputError if what `place` holds, or claims to, would take more than that.
void check_fits_memory(double bytes, const std::string& place);

/// A whole file. Throws InputError if it cannot be read.
std::string read_bytes(const std::string& path);

/// A whole text file, unpacked if it is gzipped, without its byte-order mark.
/// Throws InputError, with the line, unless it is UTF-8.
std::string read_text(const std::string& path);

/// Writes a whole file and waits until it is on the disk, so that it can safely be renamed over another.
[[nodiscard]] std::error_code write_file(const std::string& path,
                                         const std::function<void(std::ostream&)>& fill);

/// Writes numbers in little-endian order.
template <class Number>
void write_raw(std::ostream& out, std::span<const Number> numbers) {
  static_assert(std::endian::native == std::endian::little);
  out.write(reinterpret_cast<const char*>(numbers.data()),
            static_cast<std::streamsize>(numbers.size_bytes()));
}

}  // namespace metafuse
