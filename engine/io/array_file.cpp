#include "engine/io/array_file.h"

#include "engine/error.h"
#include "engine/io/messages.h"
#include "engine/io/npz.h"
#include "engine/io/scipy_matrix.h"

namespace metafuse {

ArrayFile open_array_file(const std::string& path) {
  const std::string name = lower_case(path);
  if (name.ends_with(".npy")) return read_npy(path);
  if (!name.ends_with(".npz")) return TextTable(path);
  NpzFile file(path);
  if (file.is_sparse_matrix()) return read_scipy_matrix(file);
  if (file.names().size() > 1) {
    throw InputError("{}: this is a bundle of several arrays ({}); save the one you mean with numpy.save",
                     path, listed(file.names()));
  }
  return file.array(file.names().front());
}

}  // namespace metafuse
