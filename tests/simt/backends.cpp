#include "tests/backends.h"

#include <stdexcept>

#include "kernels/devices.h"
#include "tests/simt/runtime.h"

namespace metafuse {

std::vector<BackendUnderTest> backends_under_test() {
  const auto opener = [](simt::Order order) {
    return [order] {
      simt::set_order(order);
      OpenedGpu opened;
      metafuse_open_gpu(0, &opened);
      if (!opened.backend) throw std::runtime_error(opened.why_not);
      return std::move(opened.backend);
    };
  };
  return {{"simt_forwards", opener(simt::Order::forwards)},
          {"simt_backwards", opener(simt::Order::backwards)},
          {"simt_shuffled", opener(simt::Order::shuffled)}};
}

}  // namespace metafuse
