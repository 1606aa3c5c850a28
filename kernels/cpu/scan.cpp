#include "kernels/scan.h"

#include <utility>

#include "kernels/cpu/scalar_operations.h"

namespace metafuse::cpu {

void execute(Context& /*context*/, const ExclusiveScan& op) {
  int64_t sum = 0;
  for (int64_t i = 0; i < op.values.size; ++i) op.values[i] = std::exchange(sum, sum + op.values[i]);
}

}  // namespace metafuse::cpu
