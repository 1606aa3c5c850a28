#pragma once

#include "engine/io/matrices.h"
#include "engine/io/npz.h"

namespace metafuse {

/// A matrix from scipy.sparse.save_npz: csr, csc, bsr, coo or dia. Repeated entries add up and zeros are
/// dropped. Throws InputError, also for a value that no finite float can hold.
SparseMatrix read_scipy_matrix(NpzFile& file);

}  // namespace metafuse
