// Delivers batches in GPU memory. Link it with headrace-gpu and the CUDA runtime.

#include <cuda_runtime_api.h>

#include <cstddef>
#include <headrace/gpu.hpp>
#include <headrace/headrace.hpp>
#include <iostream>
#include <vector>

namespace hr = headrace;

// Yours would queue kernels, and not wait for them. This copies the values back, to print them.
void train(const float* on_device, std::size_t count, cudaStream_t stream) {
  std::vector<float> values(count);
  cudaError_t status = cudaMemcpyAsync(values.data(), on_device, count * sizeof(float),
                                       cudaMemcpyDeviceToHost, stream);
  if (status == cudaSuccess) status = cudaStreamSynchronize(stream);
  if (status != cudaSuccess) throw hr::Error(cudaGetErrorString(status));
  std::cout << hr::Tensor(values) << '\n';
}

int main() {
  const std::vector<float> x{3, 1, 4, 1, 5};
  const hr::Dataset batches = hr::from_tensor_slices({{"x", hr::Tensor(x)}}).batch(2);
  cudaStream_t stream = nullptr;  // The default stream, or one of your own.

  try {
    hr::gpu::Stage stage(batches.iterate(), {.stream = stream});
    for (const hr::gpu::StagedBatch& batch : stage)
      train(batch.device<float>("x"), batch.host()["x"].size(), stream);
  } catch (const hr::Error& error) {
    std::cerr << error.what() << '\n';  // Without a GPU, it says so, and what to do.
    return 1;
  }
}

// Output:
// float32[2] 3 1
// float32[2] 4 1
// float32[1] 5
