// Hands the kernels' own source to the C++ compiler.

#include "ocr/cuda/kernels/kernels.cu"
#include "tests/tools/ocr/cuda/primitives_probe.cu"
