// Level 1: the routines of vectors. A length that is not positive leaves them nothing to do.
#include <math.h>

#include "routine.h"

namespace streamsim::blas {
namespace {

int length(int n) { return n > 0 ? n : 0; }

// A routine of one vector also does nothing if the step is not positive.
int length(int n, int step) { return step > 0 ? length(n) : 0; }

cublasStatus_t reduce(Routine routine, int n, Array x, int incx, Array result) {
  return routine.size(length(n, incx)).reads(x, length(n, incx), incx).usingWorkspace().enqueueFor(result);
}

// BLAS has no such routine. The index counts from 1.
Number indexOfLeast(const Computation::Argument *arguments) {
  const Matrix &x = arguments[1].matrix;
  double index = 0, least = 0;
  for (int64_t i = 0; i < x.rows; i++) {
    const double size = fabs(x.get(i, 0).real) + fabs(x.get(i, 0).imaginary);
    if (i > 0 && !(size < least)) continue;
    index = double(i + 1);
    least = size;
  }
  return {index};
}

cublasStatus_t dot(cublasHandle_t handle, const char *name, int n, Array x, int incx, Array y, int incy, Array result) {
  return Routine(handle, x.type, name).size(length(n)).reads(x, n, incx).reads(y, n, incy).usingWorkspace().enqueueFor(result);
}

cublasStatus_t scale(cublasHandle_t handle, const char *name, int n, Array alpha, Array x, int incx) {
  return Routine(handle, x.type, name).size(length(n, incx)).scalar(alpha).writes(x, length(n, incx), incx).enqueue();
}

cublasStatus_t rotate(cublasHandle_t handle, const char *name, int n, Array x, int incx, Array y, int incy, Array c, Array s) {
  return Routine(handle, x.type, name).size(length(n)).writes(x, n, incx).writes(y, n, incy).scalar(c).scalar(s).enqueue();
}

}  // namespace
}  // namespace streamsim::blas

using namespace streamsim::blas;

#define REDUCTION(name, T, R, routine) ROUTINE(STREAMSIM_BLAS_REDUCE(name, T, R), reduce({handle, kTypeOf<T>, routine}, n, x, incx, result))
#define DOT(name, T, routine) ROUTINE(STREAMSIM_BLAS_DOT(name, T), dot(handle, routine, n, x, incx, y, incy, result))
#define SCAL(name, T, R, routine) ROUTINE(STREAMSIM_BLAS_SCAL(name, T, R), scale(handle, routine, n, alpha, x, incx))
#define ROT(name, T, R, routine) ROUTINE(STREAMSIM_BLAS_ROT(name, T, R), rotate(handle, routine, n, x, incx, y, incy, c, s))

#define VECTORS(P, p, T)                                                                                                       \
  REDUCTION(I##p##amax, T, int, "i?amax")                                                                                      \
  ROUTINE(STREAMSIM_BLAS_REDUCE(I##p##amin, T, int), reduce({handle, indexOfLeast}, n, x, incx, result))                       \
  SCAL(P##scal, T, T, "?scal")                                                                                                 \
  ROUTINE(STREAMSIM_BLAS_AXPY(P##axpy, T),                                                                                     \
          Routine(handle, kTypeOf<T>, "?axpy").size(length(n)).factor(alpha).reads(x, n, incx).writes(y, n, incy).enqueue())   \
  ROUTINE(STREAMSIM_BLAS_COPY(P##copy, T), Routine(handle, kTypeOf<T>, "?copy").size(length(n)).reads(x, n, incx).writes(y, n, incy).enqueue()) \
  ROUTINE(STREAMSIM_BLAS_SWAP(P##swap, T), Routine(handle, kTypeOf<T>, "?swap").size(length(n)).writes(x, n, incx).writes(y, n, incy).enqueue())

#define REAL_VECTORS(P, p, T)       \
  VECTORS(P, p, T)                  \
  REDUCTION(P##asum, T, T, "?asum") \
  REDUCTION(P##nrm2, T, T, "?nrm2") \
  DOT(P##dot, T, "?dot")            \
  ROT(P##rot, T, T, "?rot")

#define COMPLEX_VECTORS(P, p, T, Q, q, R) \
  VECTORS(P, p, T)                        \
  REDUCTION(Q##p##asum, T, R, #q "?asum") \
  REDUCTION(Q##p##nrm2, T, R, #q "?nrm2") \
  DOT(P##dotu, T, "?dotu")                \
  DOT(P##dotc, T, "?dotc")                \
  SCAL(P##q##scal, T, R, "?" #q "scal")   \
  ROT(P##q##rot, T, R, "?" #q "rot")

REAL_VECTORS(S, s, float)
REAL_VECTORS(D, d, double)
COMPLEX_VECTORS(C, c, cuComplex, S, s, float)
COMPLEX_VECTORS(Z, z, cuDoubleComplex, D, d, double)
