// Hands the kernels' own source to the C++ compiler.

#include "gpu/kernels.cu"
#include "tests/gpu/primitives_probe.cu"
