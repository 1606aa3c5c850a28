#pragma once

#include <memory>
#include <string>
#include <vector>

#include "engine/io/npy.h"

namespace metafuse {

/// A zip of named .npy arrays, as numpy.savez and scipy.sparse.save_npz write. Faults throw InputError.
class NpzFile {
 public:
  explicit NpzFile(std::string path);

  const std::string& path() const { return path_; }
  const std::vector<std::string>& names() const { return names_; }
  bool has(const std::string& name) const;

  /// Whether the arrays are the parts of one SciPy matrix, rather than a plain bundle.
  bool is_sparse_matrix() const { return has("format"); }

  NpyArray array(const std::string& name);

 private:
  std::string path_;
  std::unique_ptr<void, int (*)(void*)> zip_;
  std::vector<std::string> names_;
};

}  // namespace metafuse
