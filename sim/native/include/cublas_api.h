/* The types and calls of cuBLAS. docs/libraries.md says how they are simulated. */
#pragma once
#pragma GCC system_header
#define CUBLAS_API_H_

#include <stdint.h>

#include "cuComplex.h"
#include "cuda_runtime_api.h"
#include "library_types.h"

#if defined(__cplusplus) && __has_include("cuda_bf16.h")
#include "cuda_bf16.h"
#include "cuda_fp16.h"
#else
typedef struct __half __half;
#endif

#define CUBLAS_VER_MAJOR 12
#define CUBLAS_VER_MINOR 8
#define CUBLAS_VER_PATCH 0
#define CUBLAS_VERSION 120800
#define CUBLASAPI
#define CUBLASWINAPI

#define STREAMSIM_CUBLAS_STATUSES(X)                                   \
  X(CUBLAS_STATUS_SUCCESS, 0, "success")                               \
  X(CUBLAS_STATUS_NOT_INITIALIZED, 1, "the library is not ready")      \
  X(CUBLAS_STATUS_ALLOC_FAILED, 3, "memory could not be allocated")    \
  X(CUBLAS_STATUS_INVALID_VALUE, 7, "an argument is not valid")        \
  X(CUBLAS_STATUS_ARCH_MISMATCH, 8, "the device lacks a feature")      \
  X(CUBLAS_STATUS_MAPPING_ERROR, 11, "a copy failed")                  \
  X(CUBLAS_STATUS_EXECUTION_FAILED, 13, "the work could not be run")   \
  X(CUBLAS_STATUS_INTERNAL_ERROR, 14, "the library failed internally") \
  X(CUBLAS_STATUS_NOT_SUPPORTED, 15, "the request is not supported")   \
  X(CUBLAS_STATUS_LICENSE_ERROR, 16, "a licence is missing")

#define STREAMSIM_ENUMERATOR(name, value, text) name = value,
typedef enum { STREAMSIM_CUBLAS_STATUSES(STREAMSIM_ENUMERATOR) } cublasStatus_t;
#undef STREAMSIM_ENUMERATOR

typedef struct cublasContext *cublasHandle_t;
typedef cudaDataType cublasDataType_t;

typedef enum { CUBLAS_FILL_MODE_LOWER = 0, CUBLAS_FILL_MODE_UPPER = 1, CUBLAS_FILL_MODE_FULL = 2 } cublasFillMode_t;
typedef enum { CUBLAS_DIAG_NON_UNIT = 0, CUBLAS_DIAG_UNIT = 1 } cublasDiagType_t;
typedef enum { CUBLAS_SIDE_LEFT = 0, CUBLAS_SIDE_RIGHT = 1 } cublasSideMode_t;
typedef enum { CUBLAS_OP_N = 0, CUBLAS_OP_T = 1, CUBLAS_OP_C = 2, CUBLAS_OP_HERMITAN = 2, CUBLAS_OP_CONJG = 3 } cublasOperation_t;
typedef enum { CUBLAS_POINTER_MODE_HOST = 0, CUBLAS_POINTER_MODE_DEVICE = 1 } cublasPointerMode_t;
typedef enum { CUBLAS_ATOMICS_NOT_ALLOWED = 0, CUBLAS_ATOMICS_ALLOWED = 1 } cublasAtomicsMode_t;

typedef enum {
  CUBLAS_GEMM_DFALT = -1,
  CUBLAS_GEMM_DEFAULT = -1,
  CUBLAS_GEMM_ALGO0 = 0,
  CUBLAS_GEMM_ALGO23 = 23,
  CUBLAS_GEMM_DEFAULT_TENSOR_OP = 99,
  CUBLAS_GEMM_DFALT_TENSOR_OP = 99,
  CUBLAS_GEMM_ALGO0_TENSOR_OP = 100,
  CUBLAS_GEMM_ALGO15_TENSOR_OP = 115
} cublasGemmAlgo_t;

typedef enum {
  CUBLAS_DEFAULT_MATH = 0,
  CUBLAS_TENSOR_OP_MATH = 1,
  CUBLAS_PEDANTIC_MATH = 2,
  CUBLAS_TF32_TENSOR_OP_MATH = 3,
  CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION = 16
} cublasMath_t;

typedef enum {
  CUBLAS_COMPUTE_16F = 64,
  CUBLAS_COMPUTE_16F_PEDANTIC = 65,
  CUBLAS_COMPUTE_32F = 68,
  CUBLAS_COMPUTE_32F_PEDANTIC = 69,
  CUBLAS_COMPUTE_64F = 70,
  CUBLAS_COMPUTE_64F_PEDANTIC = 71,
  CUBLAS_COMPUTE_32I = 72,
  CUBLAS_COMPUTE_32I_PEDANTIC = 73,
  CUBLAS_COMPUTE_32F_FAST_16F = 74,
  CUBLAS_COMPUTE_32F_FAST_16BF = 75,
  CUBLAS_COMPUTE_32F_FAST_TF32 = 77
} cublasComputeType_t;

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Handles, and copies */
cublasStatus_t cublasCreate(cublasHandle_t *handle);
cublasStatus_t cublasDestroy(cublasHandle_t handle);
cublasStatus_t cublasGetVersion(cublasHandle_t handle, int *version);
cublasStatus_t cublasGetProperty(libraryPropertyType property, int *value);
const char *cublasGetStatusName(cublasStatus_t status);
const char *cublasGetStatusString(cublasStatus_t status);
cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream);
cublasStatus_t cublasGetStream(cublasHandle_t handle, cudaStream_t *stream);
cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void *workspace, size_t size);
cublasStatus_t cublasSetPointerMode(cublasHandle_t handle, cublasPointerMode_t mode);
cublasStatus_t cublasGetPointerMode(cublasHandle_t handle, cublasPointerMode_t *mode);
cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode);
cublasStatus_t cublasGetMathMode(cublasHandle_t handle, cublasMath_t *mode);
cublasStatus_t cublasSetAtomicsMode(cublasHandle_t handle, cublasAtomicsMode_t mode);
cublasStatus_t cublasGetAtomicsMode(cublasHandle_t handle, cublasAtomicsMode_t *mode);
cublasStatus_t cublasSetVector(int n, int size, const void *x, int incx, void *y, int incy);
cublasStatus_t cublasGetVector(int n, int size, const void *x, int incx, void *y, int incy);
cublasStatus_t cublasSetMatrix(int rows, int columns, int size, const void *A, int lda, void *B, int ldb);
cublasStatus_t cublasGetMatrix(int rows, int columns, int size, const void *A, int lda, void *B, int ldb);
cublasStatus_t cublasSetVectorAsync(int n, int size, const void *x, int incx, void *y, int incy, cudaStream_t stream);
cublasStatus_t cublasGetVectorAsync(int n, int size, const void *x, int incx, void *y, int incy, cudaStream_t stream);
cublasStatus_t cublasSetMatrixAsync(int rows, int columns, int size, const void *A, int lda, void *B, int ldb, cudaStream_t stream);
cublasStatus_t cublasGetMatrixAsync(int rows, int columns, int size, const void *A, int lda, void *B, int ldb, cudaStream_t stream);

/* Each macro is the signature of a routine, for elements of type T. R is the type of a real scalar or result. */
#define STREAMSIM_BLAS(name, ...) cublasStatus_t cublas##name(cublasHandle_t handle, __VA_ARGS__)

#define STREAMSIM_BLAS_REDUCE(name, T, R) STREAMSIM_BLAS(name, int n, const T *x, int incx, R *result)
#define STREAMSIM_BLAS_DOT(name, T) STREAMSIM_BLAS(name, int n, const T *x, int incx, const T *y, int incy, T *result)
#define STREAMSIM_BLAS_AXPY(name, T) STREAMSIM_BLAS(name, int n, const T *alpha, const T *x, int incx, T *y, int incy)
#define STREAMSIM_BLAS_COPY(name, T) STREAMSIM_BLAS(name, int n, const T *x, int incx, T *y, int incy)
#define STREAMSIM_BLAS_SWAP(name, T) STREAMSIM_BLAS(name, int n, T *x, int incx, T *y, int incy)
#define STREAMSIM_BLAS_SCAL(name, T, R) STREAMSIM_BLAS(name, int n, const R *alpha, T *x, int incx)
#define STREAMSIM_BLAS_ROT(name, T, R) STREAMSIM_BLAS(name, int n, T *x, int incx, T *y, int incy, const R *c, const R *s)

#define STREAMSIM_BLAS_GEMV(name, T)                                                                                          \
  STREAMSIM_BLAS(name, cublasOperation_t trans, int m, int n, const T *alpha, const T *A, int lda, const T *x, int incx, \
                 const T *beta, T *y, int incy)
#define STREAMSIM_BLAS_GEMV_BATCHED(name, T)                                                                                  \
  STREAMSIM_BLAS(name, cublasOperation_t trans, int m, int n, const T *alpha, const T *const A[], int lda, const T *const x[], \
                 int incx, const T *beta, T *const y[], int incy, int batch)
#define STREAMSIM_BLAS_GEMV_STRIDED(name, T)                                                                                \
  STREAMSIM_BLAS(name, cublasOperation_t trans, int m, int n, const T *alpha, const T *A, int lda, long long strideA,       \
                 const T *x, int incx, long long strideX, const T *beta, T *y, int incy, long long strideY, int batch)
#define STREAMSIM_BLAS_GER(name, T) \
  STREAMSIM_BLAS(name, int m, int n, const T *alpha, const T *x, int incx, const T *y, int incy, T *A, int lda)
#define STREAMSIM_BLAS_SYMV(name, T) \
  STREAMSIM_BLAS(name, cublasFillMode_t uplo, int n, const T *alpha, const T *A, int lda, const T *x, int incx, const T *beta, T *y, int incy)
#define STREAMSIM_BLAS_SYR(name, T, R) STREAMSIM_BLAS(name, cublasFillMode_t uplo, int n, const R *alpha, const T *x, int incx, T *A, int lda)
#define STREAMSIM_BLAS_SYR2(name, T) \
  STREAMSIM_BLAS(name, cublasFillMode_t uplo, int n, const T *alpha, const T *x, int incx, const T *y, int incy, T *A, int lda)
#define STREAMSIM_BLAS_TRMV(name, T) \
  STREAMSIM_BLAS(name, cublasFillMode_t uplo, cublasOperation_t trans, cublasDiagType_t diag, int n, const T *A, int lda, T *x, int incx)

#define STREAMSIM_BLAS_PRODUCT(name, ...) \
  STREAMSIM_BLAS(name, cublasOperation_t transa, cublasOperation_t transb, int m, int n, int k, __VA_ARGS__)
#define STREAMSIM_BLAS_GEMM(name, T) \
  STREAMSIM_BLAS_PRODUCT(name, const T *alpha, const T *A, int lda, const T *B, int ldb, const T *beta, T *C, int ldc)
#define STREAMSIM_BLAS_GEMM_BATCHED(name, T)                                                                           \
  STREAMSIM_BLAS_PRODUCT(name, const T *alpha, const T *const A[], int lda, const T *const B[], int ldb, const T *beta, \
                         T *const C[], int ldc, int batch)
#define STREAMSIM_BLAS_GEMM_STRIDED(name, T)                                                                                    \
  STREAMSIM_BLAS_PRODUCT(name, const T *alpha, const T *A, int lda, long long strideA, const T *B, int ldb, long long strideB, \
                         const T *beta, T *C, int ldc, long long strideC, int batch)
#define STREAMSIM_BLAS_SYMM(name, T)                                                                                         \
  STREAMSIM_BLAS(name, cublasSideMode_t side, cublasFillMode_t uplo, int m, int n, const T *alpha, const T *A, int lda, \
                 const T *B, int ldb, const T *beta, T *C, int ldc)
#define STREAMSIM_BLAS_SYRK(name, T, R) \
  STREAMSIM_BLAS(name, cublasFillMode_t uplo, cublasOperation_t trans, int n, int k, const R *alpha, const T *A, int lda, const R *beta, T *C, int ldc)
#define STREAMSIM_BLAS_SYR2K(name, T, R)                                                                                      \
  STREAMSIM_BLAS(name, cublasFillMode_t uplo, cublasOperation_t trans, int n, int k, const T *alpha, const T *A, int lda, \
                 const T *B, int ldb, const R *beta, T *C, int ldc)
#define STREAMSIM_BLAS_TRIANGULAR(name, ...) \
  STREAMSIM_BLAS(name, cublasSideMode_t side, cublasFillMode_t uplo, cublasOperation_t trans, cublasDiagType_t diag, int m, int n, __VA_ARGS__)
#define STREAMSIM_BLAS_TRMM(name, T) STREAMSIM_BLAS_TRIANGULAR(name, const T *alpha, const T *A, int lda, const T *B, int ldb, T *C, int ldc)
#define STREAMSIM_BLAS_TRSM(name, T) STREAMSIM_BLAS_TRIANGULAR(name, const T *alpha, const T *A, int lda, T *B, int ldb)
#define STREAMSIM_BLAS_TRSM_BATCHED(name, T) \
  STREAMSIM_BLAS_TRIANGULAR(name, const T *alpha, const T *const A[], int lda, T *const B[], int ldb, int batch)
#define STREAMSIM_BLAS_GEAM(name, T)                                                                                              \
  STREAMSIM_BLAS(name, cublasOperation_t transa, cublasOperation_t transb, int m, int n, const T *alpha, const T *A, int lda, \
                 const T *beta, const T *B, int ldb, T *C, int ldc)
#define STREAMSIM_BLAS_DGMM(name, T) STREAMSIM_BLAS(name, cublasSideMode_t side, int m, int n, const T *A, int lda, const T *x, int incx, T *C, int ldc)

/* The routines that every type has. P and p are its letter. */
#define STREAMSIM_BLAS_COMMON(P, p, T)                   \
  STREAMSIM_BLAS_REDUCE(I##p##amax, T, int);             \
  STREAMSIM_BLAS_REDUCE(I##p##amin, T, int);             \
  STREAMSIM_BLAS_AXPY(P##axpy, T);                       \
  STREAMSIM_BLAS_COPY(P##copy, T);                       \
  STREAMSIM_BLAS_SWAP(P##swap, T);                       \
  STREAMSIM_BLAS_SCAL(P##scal, T, T);                    \
  STREAMSIM_BLAS_GEMV(P##gemv, T);                       \
  STREAMSIM_BLAS_GEMV_BATCHED(P##gemvBatched, T);        \
  STREAMSIM_BLAS_GEMV_STRIDED(P##gemvStridedBatched, T); \
  STREAMSIM_BLAS_TRMV(P##trmv, T);                       \
  STREAMSIM_BLAS_TRMV(P##trsv, T);                       \
  STREAMSIM_BLAS_GEMM(P##gemm, T);                       \
  STREAMSIM_BLAS_GEMM_BATCHED(P##gemmBatched, T);        \
  STREAMSIM_BLAS_GEMM_STRIDED(P##gemmStridedBatched, T); \
  STREAMSIM_BLAS_SYMM(P##symm, T);                       \
  STREAMSIM_BLAS_SYRK(P##syrk, T, T);                    \
  STREAMSIM_BLAS_SYR2K(P##syr2k, T, T);                  \
  STREAMSIM_BLAS_TRMM(P##trmm, T);                       \
  STREAMSIM_BLAS_TRSM(P##trsm, T);                       \
  STREAMSIM_BLAS_TRSM_BATCHED(P##trsmBatched, T);        \
  STREAMSIM_BLAS_GEAM(P##geam, T);                       \
  STREAMSIM_BLAS_DGMM(P##dgmm, T)

#define STREAMSIM_BLAS_REAL(P, p, T)    \
  STREAMSIM_BLAS_COMMON(P, p, T);       \
  STREAMSIM_BLAS_REDUCE(P##asum, T, T); \
  STREAMSIM_BLAS_REDUCE(P##nrm2, T, T); \
  STREAMSIM_BLAS_DOT(P##dot, T);        \
  STREAMSIM_BLAS_ROT(P##rot, T, T);     \
  STREAMSIM_BLAS_GER(P##ger, T);        \
  STREAMSIM_BLAS_SYMV(P##symv, T);      \
  STREAMSIM_BLAS_SYR(P##syr, T, T);     \
  STREAMSIM_BLAS_SYR2(P##syr2, T)

/* Q and q are the letter of R. */
#define STREAMSIM_BLAS_COMPLEX(P, p, T, Q, q, R) \
  STREAMSIM_BLAS_COMMON(P, p, T);                \
  STREAMSIM_BLAS_REDUCE(Q##p##asum, T, R);       \
  STREAMSIM_BLAS_REDUCE(Q##p##nrm2, T, R);       \
  STREAMSIM_BLAS_DOT(P##dotu, T);                \
  STREAMSIM_BLAS_DOT(P##dotc, T);                \
  STREAMSIM_BLAS_SCAL(P##q##scal, T, R);         \
  STREAMSIM_BLAS_ROT(P##q##rot, T, R);           \
  STREAMSIM_BLAS_GER(P##geru, T);                \
  STREAMSIM_BLAS_GER(P##gerc, T);                \
  STREAMSIM_BLAS_SYMV(P##hemv, T);               \
  STREAMSIM_BLAS_SYR(P##her, T, R);              \
  STREAMSIM_BLAS_SYR2(P##her2, T);               \
  STREAMSIM_BLAS_SYMM(P##hemm, T);               \
  STREAMSIM_BLAS_SYRK(P##herk, T, R);            \
  STREAMSIM_BLAS_SYR2K(P##her2k, T, R);          \
  STREAMSIM_BLAS_GEMM(P##gemm3m, T)

STREAMSIM_BLAS_REAL(S, s, float);
STREAMSIM_BLAS_REAL(D, d, double);
STREAMSIM_BLAS_COMPLEX(C, c, cuComplex, S, s, float);
STREAMSIM_BLAS_COMPLEX(Z, z, cuDoubleComplex, D, d, double);
STREAMSIM_BLAS_GEMM(Hgemm, __half);
STREAMSIM_BLAS_GEMM_BATCHED(HgemmBatched, __half);
STREAMSIM_BLAS_GEMM_STRIDED(HgemmStridedBatched, __half);

/* These take the types of their elements as arguments. */
#define STREAMSIM_BLAS_GEMM_EX(name, Compute)                                                                                     \
  STREAMSIM_BLAS_PRODUCT(name, const void *alpha, const void *A, cudaDataType typeA, int lda, const void *B, cudaDataType typeB, \
                         int ldb, const void *beta, void *C, cudaDataType typeC, int ldc, Compute compute, cublasGemmAlgo_t algorithm)
#define STREAMSIM_BLAS_GEMM_BATCHED_EX(name, Compute)                                                                          \
  STREAMSIM_BLAS_PRODUCT(name, const void *alpha, const void *const A[], cudaDataType typeA, int lda, const void *const B[], \
                         cudaDataType typeB, int ldb, const void *beta, void *const C[], cudaDataType typeC, int ldc, int batch, \
                         Compute compute, cublasGemmAlgo_t algorithm)
#define STREAMSIM_BLAS_GEMM_STRIDED_EX(name, Compute)                                                                              \
  STREAMSIM_BLAS_PRODUCT(name, const void *alpha, const void *A, cudaDataType typeA, int lda, long long strideA, const void *B, \
                         cudaDataType typeB, int ldb, long long strideB, const void *beta, void *C, cudaDataType typeC, int ldc, \
                         long long strideC, int batch, Compute compute, cublasGemmAlgo_t algorithm)
#define STREAMSIM_BLAS_SGEMM_EX                                                                                                     \
  STREAMSIM_BLAS_PRODUCT(SgemmEx, const float *alpha, const void *A, cudaDataType typeA, int lda, const void *B, cudaDataType typeB, \
                         int ldb, const float *beta, void *C, cudaDataType typeC, int ldc)

STREAMSIM_BLAS_GEMM_EX(GemmEx, cublasComputeType_t);
STREAMSIM_BLAS_GEMM_BATCHED_EX(GemmBatchedEx, cublasComputeType_t);
STREAMSIM_BLAS_GEMM_STRIDED_EX(GemmStridedBatchedEx, cublasComputeType_t);
STREAMSIM_BLAS_SGEMM_EX;

/* These are not simulated. Wrappers that only mention them compile, and a program that calls one does not link. */
#define STREAMSIM_BLAS_ABSENT(P, T, R)                                                                                                  \
  STREAMSIM_BLAS(P##rotg, T *a, T *b, R *c, T *s);                                                                                      \
  STREAMSIM_BLAS(P##gbmv, cublasOperation_t, int, int, int, int, const T *, const T *, int, const T *, int, const T *, T *, int);       \
  STREAMSIM_BLAS(P##tbmv, cublasFillMode_t, cublasOperation_t, cublasDiagType_t, int, int, const T *, int, T *, int);                   \
  STREAMSIM_BLAS(P##tbsv, cublasFillMode_t, cublasOperation_t, cublasDiagType_t, int, int, const T *, int, T *, int);                   \
  STREAMSIM_BLAS(P##tpmv, cublasFillMode_t, cublasOperation_t, cublasDiagType_t, int, const T *, T *, int);                             \
  STREAMSIM_BLAS(P##tpsv, cublasFillMode_t, cublasOperation_t, cublasDiagType_t, int, const T *, T *, int);                             \
  STREAMSIM_BLAS_SYR2K(P##syrkx, T, T);                                                                                                 \
  STREAMSIM_BLAS(P##getrfBatched, int, T *const[], int, int *, int *, int);                                                             \
  STREAMSIM_BLAS(P##getriBatched, int, const T *const[], int, const int *, T *const[], int, int *, int);                                \
  STREAMSIM_BLAS(P##getrsBatched, cublasOperation_t, int, int, const T *const[], int, const int *, T *const[], int, int *, int);        \
  STREAMSIM_BLAS(P##matinvBatched, int, const T *const[], int, T *const[], int, int *, int);                                            \
  STREAMSIM_BLAS(P##geqrfBatched, int, int, T *const[], int, T *const[], int *, int);                                                   \
  STREAMSIM_BLAS(P##gelsBatched, cublasOperation_t, int, int, int, T *const[], int, T *const[], int, int *, int *, int)

STREAMSIM_BLAS_ABSENT(S, float, float);
STREAMSIM_BLAS_ABSENT(D, double, double);
STREAMSIM_BLAS_ABSENT(C, cuComplex, float);
STREAMSIM_BLAS_ABSENT(Z, cuDoubleComplex, double);

#pragma GCC visibility pop

#ifdef __cplusplus
}

/* Older programs give the type of the computation as that of an element. */
static inline cublasComputeType_t streamsimComputeType(cudaDataType type) {
  return type == CUDA_R_16F                         ? CUBLAS_COMPUTE_16F
         : type == CUDA_R_32I                       ? CUBLAS_COMPUTE_32I
         : type == CUDA_R_64F || type == CUDA_C_64F ? CUBLAS_COMPUTE_64F
                                                    : CUBLAS_COMPUTE_32F;
}

static inline __attribute__((always_inline)) STREAMSIM_BLAS_GEMM_EX(GemmEx, cudaDataType) {
  return cublasGemmEx(handle, transa, transb, m, n, k, alpha, A, typeA, lda, B, typeB, ldb, beta, C, typeC, ldc,
                      streamsimComputeType(compute), algorithm);
}

static inline __attribute__((always_inline)) STREAMSIM_BLAS_GEMM_BATCHED_EX(GemmBatchedEx, cudaDataType) {
  return cublasGemmBatchedEx(handle, transa, transb, m, n, k, alpha, A, typeA, lda, B, typeB, ldb, beta, C, typeC, ldc, batch,
                             streamsimComputeType(compute), algorithm);
}

static inline __attribute__((always_inline)) STREAMSIM_BLAS_GEMM_STRIDED_EX(GemmStridedBatchedEx, cudaDataType) {
  return cublasGemmStridedBatchedEx(handle, transa, transb, m, n, k, alpha, A, typeA, lda, strideA, B, typeB, ldb, strideB, beta, C,
                                    typeC, ldc, strideC, batch, streamsimComputeType(compute), algorithm);
}
#endif
