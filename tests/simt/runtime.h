// What the stand-ins for CUDA's libraries share with the one for its runtime. One thread at a time may call.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <functional>

#include "tests/simt/threads.h"

namespace metafuse::simt {

/// Applies to the streams that are created from now on.
void set_order(Order order);

/// The work runs at the next synchronisation, or joins the graph that the stream is capturing.
cudaError_t enqueue(cudaStream_t stream, std::function<void()> work);
cudaError_t enqueue_kernel(const cudaLaunchConfig_t& config, size_t parameter_bytes,
                           std::function<void()> kernel);

bool is_capturing(cudaStream_t stream);

/// Fails, naming `what`, unless a documented precondition holds.
void require(bool condition, const char* what);
/// Fails unless the bytes lie inside one live allocation of the device.
void require_on_device(const void* memory, size_t bytes, const char* what);

}  // namespace metafuse::simt
