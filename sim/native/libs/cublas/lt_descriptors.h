// cuBLASLt's descriptors. Each field is an attribute, of the size that the manual gives it.
#pragma once

#include "cublasLt.h"

struct cublasLtMatmulDescOpaque {
  cublasComputeType_t compute = CUBLAS_COMPUTE_32F;
  cudaDataType scale = CUDA_R_32F;
  cublasLtPointerMode_t pointerMode = CUBLASLT_POINTER_MODE_HOST;
  cublasOperation_t transa = CUBLAS_OP_N, transb = CUBLAS_OP_N, transc = CUBLAS_OP_N;
  cublasLtEpilogue_t epilogue = CUBLASLT_EPILOGUE_DEFAULT;
  void *bias = nullptr, *auxiliary = nullptr;
  int64_t biasStride = 0, auxiliaryLd = 0, auxiliaryStride = 0;
  int32_t biasType = -1, auxiliaryType = -1;  // -1 stands for the result's
  int32_t processors = 0;
  int8_t fastAccumulation = 0;
};

struct cublasLtMatrixLayoutOpaque {
  cudaDataType type = CUDA_R_32F;
  cublasLtOrder_t order = CUBLASLT_ORDER_COL;
  int64_t rows = 0, columns = 0, ld = 0, stride = 0;
  int32_t batch = 1;
};

struct cublasLtMatmulPreferenceOpaque {
  uint64_t workspaceSize = 0;
  uint32_t searchMode = 0, reductions = 7;
  uint32_t alignments[4] = {256, 256, 256, 256};
};
