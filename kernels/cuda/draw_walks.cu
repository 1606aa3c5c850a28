#include "kernels/cuda/launch.h"
#include "kernels/cuda/operations.h"
#include "kernels/draw_walks.h"

namespace metafuse::gpu {
namespace {

__global__ void draw_walks_thread_per_walk(DrawWalks op) {
  if (thread_index() >= op.tokens.rows) return;
  RandomWalk walk(op, thread_index());
  for (int32_t position = 0; position < op.tokens.columns; ++position) walk.advance(op, position);
  if (op.visits.empty()) return;
  const View<const int32_t> tokens = walk.tokens();
  for (int64_t i = 0; i < tokens.size; ++i) {
    atomicAdd(reinterpret_cast<unsigned long long*>(&op.visits[tokens[i]]), 1ULL);
  }
}

}  // namespace

void run(Device& device, const DrawWalks& op) {
  launch(device, draw_walks_thread_per_walk, {op.tokens.rows}, op);
}

}  // namespace metafuse::gpu
