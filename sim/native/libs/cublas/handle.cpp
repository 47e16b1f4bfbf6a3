// cuBLAS's handles, and its calls that only copy.
#include "handle.h"

#include <dlfcn.h>
#include <stdio.h>

namespace streamsim::blas {

cublasStatus_t checkHandle(cublasHandle_t handle) {
  CUBLAS_REQUIRE(handle, "the handle is null", CUBLAS_STATUS_NOT_INITIALIZED);
  CUBLAS_REQUIRE(load(handle).isLive, "the handle has been destroyed", CUBLAS_STATUS_NOT_INITIALIZED);
  return CUBLAS_STATUS_SUCCESS;
}

// A BLAS may start threads. Loaded here, and not with the program, it does so where they are not taken for the program's.
void *findRoutine(Type type, const char *name) {
  void *library = dlopen("libblas.so.3", RTLD_NOW | RTLD_LOCAL);
  const char letter = isComplex(type) ? (type == CUDA_C_32F ? 'c' : 'z') : (type == CUDA_R_32F ? 's' : 'd');
  char symbol[16];
  snprintf(symbol, sizeof symbol, "%s_", name);
  for (char &c : symbol) c = c == '?' ? letter : c;
  return library ? dlsym(library, symbol) : nullptr;
}

// Work that is left at the exit would run after the BLAS's own destructors. Those come after this one.
__attribute__((destructor)) static void finishBeforeTheBLASEnds() { streamsimFinishWork(); }

cublasStatus_t checkProduct(cublasComputeType_t compute, Type a, Type b, Type c, Type *scale) {
  bool fits = false;
  switch (compute) {
    case CUBLAS_COMPUTE_16F:
    case CUBLAS_COMPUTE_16F_PEDANTIC:
      *scale = CUDA_R_16F;
      fits = a == CUDA_R_16F && c == a;
      break;
    case CUBLAS_COMPUTE_32I:
    case CUBLAS_COMPUTE_32I_PEDANTIC:
      *scale = CUDA_R_32I;
      fits = a == CUDA_R_8I && c == CUDA_R_32I;
      break;
    case CUBLAS_COMPUTE_64F:
    case CUBLAS_COMPUTE_64F_PEDANTIC:
      *scale = a;
      fits = (a == CUDA_R_64F || a == CUDA_C_64F) && c == a;
      break;
    case CUBLAS_COMPUTE_32F:
    case CUBLAS_COMPUTE_32F_PEDANTIC:
    case CUBLAS_COMPUTE_32F_FAST_16F:
    case CUBLAS_COMPUTE_32F_FAST_16BF:
    case CUBLAS_COMPUTE_32F_FAST_TF32:
      *scale = a == CUDA_C_32F ? a : CUDA_R_32F;
      fits = sizeOf(a) == 2 ? c == a || c == CUDA_R_32F : c == *scale && (a == c || a == CUDA_R_8I);
  }
  CUBLAS_REQUIRE(fits && a == b, "the types of the matrices and of the computation do not go together, or are not simulated",
                 CUBLAS_STATUS_NOT_SUPPORTED);
  return CUBLAS_STATUS_SUCCESS;
}

// A double holds every sum of products of bytes exactly.
Type workingType(Type scale) {
  if (scale == CUDA_R_32I) return CUDA_R_64F;
  return scale == CUDA_R_16F ? CUDA_R_32F : scale;
}

namespace {

template <class T>
cublasStatus_t getSetting(cublasHandle_t handle, T cublasContext::*setting, T *value) {
  CUBLAS_TRY(checkHandle(handle));
  CUBLAS_REQUIRE(value, "the output is null");
  store(value, handle->*setting);
  return CUBLAS_STATUS_SUCCESS;
}

template <class T>
cublasStatus_t setSetting(cublasHandle_t handle, T cublasContext::*setting, T value) {
  CUBLAS_TRY(checkHandle(handle));
  store(&(handle->*setting), value);
  return CUBLAS_STATUS_SUCCESS;
}

// Copies so many runs of elements, as cudaMemcpy2D does, or as cudaMemcpy2DAsync if there is a stream.
cublasStatus_t copyRuns(int length, int runs, int size, const void *from, int fromStep, void *to, int toStep, cudaMemcpyKind kind,
                        const cudaStream_t *stream = nullptr) {
  CUBLAS_REQUIRE(length >= 0 && runs >= 0 && size > 0 && fromStep > 0 && toStep > 0, "a size or a step is not positive");
  const size_t width = size_t(length) * size;
  cudaError_t error = cudaSuccess;
  if (runs == 1 || (fromStep == length && toStep == length)) {
    error = stream ? cudaMemcpyAsync(to, from, width * runs, kind, *stream) : cudaMemcpy(to, from, width * runs, kind);
  } else {
    const size_t fromPitch = size_t(fromStep) * size, toPitch = size_t(toStep) * size;
    error = stream ? cudaMemcpy2DAsync(to, toPitch, from, fromPitch, width, runs, kind, *stream)
                   : cudaMemcpy2D(to, toPitch, from, fromPitch, width, runs, kind);
  }
  return error == cudaSuccess ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_MAPPING_ERROR;
}

}  // namespace
}  // namespace streamsim::blas

using namespace streamsim;
using namespace streamsim::blas;

cublasStatus_t cublasCreate(cublasHandle_t *handle) {
  LIBRARY_CALL;
  CUBLAS_REQUIRE(handle, "the output is null");
  // The runtime must start first, or it would take the BLAS's threads for the program's.
  cublasContext made;
  if (cudaGetDevice(&made.device) != cudaSuccess) return CUBLAS_STATUS_NOT_INITIALIZED;
  // A real handle has memory on its device, and so cannot be made during a capture (A48). Ours is never freed, since a reset may do that.
  void *memory = nullptr;
  if (cudaMalloc(&memory, 1) != cudaSuccess) return CUBLAS_STATUS_NOT_INITIALIZED;
  CUBLAS_REQUIRE(findRoutine(CUDA_R_32F, "?gemm"),
                 "the simulated cuBLAS needs a BLAS, and libblas.so.3 cannot be loaded; install one, as with apt install libopenblas0",
                 CUBLAS_STATUS_NOT_INITIALIZED);
  store(handle, new cublasContext(made));
  return CUBLAS_STATUS_SUCCESS;
}

// cuBLAS's manual says that this synchronises the device.
cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  LIBRARY_CALL;
  CUBLAS_TRY(setSetting(handle, &cublasContext::isLive, false));
  return cudaDeviceSynchronize() == cudaSuccess ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INTERNAL_ERROR;
}

cublasStatus_t cublasGetVersion(cublasHandle_t /*handle*/, int *version) {
  LIBRARY_CALL;
  CUBLAS_REQUIRE(version, "the output is null");
  store(version, CUBLAS_VERSION);
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasGetProperty(libraryPropertyType property, int *value) {
  LIBRARY_CALL;
  CUBLAS_REQUIRE(value && unsigned(property) <= PATCH_LEVEL, "the output is null, or the property unknown");
  constexpr int kVersion[] = {CUBLAS_VER_MAJOR, CUBLAS_VER_MINOR, CUBLAS_VER_PATCH};
  store(value, kVersion[property]);
  return CUBLAS_STATUS_SUCCESS;
}

const char *cublasGetStatusName(cublasStatus_t status) {
#define STATUS_NAME(name, value, text) \
  case name: return #name;
  switch (status) { STREAMSIM_CUBLAS_STATUSES(STATUS_NAME) }
  return "unknown status";
}

const char *cublasGetStatusString(cublasStatus_t status) {
#define STATUS_TEXT(name, value, text) \
  case name: return text;
  switch (status) { STREAMSIM_CUBLAS_STATUSES(STATUS_TEXT) }
  return "unknown status";
}

cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void *workspace, size_t size) {
  LIBRARY_CALL;
  CUBLAS_REQUIRE(uintptr_t(workspace) % 256 == 0, "the workspace must be aligned to 256 bytes");
  CUBLAS_TRY(setSetting(handle, &cublasContext::workspace, workspace));
  return setSetting(handle, &cublasContext::workspaceSize, workspace ? size : 0);
}

// As in cuBLAS, this takes the workspace away.
cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  LIBRARY_CALL;
  CUBLAS_TRY(setSetting(handle, &cublasContext::stream, stream));
  return cublasSetWorkspace(handle, nullptr, 0);
}

cublasStatus_t cublasGetStream(cublasHandle_t handle, cudaStream_t *stream) {
  LIBRARY_CALL;
  return getSetting(handle, &cublasContext::stream, stream);
}

#define MODE(Name, Mode, setting)                                     \
  cublasStatus_t cublasSet##Name(cublasHandle_t handle, Mode mode) {  \
    LIBRARY_CALL;                                                     \
    return setSetting(handle, &cublasContext::setting, mode);         \
  }                                                                   \
  cublasStatus_t cublasGet##Name(cublasHandle_t handle, Mode *mode) { /* NOLINT(bugprone-macro-parentheses): it is a type */ \
    LIBRARY_CALL;                                                     \
    return getSetting(handle, &cublasContext::setting, mode);         \
  }
MODE(PointerMode, cublasPointerMode_t, pointerMode)
MODE(MathMode, cublasMath_t, mathMode)
MODE(AtomicsMode, cublasAtomicsMode_t, atomicsMode)

#define COPIES(Verb, kind)                                                                                                         \
  cublasStatus_t cublas##Verb##Vector(int n, int size, const void *x, int incx, void *y, int incy) {                               \
    LIBRARY_CALL;                                                                                                                  \
    return copyRuns(1, n, size, x, incx, y, incy, kind);                                                                           \
  }                                                                                                                                \
  cublasStatus_t cublas##Verb##VectorAsync(int n, int size, const void *x, int incx, void *y, int incy, cudaStream_t stream) {     \
    LIBRARY_CALL;                                                                                                                  \
    return copyRuns(1, n, size, x, incx, y, incy, kind, &stream);                                                                  \
  }                                                                                                                                \
  cublasStatus_t cublas##Verb##Matrix(int rows, int columns, int size, const void *A, int lda, void *B, int ldb) {                 \
    LIBRARY_CALL;                                                                                                                  \
    return copyRuns(rows, columns, size, A, lda, B, ldb, kind);                                                                    \
  }                                                                                                                                \
  cublasStatus_t cublas##Verb##MatrixAsync(int rows, int columns, int size, const void *A, int lda, void *B, int ldb, cudaStream_t stream) { \
    LIBRARY_CALL;                                                                                                                  \
    return copyRuns(rows, columns, size, A, lda, B, ldb, kind, &stream);                                                           \
  }
COPIES(Set, cudaMemcpyHostToDevice)
COPIES(Get, cudaMemcpyDeviceToHost)
