#include "engine/io/array_file.h"

#include <filesystem>

#include "engine/error.h"
#include "engine/io/messages.h"
#include "engine/io/npz.h"
#include "engine/io/scipy_matrix.h"

namespace metafuse {
namespace {

/// Where the colon of bundle.npz:name is, if there is one.
std::size_t bundle_colon(const std::string& name) {
  const std::size_t ending = name.rfind(".npz:");
  return name.find('/', ending) == std::string::npos ? name.find(':', ending) : std::string::npos;
}

}  // namespace

bool is_numpy_path(const std::string& path) {
  const std::string name = lower_case(path);
  return name.ends_with(".npy") || name.ends_with(".npz") || bundle_colon(name) != std::string::npos;
}

ArrayFile open_array_file(const std::string& path) {
  if (!is_numpy_path(path)) return TextTable(path);
  const std::string name = lower_case(path);
  if (const std::size_t colon = bundle_colon(name); colon != std::string::npos)
    return NpzFile(path.substr(0, colon)).array(path.substr(colon + 1));
  if (name.ends_with(".npy")) return read_npy(path);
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
