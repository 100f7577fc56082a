// All kernels as one unit, because nvcc spends most of its time on the headers that they share.

#include "gpu/ctc.cu"
#include "gpu/depth_cell.cu"
#include "gpu/lstm_persistent.cu"
#include "gpu/lstm_stepwise.cu"
#include "gpu/optimizer.cu"
#include "gpu/rows.cu"
