#pragma once

#include <string>
#include <variant>

#include "engine/io/matrices.h"
#include "engine/io/npy.h"
#include "engine/io/text_table.h"

namespace metafuse {

using ArrayFile = std::variant<TextTable, NpyArray, SparseMatrix>;

bool is_numpy_path(const std::string& path);

/// Opens a file by its ending: .npy; .npz with a SciPy matrix or one array; anything else as a text table.
/// `bundle.npz:name` is one array of a bundle.
ArrayFile open_array_file(const std::string& path);

}  // namespace metafuse
