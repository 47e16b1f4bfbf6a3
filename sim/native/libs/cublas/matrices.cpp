// Level 3: the routines of several matrices.
#include "routine.h"

namespace streamsim::blas {
namespace {

// Adds a matrix that has so many rows and columns once the operation is applied to it.
void readsOperand(Routine &routine, cublasOperation_t trans, Array a, int rows, int columns, int ld) {
  routine.reads(a, trans == CUBLAS_OP_N ? rows : columns, trans == CUBLAS_OP_N ? columns : rows, ld);
}

struct Shape {
  cublasOperation_t transa, transb;
  int m, n, k;
};

cublasStatus_t gemm(cublasHandle_t handle, Shape shape, Array alpha, Array a, int lda, Array b, int ldb, Array beta, Array c, int ldc,
                    int batch = 1) {
  Routine routine(handle, alpha.type, "?gemm");
  routine.option(shape.transa).option(shape.transb).size(shape.m).size(shape.n).size(shape.k).factor(alpha);
  readsOperand(routine, shape.transa, a, shape.m, shape.k, lda);
  readsOperand(routine, shape.transb, b, shape.k, shape.n, ldb);
  return routine.scalar(beta).writes(c, shape.m, shape.n, ldc).batch(batch).apart().usingWorkspace().enqueue();
}

// The algorithm changes no more than the rounding.
cublasStatus_t gemmEx(cublasHandle_t handle, Shape shape, const void *alpha, Array a, int lda, Array b, int ldb, const void *beta, Array c,
                      int ldc, int batch, cublasComputeType_t compute, cublasGemmAlgo_t /*algorithm*/) {
  Type scale = CUDA_R_32F;
  CUBLAS_TRY(checkProduct(compute, a.type, b.type, c.type, &scale));
  return gemm(handle, shape, {alpha, scale}, a, lda, b, ldb, {beta, scale}, c, ldc, batch);
}

cublasStatus_t symm(cublasHandle_t handle, const char *name, cublasSideMode_t side, cublasFillMode_t uplo, int m, int n, Array alpha, Array a,
                    int lda, Array b, int ldb, Array beta, Array c, int ldc) {
  const int order = side == CUBLAS_SIDE_LEFT ? m : n;
  Routine routine(handle, a.type, name);
  routine.option(side).option(uplo).size(m).size(n).factor(alpha).reads(a, order, order, lda, triangle(uplo)).reads(b, m, n, ldb);
  return routine.scalar(beta).writes(c, m, n, ldc).apart().usingWorkspace().enqueue();
}

// Serves the updates of rank k, and with a second matrix those of rank 2k.
cublasStatus_t syrk(cublasHandle_t handle, const char *name, cublasFillMode_t uplo, cublasOperation_t trans, int n, int k, Array alpha, Array a,
                    int lda, const void *const *b, int ldb, Array beta, Array c, int ldc) {
  const cublasOperation_t refused = name[1] == 'h' ? CUBLAS_OP_T : CUBLAS_OP_C;
  Routine routine(handle, a.type, name);
  routine.require(!isComplex(a.type) || trans != refused, "the operation does not fit the kind of matrix");
  routine.option(uplo).option(trans).size(n).size(k).factor(alpha);
  readsOperand(routine, trans, a, n, k, lda);
  if (b) readsOperand(routine, trans, {*b, a.type}, n, k, ldb);
  return routine.scalar(beta).writes(c, n, n, ldc, triangle(uplo)).usingWorkspace().enqueue();
}

struct Triangular {
  cublasSideMode_t side;
  cublasFillMode_t uplo;
  cublasOperation_t trans;
  cublasDiagType_t diag;
  int m, n;
};

Routine triangular(cublasHandle_t handle, const char *name, Triangular t, Array alpha, Array a, int lda, Array b, int ldb) {
  const int order = t.side == CUBLAS_SIDE_LEFT ? t.m : t.n;
  Routine routine(handle, a.type, name);
  routine.option(t.side).option(t.uplo).option(t.trans).option(t.diag).size(t.m).size(t.n).factor(alpha);
  return routine.reads(a, order, order, lda, triangle(t.uplo, t.diag)).writes(b, t.m, t.n, ldb).usingWorkspace();
}

// Returns an element of a matrix under an operation's letter, times a scalar. If that is 0, the matrix is not read.
Number term(const Computation::Argument &letter, Number scalar, const Matrix &a, int64_t row, int64_t column) {
  if (scalar.isZero()) return {};
  const Number value = (letter.integer == 'N' ? a : a.transposed()).get(row, column);
  return scalar * Number{value.real, letter.integer == 'C' ? -value.imaginary : value.imaginary};
}

cublasStatus_t geam(cublasHandle_t handle, Shape shape, Array alpha, Array a, int lda, Array beta, Array b, int ldb, Array c, int ldc) {
  Routine routine(handle, [](const Computation::Argument *arguments) {
    const Number alpha = arguments[4].scalar.get(), beta = arguments[6].scalar.get();
    const Matrix &a = arguments[5].matrix, &b = arguments[7].matrix, &c = arguments[8].matrix;
    for (int64_t j = 0; j < c.columns; j++) {
      for (int64_t i = 0; i < c.rows; i++) c.set(i, j, term(arguments[0], alpha, a, i, j) + term(arguments[1], beta, b, i, j));
    }
    return Number{};
  });
  const bool fitsA = a.address != c.address || (shape.transa == CUBLAS_OP_N && lda == ldc);
  const bool fitsB = b.address != c.address || (shape.transb == CUBLAS_OP_N && ldb == ldc);
  routine.require((fitsA && fitsB) || !c.address, "a matrix that is also the result must not be transposed, and needs its leading dimension");
  routine.option(shape.transa).option(shape.transb).size(shape.m).size(shape.n).factor(alpha);
  readsOperand(routine, shape.transa, a, shape.m, shape.n, lda);
  readsOperand(routine.factor(beta), shape.transb, b, shape.m, shape.n, ldb);
  return routine.writes(c, shape.m, shape.n, ldc).enqueue();
}

cublasStatus_t dgmm(cublasHandle_t handle, cublasSideMode_t side, int m, int n, Array a, int lda, Array x, int incx, Array c, int ldc) {
  Routine routine(handle, [](const Computation::Argument *arguments) {
    const Matrix &a = arguments[3].matrix, &x = arguments[4].matrix, &c = arguments[5].matrix;
    for (int64_t j = 0; j < c.columns; j++) {
      for (int64_t i = 0; i < c.rows; i++) c.set(i, j, a.get(i, j) * x.get(arguments[0].integer == 'L' ? i : j, 0));
    }
    return Number{};
  });
  return routine.option(side).size(m).size(n).reads(a, m, n, lda).reads(x, side == CUBLAS_SIDE_LEFT ? m : n, incx).writes(c, m, n, ldc).enqueue();
}

}  // namespace
}  // namespace streamsim::blas

using namespace streamsim::blas;

#define SHAPE Shape{transa, transb, m, n, k}
#define TRIANGULAR Triangular{side, uplo, trans, diag, m, n}

#define GEMM(name, T) ROUTINE(STREAMSIM_BLAS_GEMM(name, T), gemm(handle, SHAPE, alpha, A, lda, B, ldb, beta, C, ldc))
#define GEMMS(P, T)                                                                                                       \
  GEMM(P##gemm, T)                                                                                                        \
  ROUTINE(STREAMSIM_BLAS_GEMM_BATCHED(P##gemmBatched, T), gemm(handle, SHAPE, alpha, A, lda, B, ldb, beta, C, ldc, batch)) \
  ROUTINE(STREAMSIM_BLAS_GEMM_STRIDED(P##gemmStridedBatched, T),                                                          \
          gemm(handle, SHAPE, alpha, {A, strideA}, lda, {B, strideB}, ldb, beta, {C, strideC}, ldc, batch))

// The kind of matrix is sy for a symmetric one, and he for a Hermitian one.
#define SYMMETRIC(P, T, R, kind)                                                                                                            \
  ROUTINE(STREAMSIM_BLAS_SYMM(P##kind##mm, T), symm(handle, "?" #kind "mm", side, uplo, m, n, alpha, A, lda, B, ldb, beta, C, ldc))         \
  ROUTINE(STREAMSIM_BLAS_SYRK(P##kind##rk, T, R), syrk(handle, "?" #kind "rk", uplo, trans, n, k, alpha, A, lda, nullptr, 0, beta, C, ldc)) \
  ROUTINE(STREAMSIM_BLAS_SYR2K(P##kind##r2k, T, R),                                                                                         \
          syrk(handle, "?" #kind "r2k", uplo, trans, n, k, alpha, A, lda, reinterpret_cast<const void *const *>(&B), ldb, beta, C, ldc))

#define MATRICES(P, T)                                                                                                                    \
  GEMMS(P, T)                                                                                                                             \
  SYMMETRIC(P, T, T, sy)                                                                                                                  \
  ROUTINE(STREAMSIM_BLAS_TRMM(P##trmm, T), triangular(handle, "?trmm", TRIANGULAR, alpha, A, lda, C, ldc).startingFrom(B, ldb).enqueue()) \
  ROUTINE(STREAMSIM_BLAS_TRSM(P##trsm, T), triangular(handle, "?trsm", TRIANGULAR, alpha, A, lda, B, ldb).enqueue())                      \
  ROUTINE(STREAMSIM_BLAS_TRSM_BATCHED(P##trsmBatched, T), triangular(handle, "?trsm", TRIANGULAR, alpha, A, lda, B, ldb).batch(batch).enqueue()) \
  ROUTINE(STREAMSIM_BLAS_GEAM(P##geam, T), geam(handle, {transa, transb, m, n, 0}, alpha, A, lda, beta, B, ldb, C, ldc))                  \
  ROUTINE(STREAMSIM_BLAS_DGMM(P##dgmm, T), dgmm(handle, side, m, n, A, lda, x, incx, C, ldc))

MATRICES(S, float)
MATRICES(D, double)
MATRICES(C, cuComplex)
MATRICES(Z, cuDoubleComplex)
SYMMETRIC(C, cuComplex, float, he)
SYMMETRIC(Z, cuDoubleComplex, double, he)
GEMM(Cgemm3m, cuComplex)
GEMM(Zgemm3m, cuDoubleComplex)
GEMMS(H, __half)

ROUTINE(STREAMSIM_BLAS_GEMM_EX(GemmEx, cublasComputeType_t),
        gemmEx(handle, SHAPE, alpha, {A, typeA}, lda, {B, typeB}, ldb, beta, {C, typeC}, ldc, 1, compute, algorithm))
ROUTINE(STREAMSIM_BLAS_GEMM_BATCHED_EX(GemmBatchedEx, cublasComputeType_t),
        gemmEx(handle, SHAPE, alpha, {A, typeA, kIndirect}, lda, {B, typeB, kIndirect}, ldb, beta, {C, typeC, kIndirect}, ldc, batch, compute,
               algorithm))
ROUTINE(STREAMSIM_BLAS_GEMM_STRIDED_EX(GemmStridedBatchedEx, cublasComputeType_t),
        gemmEx(handle, SHAPE, alpha, {A, typeA, {strideA}}, lda, {B, typeB, {strideB}}, ldb, beta, {C, typeC, {strideC}}, ldc, batch, compute,
               algorithm))
ROUTINE(STREAMSIM_BLAS_SGEMM_EX,
        gemmEx(handle, SHAPE, alpha, {A, typeA}, lda, {B, typeB}, ldb, beta, {C, typeC}, ldc, 1, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT))
