#if __has_include(<nccl.h>)
#include "engine/ranks.h"
#include "kernels/buffer.h"
#include "tests/backends.h"
#include "tests/pretend_processes.h"

namespace metafuse {
namespace {

MF_SUITE_ON_EACH_BACKEND(NcclCalls);

// The stand-in's other ranks hold 1, 3 and 4. The third has no row.
TEST_P(NcclCalls, EachStretchGoesToOrFromItsOwnerAlsoInAReplay) {
  const Ranks ranks(backend(), std::make_shared<PretendProcesses>(Processes::Place{1, 4}));
  const RowShare share{{0, 1, 3, 3, 4}, 1};
  const MatrixBuffer<float> gathered(backend(), 4, 1);
  const MatrixBuffer<float> scattered(backend(), 4, 1);
  const Buffer<float> summed(backend(), std::vector<float>{2, 4});
  upload(backend(), gathered.view(), std::vector<float>{10, 20, 30, 40});
  upload(backend(), scattered.view(), std::vector<float>{10, 20, 30, 40});
  const std::function<void()> replay = backend().record([&] {
    ranks.gather(gathered, share);
    ranks.scatter_sums(scattered, share);
    ranks.sum(summed, 0.5F);
  });
  for (int call = 0; call < 3; ++call) replay();
  EXPECT_EQ(download(backend(), gathered.view()), (std::vector<float>{1, 20, 30, 4}));
  EXPECT_EQ(download(backend(), scattered.view()), (std::vector<float>{10, 44, 54, 40}));
  EXPECT_EQ(download(backend(), summed.view()), (std::vector<float>{14.25F, 14.5F}));
}

}  // namespace
}  // namespace metafuse
#endif
