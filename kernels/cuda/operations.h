// Each operation's launcher, defined in the file that has its header's stem.
#pragma once

#include "kernels/backend.h"
#include "kernels/cuda/device.h"

namespace metafuse::gpu {

#define MF_DECLARE(Operation) void run(Device& device, const Operation& op);
MF_OPERATIONS(MF_DECLARE)
#undef MF_DECLARE

std::shared_ptr<Collectives> join_by_nccl(Device& device, Processes& processes);

int64_t attention_state_size(const AttentionSubgraph& subgraph, int32_t heads);

}  // namespace metafuse::gpu
