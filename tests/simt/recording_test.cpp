// What only the CUDA back end does: graphs, their scratch memory, and refusals.
#include <stdexcept>

#include "kernels/aggregate.h"
#include "kernels/buffer.h"
#include "kernels/devices.h"
#include "kernels/matmul.h"
#include "kernels/scan.h"
#include "tests/backends.h"

namespace metafuse {
namespace {

MF_SUITE_ON_EACH_BACKEND(CudaBackendTest);

TEST_P(CudaBackendTest, AGraphReplaysWithoutTheHostAndOutlivesOtherScratch) {
  constexpr int64_t kRows = 3000;
  const MatrixBuffer<> ones(backend(), kRows, 1);
  const MatrixBuffer<> total(backend(), 1, 1);
  upload(backend(), ones.view(), std::vector<float>(kRows, 1));
  int calls = 0;
  const auto sum = backend().record([&] {
    ++calls;
    backend().run(SumRows{ones, total});
  });
  for (int64_t round = 1; round <= 4; ++round) {
    sum();
    EXPECT_EQ(download(backend(), total.view()), std::vector<float>{kRows});
    upload(backend(), total.view(), std::vector<float>{0});
    const Buffer<int64_t> larger(backend(), round * 100'000);
    backend().run(ExclusiveScan{larger});
  }
  EXPECT_EQ(calls, 2);
}

TEST_P(CudaBackendTest, ARecordingInsideAnotherJoinsItsGraph) {
  const Buffer<int64_t> values(backend(), std::vector<int64_t>{1, 0, 0, 0, 0, 0, 0, 0});
  const auto inner = backend().record([&] { backend().run(ExclusiveScan{values}); });
  const auto outer = backend().record([&] {
    inner();
    inner();
  });
  for (int round = 0; round < 3; ++round) outer();
  EXPECT_EQ(download(backend(), values.view()), (std::vector<int64_t>{0, 0, 0, 0, 0, 0, 1, 6}));
}

TEST_P(CudaBackendTest, APlanOfPiecesStaysRightWhenTheEdgesChange) {
  const Buffer<int64_t> offsets(backend(), 4);
  const Buffer<int32_t> neighbours(backend(), std::vector<int32_t>{2, 2, 2, 2, 1, 1, 1, 0, 0, 0});
  const MatrixBuffer<> x(backend(), 3, 1);
  const MatrixBuffer<> sums(backend(), 3, 1);
  upload(backend(), x.view(), std::vector<float>{1, 10, 100});
  const Csr edges{3, 3, offsets.data(), neighbours, 2};
  const auto aggregate =
      backend().record([&] { backend().run(Aggregate{.edges = edges, .x = x, .out = sums}); });
  const auto sums_with = [&](const std::vector<int64_t>& starts) {
    backend().upload(offsets.data(), starts.data(), starts.size() * sizeof(int64_t));
    aggregate();
    return download(backend(), sums.view());
  };
  EXPECT_EQ(sums_with({0, 1, 7, 8}), (std::vector<float>{100, 330, 1}));
  EXPECT_EQ(sums_with({0, 5, 5, 10}), (std::vector<float>{410, 0, 23}));
  EXPECT_EQ(sums_with({0, 3, 4, 4}), (std::vector<float>{300, 100, 0}));
}

TEST_P(CudaBackendTest, WorkThatWaitsOrAllocatesCannotBeCaptured) {
  const auto waits = backend().record([&] { backend().synchronise(); });
  const auto allocates = backend().record([&] { const Buffer<float> extra(backend(), 1); });
  for (const auto& work : {waits, allocates}) {
    work();
    EXPECT_THROW(work(), std::runtime_error);
  }
  const Buffer<int64_t> values(backend(), std::vector<int64_t>{7, 0});
  backend().run(ExclusiveScan{values});
  EXPECT_EQ(download(backend(), values.view()), (std::vector<int64_t>{0, 7}));
}

TEST_P(CudaBackendTest, CarriesOnAfterRunningOutOfMemory) {
  EXPECT_THROW(backend().allocate(backend().free_bytes() + 1), std::bad_alloc);
  const Buffer<int64_t> values(backend(), std::vector<int64_t>{7, 0});
  backend().run(ExclusiveScan{values});
  EXPECT_EQ(download(backend(), values.view()), (std::vector<int64_t>{0, 7}));
}

TEST(OpenGpu, NamesAGpuThatIsNotThere) {
  OpenedGpu opened;
  metafuse_open_gpu(3, &opened);
  EXPECT_EQ(opened.backend, nullptr);
  EXPECT_EQ(opened.why_not, "there is no GPU 3: CUDA sees 1, numbered from 0");
}

}  // namespace
}  // namespace metafuse
