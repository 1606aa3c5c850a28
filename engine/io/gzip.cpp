#include "engine/io/gzip.h"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <array>
#include <memory>

#include "engine/byte_size.h"
#include "engine/error.h"
#include "engine/io/file.h"

namespace metafuse {
namespace {

/// Returns the unpacked size. Appends to `out` only what fits its capacity.
std::size_t inflate_members(std::string_view packed, const std::string& path, std::string& out) {
  const std::size_t limit = most_unpacked_bytes(packed.size());
  z_stream stream{};
  if (inflateInit2(&stream, 16 + MAX_WBITS) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> closer(&stream, inflateEnd);
  std::array<char, 65536> block{};
  std::size_t size = 0;
  for (int status = Z_OK; status != Z_STREAM_END || packed.find_first_not_of('\0') != std::string::npos;) {
    if (status == Z_STREAM_END) inflateReset(&stream);
    stream.next_in = reinterpret_cast<const Bytef*>(packed.data());
    stream.avail_in = static_cast<uInt>(std::min(packed.size(), block.size()));
    stream.next_out = reinterpret_cast<Bytef*>(block.data());
    stream.avail_out = block.size();
    status = inflate(&stream, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END)
      throw InputError("{}: this gzip file is truncated or damaged; copy or download it again", path);
    packed.remove_prefix(reinterpret_cast<const char*>(stream.next_in) - packed.data());
    size += block.size() - stream.avail_out;
    if (size > limit) {
      throw InputError(
          "{}: this unpacks to more than {}, the limit for a gzip file of its size; if you trust "
          "it, unpack it with gunzip",
          path, byte_size(static_cast<double>(limit)));
    }
    if (size <= out.capacity()) out.append(block.data(), block.size() - stream.avail_out);
  }
  return size;
}

}  // namespace

std::string gunzip(std::string_view packed, const std::string& path) {
  // Most text fits this guess. Anything larger is measured first, and unpacked again if it is allowed.
  std::string text;
  text.reserve(std::min(8 * packed.size(), host_memory() / 2));
  const std::size_t size = inflate_members(packed, path, text);
  if (size == text.size()) return text;
  check_fits_memory(static_cast<double>(size), path);
  text.clear();
  text.reserve(size);
  inflate_members(packed, path, text);
  return text;
}

}  // namespace metafuse
