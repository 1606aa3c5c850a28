#include "engine/io/file.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <locale>
#include <system_error>

#include "engine/byte_size.h"
#include "engine/error.h"
#include "engine/io/gzip.h"

namespace metafuse {

std::size_t host_memory() { return sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE); }

void check_fits_memory(double bytes, const std::string& place) {
  const auto memory = static_cast<double>(host_memory());
  if (bytes <= memory) return;
  throw InputError(
      "{}: this would take {} of memory and the machine has {}; check the file, or use less of it", place,
      byte_size(bytes), byte_size(memory));
}

std::string read_bytes(const std::string& path) {
  std::error_code failure;
  const std::uintmax_t size = std::filesystem::file_size(path, failure);
  std::string bytes;
  if (!failure) {
    check_fits_memory(static_cast<double>(size), path);
    bytes.reserve(size);
  }

  std::ifstream file(path, std::ios::binary);
  std::array<char, 65536> block{};
  while (file) bytes.append(block.data(), file.read(block.data(), block.size()).gcount());
  if (!file.eof()) {
    throw InputError(
        "{}: cannot be read ({}); check the path, which in a manifest is relative to the manifest", path,
        std::generic_category().message(errno));
  }
  return bytes;
}

std::string read_text(const std::string& path) {
  std::string text = read_bytes(path);
  if (is_gzip(text)) text = gunzip(text, path);
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);

  const auto& utf8 = std::use_facet<std::codecvt<char32_t, char8_t, std::mbstate_t>>(std::locale::classic());
  const std::size_t end = std::min(text.find('\0'), text.size());
  const auto* bytes = reinterpret_cast<const char8_t*>(text.data());
  std::size_t valid = 0;
  // length() returns an int, so a large file goes in parts.
  for (int step = 1; step > 0; valid += step) {
    std::mbstate_t state{};
    step = utf8.length(state, bytes + valid, bytes + end, std::size_t{1} << 24U);
  }
  if (valid < text.size()) {
    throw InputError(
        "{}:{}: this is not UTF-8 text; save it as UTF-8 or, if it is a NumPy file, end its name in .npy or "
        ".npz",
        path, 1 + std::count(text.data(), text.data() + valid, '\n'));
  }
  return text;
}

std::error_code write_file(const std::string& path, const std::function<void(std::ostream&)>& fill) {
  const auto last_error = [] { return std::error_code(errno != 0 ? errno : EIO, std::generic_category()); };
  std::ofstream file(path, std::ios::binary);
  if (file) fill(file);
  if (file) file.close();
  if (!file) return last_error();
  const int descriptor = open(path.c_str(), O_WRONLY | O_CLOEXEC);
  if (descriptor < 0) return last_error();
  const std::error_code failure = fsync(descriptor) == 0 ? std::error_code() : last_error();
  close(descriptor);
  return failure;
}

}  // namespace metafuse
