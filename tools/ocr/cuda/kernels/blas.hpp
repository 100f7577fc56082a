#pragma once

#include <cstddef>
#include <headrace/gpu/runtime.hpp>
#include <memory>

struct cublasContext;  // NOLINT(readability-identifier-naming): cuBLAS's own name.

namespace headrace::gpu {

/// A row-major matrix in device memory.
struct Operand {
  const float* data = nullptr;
  int stride = 0;           ///< From one stored row to the next.
  bool transposed = false;  ///< The product uses the transpose of what is stored.
};

/// result = scale left right + keep result, with [rows][depth] on the left and [depth][columns] on
/// the right. With a `keep` of 0 the result may hold anything beforehand.
struct Product {
  int rows = 0;
  int columns = 0;
  int depth = 0;
  Operand left{};
  Operand right{};
  float* result = nullptr;
  int result_stride = 0;
  float scale = 1;
  float keep = 0;
};

/// Matrix products by cuBLAS on one stream. The same product gives the same bits each time.
class Blas {
 public:
  enum class Mode {
    tf32,     ///< Factors are rounded to 11 bits for the tensor cores. Sums are float32.
    float32,  ///< No shortcuts.
  };

  Blas(StreamHandle stream, Mode mode);

  void multiply(const Product& product) const;

  /// `count` products of one shape in one launch. Each of the three matrices is followed directly
  /// by its successor.
  void multiply_many(const Product& first, int count) const;

 private:
  Mode mode_;
  DeviceMemory workspace_;
  std::unique_ptr<cublasContext, void (*)(cublasContext*)> handle_;
};

}  // namespace headrace::gpu
