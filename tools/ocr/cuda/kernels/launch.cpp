#include "ocr/cuda/kernels/launch.hpp"

#include <cuda_runtime_api.h>

namespace headrace::gpu {

void launch_kernel(StreamHandle stream, Grid grid, const void* kernel, void** arguments) {
  if (grid.blocks == 0) return;
  check_cuda(cudaLaunchKernel(kernel, dim3(grid.blocks), dim3(grid.threads), arguments, 0, stream),
             "launching a kernel");
}

}  // namespace headrace::gpu
