#include "engine/io/array_file.h"

#include <filesystem>

#include "engine/error.h"
#include "engine/io/messages.h"
#include "engine/io/npz.h"
#include "engine/io/scipy_matrix.h"

namespace metafuse {

ArrayFile open_array_file(const std::string& path) {
  const std::string name = lower_case(path);
  if (const std::size_t ending = name.rfind(".npz:");
      ending != std::string::npos && name.find('/', ending) == std::string::npos) {
    const std::size_t colon = name.find(':', ending);
    return NpzFile(path.substr(0, colon)).array(path.substr(colon + 1));
  }
  if (name.ends_with(".npy")) return read_npy(path);
  if (!name.ends_with(".npz")) return TextTable(path);
  NpzFile file(path);
  if (file.is_sparse_matrix()) return read_scipy_matrix(file);
  if (file.names().size() > 1) {
    throw InputError(
        "{}: this is a bundle of several arrays ({}); name the one you mean after a colon, as in {}:{}", path,
        listed(file.names()), std::filesystem::path(path).filename().string(), file.names().front());
  }
  return file.array(file.names().front());
}

}  // namespace metafuse
