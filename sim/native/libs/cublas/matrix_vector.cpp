// Level 2: the routines of a matrix and vectors.
#include "routine.h"

namespace streamsim::blas {
namespace {

Routine withSteps(cublasHandle_t handle, Type type, const char *name, int incx, int incy = 1) {
  return Routine(handle, type, name).require(incx != 0 && incy != 0, "the step of a vector is 0");
}

// With no columns or no rows, y is left alone.
cublasStatus_t gemv(cublasHandle_t handle, cublasOperation_t trans, int m, int n, Array alpha, Array a, int lda, Array x, int incx, Array beta,
                    Array y, int incy, int batch = 1) {
  const int in = trans == CUBLAS_OP_N ? n : m, out = trans == CUBLAS_OP_N ? m : n;
  Routine routine = withSteps(handle, a.type, "?gemv", incx, incy);
  routine.option(trans).size(m).size(n).factor(alpha).reads(a, m, n, lda).reads(x, in, incx).scalar(beta).writes(y, in > 0 ? out : 0, incy);
  return routine.batch(batch).apart().usingWorkspace().enqueue();
}

cublasStatus_t ger(cublasHandle_t handle, const char *name, int m, int n, Array alpha, Array x, int incx, Array y, int incy, Array a, int lda) {
  Routine routine = withSteps(handle, a.type, name, incx, incy);
  return routine.size(m).size(n).factor(alpha).reads(x, m, incx).reads(y, n, incy).writes(a, m, n, lda).enqueue();
}

cublasStatus_t symv(cublasHandle_t handle, const char *name, cublasFillMode_t uplo, int n, Array alpha, Array a, int lda, Array x, int incx,
                    Array beta, Array y, int incy) {
  Routine routine = withSteps(handle, a.type, name, incx, incy);
  routine.option(uplo).size(n).factor(alpha).reads(a, n, n, lda, triangle(uplo)).reads(x, n, incx).scalar(beta).writes(y, n, incy);
  return routine.usingWorkspace().enqueue();
}

cublasStatus_t syr(cublasHandle_t handle, const char *name, cublasFillMode_t uplo, int n, Array alpha, Array x, int incx, Array a, int lda) {
  Routine routine = withSteps(handle, a.type, name, incx);
  return routine.option(uplo).size(n).factor(alpha).reads(x, n, incx).writes(a, n, n, lda, triangle(uplo)).enqueue();
}

cublasStatus_t syr2(cublasHandle_t handle, const char *name, cublasFillMode_t uplo, int n, Array alpha, Array x, int incx, Array y, int incy,
                    Array a, int lda) {
  Routine routine = withSteps(handle, a.type, name, incx, incy);
  return routine.option(uplo).size(n).factor(alpha).reads(x, n, incx).reads(y, n, incy).writes(a, n, n, lda, triangle(uplo)).enqueue();
}

cublasStatus_t trmv(cublasHandle_t handle, const char *name, cublasFillMode_t uplo, cublasOperation_t trans, cublasDiagType_t diag, int n,
                    Array a, int lda, Array x, int incx) {
  Routine routine = withSteps(handle, a.type, name, incx);
  routine.option(uplo).option(trans).option(diag).size(n).reads(a, n, n, lda, triangle(uplo, diag)).writes(x, n, incx);
  return routine.usingWorkspace().enqueue();
}

}  // namespace
}  // namespace streamsim::blas

using namespace streamsim::blas;

#define GER(P, name, T) ROUTINE(STREAMSIM_BLAS_GER(P##name, T), ger(handle, "?" #name, m, n, alpha, x, incx, y, incy, A, lda))
#define TRMV(P, name, T) ROUTINE(STREAMSIM_BLAS_TRMV(P##name, T), trmv(handle, "?" #name, uplo, trans, diag, n, A, lda, x, incx))

// The kind of matrix is sy for a symmetric one, and he for a Hermitian one.
#define MATRIX_VECTOR(P, T, R, kind)                                                                                                    \
  ROUTINE(STREAMSIM_BLAS_GEMV(P##gemv, T), gemv(handle, trans, m, n, alpha, A, lda, x, incx, beta, y, incy))                            \
  ROUTINE(STREAMSIM_BLAS_GEMV_BATCHED(P##gemvBatched, T), gemv(handle, trans, m, n, alpha, A, lda, x, incx, beta, y, incy, batch))      \
  ROUTINE(STREAMSIM_BLAS_GEMV_STRIDED(P##gemvStridedBatched, T),                                                                        \
          gemv(handle, trans, m, n, alpha, {A, strideA}, lda, {x, strideX}, incx, beta, {y, strideY}, incy, batch))                     \
  ROUTINE(STREAMSIM_BLAS_SYMV(P##kind##mv, T), symv(handle, "?" #kind "mv", uplo, n, alpha, A, lda, x, incx, beta, y, incy))            \
  ROUTINE(STREAMSIM_BLAS_SYR(P##kind##r, T, R), syr(handle, "?" #kind "r", uplo, n, alpha, x, incx, A, lda))                            \
  ROUTINE(STREAMSIM_BLAS_SYR2(P##kind##r2, T), syr2(handle, "?" #kind "r2", uplo, n, alpha, x, incx, y, incy, A, lda))                  \
  TRMV(P, trmv, T)                                                                                                                      \
  TRMV(P, trsv, T)

MATRIX_VECTOR(S, float, float, sy)
MATRIX_VECTOR(D, double, double, sy)
MATRIX_VECTOR(C, cuComplex, float, he)
MATRIX_VECTOR(Z, cuDoubleComplex, double, he)
GER(S, ger, float)
GER(D, ger, double)
GER(C, geru, cuComplex)
GER(C, gerc, cuComplex)
GER(Z, geru, cuDoubleComplex)
GER(Z, gerc, cuDoubleComplex)
