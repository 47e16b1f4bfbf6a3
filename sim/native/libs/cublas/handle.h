#pragma once

#include "matrix.h"

// A handle is never freed, so that a use after its destruction is found.
struct cublasContext {
  bool isLive = true;
  int device = 0;
  cudaStream_t stream = nullptr;  // the legacy stream, whatever the program was compiled with
  cublasPointerMode_t pointerMode = CUBLAS_POINTER_MODE_HOST;
  cublasMath_t mathMode = CUBLAS_DEFAULT_MATH;
  cublasAtomicsMode_t atomicsMode = CUBLAS_ATOMICS_NOT_ALLOWED;
  void *workspace = nullptr;
  size_t workspaceSize = 0;
};

namespace streamsim::blas {

// Reports the call as misuse, and returns the status.
inline cublasStatus_t reject(const char *problem, cublasStatus_t status = CUBLAS_STATUS_INVALID_VALUE) {
  streamsimRejectCall(status == CUBLAS_STATUS_NOT_SUPPORTED ? cudaErrorNotSupported : cudaErrorInvalidValue, problem);
  return status;
}

// Rejects a handle that is null or has been destroyed.
cublasStatus_t checkHandle(cublasHandle_t handle);

// Returns a function of the system's BLAS by its Fortran name, for a type's letter and the rest. It is null if there is none.
void *findRoutine(Type type, const char *name);

// Returns the type of alpha and beta in a product. It rejects types that cuBLAS does not combine.
cublasStatus_t checkProduct(cublasComputeType_t compute, Type a, Type b, Type c, Type *scale);

// Returns the type in which BLAS works out a product that has such an alpha.
Type workingType(Type scale);

}  // namespace streamsim::blas

#define CUBLAS_REQUIRE(condition, ...) \
  if (!(condition)) return streamsim::blas::reject(__VA_ARGS__)
#define CUBLAS_TRY(...) \
  if (const cublasStatus_t status = __VA_ARGS__) return status
