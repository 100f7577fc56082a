// All kernels as one unit, because nvcc spends most of its time on the headers that they share.

#include "ocr/cuda/kernels/ctc.cu"
#include "ocr/cuda/kernels/depth_cell.cu"
#include "ocr/cuda/kernels/lstm_persistent.cu"
#include "ocr/cuda/kernels/lstm_stepwise.cu"
#include "ocr/cuda/kernels/optimizer.cu"
#include "ocr/cuda/kernels/rows.cu"
