// cuBLASLt's product: D = epilogue(alpha op(A) op(B) + beta C).
#include <math.h>

#include "lt_descriptors.h"
#include "routine.h"

namespace streamsim::blas {
namespace {

// An epilogue's number is a sum of these.
enum Step { kRelu = 2, kBias = 4, kSumsResult = 16, kGelu = 32, kGeluSlope = 64, kAuxiliary = 128, kSumsA = 256, kSumsB = 512 };

// cuBLASLt documents GELU by this approximation.
constexpr double kGeluScale = 0.7978845608028654, kGeluCube = 0.044715;

double geluTanh(double x) { return tanh(kGeluScale * (x + kGeluCube * x * x * x)); }
double gelu(double x) { return x / 2 * (1 + geluTanh(x)); }

double geluSlope(double x) {
  const double t = geluTanh(x);
  return (1 + t) / 2 + x / 2 * (1 - t * t) * kGeluScale * (1 + 3 * kGeluCube * x * x);
}

void sumRows(const Matrix &sums, const Matrix &matrix) {
  for (int64_t i = 0; i < matrix.rows; i++) {
    Number sum;
    for (int64_t j = 0; j < matrix.columns; j++) sum = sum + matrix.get(i, j);
    sums.set(i, 0, sum);
  }
}

// A Matmul has its matrices as the operations leave them. Those that it does not touch are empty.
struct Matmul {
  void *gemm = nullptr;
  Type working = CUDA_R_32F;
  int batch = 1, steps = 0;
  bool conjugatesA = false, conjugatesB = false;
  Scalar alpha, beta;
  Matrix a, b, c, d, bias, auxiliary;

  bool has(int step) const { return (steps & step) != 0; }

  void run() const {
    for (int index = 0; index < batch; index++) {
      const Dense product = multiply(index);
      if (has(kRelu | kBias | kGelu | kGeluSlope)) finish(*product, bias.item(index), auxiliary.item(index));
      d.item(index).assign(*product);
      if (has(kSumsResult)) sumRows(bias.item(index), *product);
      if (has(kSumsA)) sumRows(bias.item(index), a.item(index));
      if (has(kSumsB)) sumRows(bias.item(index), b.item(index).transposed());
    }
  }

  Dense multiply(int index) const {
    const Dense left(working, conjugatesA ? a.item(index).transposed() : a.item(index));
    const Dense right(working, conjugatesB ? b.item(index).transposed() : b.item(index));
    const Dense scalars(working, 2, 1);
    scalars->set(0, 0, alpha.get());
    scalars->set(1, 0, beta.get());
    Dense product(working, d.rows, d.columns);
    product->assign(c.item(index));
    const int m = int(d.rows), n = int(d.columns), k = int(a.columns), lda = int(left->columnStep), ldb = int(right->columnStep);
    callRoutine(gemm, {conjugatesA ? "C" : "N", conjugatesB ? "C" : "N", &m, &n, &k, scalars->element(0, 0), left->address, &lda,
                       right->address, &ldb, scalars->element(1, 0), product->address, &m});
    return product;
  }

  void finish(const Matrix &product, const Matrix &ownBias, const Matrix &ownAuxiliary) const {
    for (int64_t j = 0; j < product.columns; j++) {
      for (int64_t i = 0; i < product.rows; i++) {
        double value = product.get(i, j).real + (has(kBias) ? ownBias.get(i, 0).real : 0);
        if (has(kGelu) && has(kAuxiliary)) ownAuxiliary.set(i, j, {value});
        if (has(kGelu)) value = gelu(value);
        if (has(kRelu)) value = fmax(value, 0);
        if (has(kGeluSlope)) value *= geluSlope(ownAuxiliary.get(i, j).real);
        product.set(i, j, {value});
      }
    }
  }
};

cublasStatus_t describe(Matrix &matrix, const void *address, cublasLtMatrixLayout_t layout, cublasOperation_t trans, int batch) {
  CUBLAS_REQUIRE(layout, "a layout is null");
  CUBLAS_REQUIRE(layout->order <= CUBLASLT_ORDER_ROW, "only layouts by column or by row are simulated", CUBLAS_STATUS_NOT_SUPPORTED);
  const bool byColumn = layout->order == CUBLASLT_ORDER_COL;
  CUBLAS_REQUIRE(uint64_t(layout->rows) <= INT32_MAX && uint64_t(layout->columns) <= INT32_MAX, "a matrix has too many rows or columns");
  CUBLAS_REQUIRE(layout->ld >= (byColumn ? layout->rows : layout->columns), "a leading dimension is too small for its matrix");
  CUBLAS_REQUIRE(unsigned(trans) <= CUBLAS_OP_C, "an operation is unknown");
  CUBLAS_REQUIRE(layout->batch == batch, "the layouts differ in the sizes of their batches");
  matrix = {layout->type, address, layout->rows, layout->columns, byColumn ? 1 : layout->ld, byColumn ? layout->ld : 1, {layout->stride}};
  CUBLAS_REQUIRE(matrix.isAligned(), "a pointer is not aligned for its elements");
  if (trans != CUBLAS_OP_N) matrix = matrix.transposed();
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t describeEpilogue(Matmul &work, const cublasLtMatmulDescOpaque &operation) {
  work.steps = operation.epilogue;
  const bool usesMask = work.has(kAuxiliary) && !work.has(kGelu | kGeluSlope);
  CUBLAS_REQUIRE(!usesMask, "the epilogues with a mask of ReLU are not simulated", CUBLAS_STATUS_NOT_SUPPORTED);
  CUBLAS_REQUIRE(!isComplex(work.working) || work.steps == CUBLASLT_EPILOGUE_DEFAULT, "complex matrices have no epilogue", CUBLAS_STATUS_NOT_SUPPORTED);
  const auto typeOr = [&](int32_t given) { return given < 0 ? work.d.type : Type(given); };
  if (work.has(kBias | kSumsResult | kSumsA | kSumsB)) {
    work.bias = {typeOr(operation.biasType), operation.bias, work.has(kSumsB) ? work.d.columns : work.d.rows, 1, 1, 0, {operation.biasStride}};
  }
  if (work.has(kAuxiliary)) {
    CUBLAS_REQUIRE(operation.auxiliaryLd >= work.d.rows, "the auxiliary leading dimension is less than the rows of the result");
    work.auxiliary = {typeOr(operation.auxiliaryType), operation.auxiliary, work.d.rows, work.d.columns, 1, operation.auxiliaryLd,
                      {operation.auxiliaryStride}};
  }
  CUBLAS_REQUIRE(sizeOf(work.bias.type) != 0 && sizeOf(work.auxiliary.type) != 0, "a type of the epilogue's is not simulated",
                 CUBLAS_STATUS_NOT_SUPPORTED);
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t checkShapes(Matmul &work, const cublasLtMatmulDescOpaque &operation) {
  const Matrix &a = work.a, &b = work.b, &c = work.c, &d = work.d;
  CUBLAS_REQUIRE(a.rows == d.rows && b.columns == d.columns && a.columns == b.rows && c.rows == d.rows && c.columns == d.columns,
                 "the sizes of the matrices do not fit each other");
  Type scale = CUDA_R_32F;
  CUBLAS_TRY(checkProduct(operation.compute, a.type, b.type, d.type, &scale));
  CUBLAS_REQUIRE(scale == operation.scale && c.type == d.type && operation.transc == CUBLAS_OP_N,
                 "the scale's type must be the computation's, and C must have D's type and not be transposed", CUBLAS_STATUS_NOT_SUPPORTED);
  work.working = workingType(scale);
  work.gemm = findRoutine(work.working, "?gemm");
  work.conjugatesA = operation.transa == CUBLAS_OP_C;
  work.conjugatesB = operation.transb == CUBLAS_OP_C;
  return describeEpilogue(work, operation);
}

Footprint footprintOf(const Matmul &work) {
  Footprint footprint;
  footprint.read(work.alpha.onDevice);
  footprint.read(work.beta.onDevice);
  for (const Matrix *input : {&work.a, &work.b, &work.c, &work.bias, &work.auxiliary}) footprint.read(*input, work.batch);
  footprint.write(work.d, work.batch);
  if (!work.has(kBias)) footprint.write(work.bias, work.batch);
  if (work.has(kGelu)) footprint.write(work.auxiliary, work.batch);
  return footprint;
}

}  // namespace
}  // namespace streamsim::blas

using namespace streamsim;
using namespace streamsim::blas;

// There is one algorithm. It asks for some of the workspace that is on offer, as a real one may, and its first word is that size.
cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t handle, cublasLtMatmulDesc_t operation, cublasLtMatrixLayout_t layoutA,
                                              cublasLtMatrixLayout_t layoutB, cublasLtMatrixLayout_t layoutC, cublasLtMatrixLayout_t layoutD,
                                              cublasLtMatmulPreference_t preference, int wanted, cublasLtMatmulHeuristicResult_t results[],
                                              int *found) {
  LIBRARY_CALL;
  CUBLAS_TRY(checkHandle(reinterpret_cast<cublasHandle_t>(handle)));
  CUBLAS_REQUIRE(operation && layoutA && layoutB && layoutC && layoutD && preference && results && found, "an argument is null");
  CUBLAS_REQUIRE(wanted > 0, "no algorithm is asked for");
  constexpr size_t kWorkspace = 1 << 20;
  const size_t needed = preference->workspaceSize < kWorkspace ? preference->workspaceSize : kWorkspace;
  store(results, {{{needed}}, needed, CUBLAS_STATUS_SUCCESS, 1, {}});
  store(found, 1);
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t handle, cublasLtMatmulDesc_t operation, const void *alpha, const void *A,
                              cublasLtMatrixLayout_t layoutA, const void *B, cublasLtMatrixLayout_t layoutB, const void *beta, const void *C,
                              cublasLtMatrixLayout_t layoutC, void *D, cublasLtMatrixLayout_t layoutD, const cublasLtMatmulAlgo_t *algorithm,
                              void *workspace, size_t workspaceSize, cudaStream_t stream) {
  LIBRARY_CALL;
  CUBLAS_TRY(checkHandle(reinterpret_cast<cublasHandle_t>(handle)));
  CUBLAS_REQUIRE(operation && alpha && beta && layoutD, "the descriptor, a scalar or a layout is null");
  CUBLAS_REQUIRE(operation->pointerMode <= CUBLASLT_POINTER_MODE_DEVICE, "vectors of scalars are not simulated", CUBLAS_STATUS_NOT_SUPPORTED);
  CUBLAS_REQUIRE(!algorithm || load(algorithm).data[0] <= (workspace ? workspaceSize : 0), "the workspace is smaller than the algorithm needs");
  CUBLAS_REQUIRE(uintptr_t(workspace) % 16 == 0, "the workspace is not aligned");
  Matmul work;
  work.batch = layoutD->batch;
  CUBLAS_TRY(describe(work.a, A, layoutA, operation->transa, work.batch));
  CUBLAS_TRY(describe(work.b, B, layoutB, operation->transb, work.batch));
  CUBLAS_TRY(describe(work.c, C, layoutC ? layoutC : layoutD, CUBLAS_OP_N, work.batch));
  CUBLAS_TRY(describe(work.d, D, layoutD, CUBLAS_OP_N, work.batch));
  CUBLAS_TRY(checkShapes(work, *operation));
  const bool onDevice = operation->pointerMode == CUBLASLT_POINTER_MODE_DEVICE;
  work.alpha = Scalar::of(operation->scale, alpha, onDevice);
  work.beta = Scalar::of(operation->scale, beta, onDevice);
  if (work.beta.isKnownZero() || (onDevice && !C)) work.c = {};
  if (work.d.isEmpty() || work.batch <= 0) return CUBLAS_STATUS_SUCCESS;
  CUBLAS_REQUIRE(!overlap(work.d, work.a, work.batch) && !overlap(work.d, work.b, work.batch), "the result overlaps A or B");
  CUBLAS_REQUIRE(!overlapsItself(work.d, work.batch), "the results of the batch overlap each other");
  Footprint footprint = footprintOf(work);
  if (workspace) footprint.write(workspace, workspaceSize);
  return footprint.enqueue(stream, work);
}
