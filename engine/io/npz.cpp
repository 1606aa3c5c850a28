#include "engine/io/npz.h"

#include <minizip/unzip.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "engine/byte_size.h"
#include "engine/error.h"
#include "engine/io/file.h"
#include "engine/io/gzip.h"
#include "engine/io/messages.h"

namespace metafuse {

NpzFile::NpzFile(std::string path) : path_(std::move(path)), zip_(unzOpen64(path_.c_str()), unzClose) {
  if (!zip_) {
    read_bytes(path_);  // Gives the reason, if the file cannot be read at all.
    throw InputError(
        "{}: this is truncated, or is not a .npz file; copy it again, or write it with "
        "scipy.sparse.save_npz or numpy.savez",
        path_);
  }
  int status = unzGoToFirstFile(zip_.get());
  for (; status == UNZ_OK; status = unzGoToNextFile(zip_.get())) {
    std::array<char, 256> member{};
    unzGetCurrentFileInfo64(zip_.get(), nullptr, member.data(), member.size() - 1, nullptr, 0, nullptr, 0);
    const std::string_view name = member.data();
    if (name.ends_with(".npy")) names_.emplace_back(name.substr(0, name.size() - 4));
  }
  if (status != UNZ_END_OF_LIST_OF_FILE || names_.empty()) {
    throw InputError("{}: this zip is damaged or holds no array; copy or save it again", path_);
  }
}

bool NpzFile::has(const std::string& name) const { return std::ranges::find(names_, name) != names_.end(); }

NpyArray NpzFile::array(const std::string& name) {
  if (!has(name))
    throw InputError("{}: there is no array {}; {}", path_, shown(name), suggestion(name, names_));
  std::string place = fmt::format("{}[{}]", path_, name);
  int status = unzLocateFile(zip_.get(), (name + ".npy").c_str(), /*iCaseSensitivity=*/1);
  unz_file_info64 claimed{};
  if (status == UNZ_OK)
    status = unzGetCurrentFileInfo64(zip_.get(), &claimed, nullptr, 0, nullptr, 0, nullptr, 0);
  // minizip reads no more than is claimed.
  if (claimed.uncompressed_size > most_unpacked_bytes(std::filesystem::file_size(path_))) {
    throw InputError(
        "{}: this claims to unpack to {}, which is past the limit for a file of its size; if it is right, "
        "save it without compression",
        place, byte_size(static_cast<double>(claimed.uncompressed_size)));
  }
  check_fits_memory(static_cast<double>(claimed.uncompressed_size), place);
  if (status == UNZ_OK) status = unzOpenCurrentFile(zip_.get());

  // Memory grows with the bytes that arrive, never with the size that the zip claims.
  std::string bytes;
  if (status == UNZ_OK) {
    std::array<char, 65536> block{};
    while ((status = unzReadCurrentFile(zip_.get(), block.data(), block.size())) > 0)
      bytes.append(block.data(), status);
    const int checksum = unzCloseCurrentFile(zip_.get());
    if (status == UNZ_OK) status = checksum;
  }
  if (status != UNZ_OK) {
    throw InputError(
        "{}: the data are damaged, or packed by a method other than deflate; copy or save the file again",
        place);
  }
  return {std::move(bytes), std::move(place)};
}

}  // namespace metafuse
