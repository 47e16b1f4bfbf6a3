// cuBLAS and cuBLASLt. Matrices are written column after column, and each result was worked out by hand.
#include <cublasLt.h>
#include <cublas_v2.h>

#include "common.h"

static const float kOne = 1, kZero = 0, kTwo = 2;
constexpr cublasOperation_t kN = CUBLAS_OP_N, kT = CUBLAS_OP_T;
constexpr cublasFillMode_t kLower = CUBLAS_FILL_MODE_LOWER;

static cublasHandle_t newHandle(cudaStream_t stream = nullptr) {
  cublasHandle_t handle = nullptr;
  OK(cublasCreate(&handle));
  OK(cublasSetStream(handle, stream));
  return handle;
}

static float *floats(std::initializer_list<float> values) { return shared(values); }
static bool has(const float *x, std::initializer_list<float> values) { return holds(x, values); }
static cuComplex *asComplex(float *pairs) { return reinterpret_cast<cuComplex *>(pairs); }

BUG(handle_was_given_no_stream, "kernel .cublasSscal. on stream default") {
  cudaStream_t stream = newStream();
  float *x = floats({0, 0});
  cublasHandle_t handle = newHandle(fixed ? stream : nullptr);
  OK(cudaMemcpyAsync(x, floats({1, 2}), 2 * sizeof(float), cudaMemcpyDefault, stream));  // <-
  OK(cublasSscal(handle, 2, &kTwo, x, 1));                                               // <-
  CHECK(has(x, {2, 4}));
}

BUG(scalar_on_the_device_changes_too_soon, "race") {
  float *x = floats({1}), *alpha = floats({3});
  cublasHandle_t handle = newHandle();
  OK(cublasSetPointerMode(handle, fixed ? CUBLAS_POINTER_MODE_HOST : CUBLAS_POINTER_MODE_DEVICE));
  OK(cublasSscal(handle, 1, alpha, x, 1));  // <-
  *alpha = 5;                               // <-
  CHECK(has(x, {3}));
}

BUG(result_on_the_device_is_read_too_soon, "race") {
  float *x = floats({3, 4}), *result = floats({0});
  cublasHandle_t handle = newHandle(newStream());
  OK(cublasSetPointerMode(handle, fixed ? CUBLAS_POINTER_MODE_HOST : CUBLAS_POINTER_MODE_DEVICE));
  OK(cublasSnrm2(handle, 2, x, 1, result));  // <-
  CHECK(*result == 5);                       // <-
}

BUG(only_the_elements_of_a_routine_are_touched, "race on 4 bytes") {
  float *a = floats({2, 1, -1, -1, 3, -1}), *x = floats({1, -1, 1});
  OK(cublasStrmv(newHandle(), kLower, kN, CUBLAS_DIAG_UNIT, 2, a, 3, x, 2));  // <-
  a[0] = a[2] = a[3] = a[4] = x[1] = 7;
  if (!fixed) a[1] = 7;  // <-
  CHECK(has(x, {1, 7, 2}));
}

BUG(two_streams_share_a_workspace, "race") {
  float *x = floats({2}), *workspace = floats({0});
  for (int i = 0; i < 2; i++) {
    cublasHandle_t handle = newHandle(newStream());
    OK(cublasSetWorkspace(handle, fixed ? floats({0}) : workspace, sizeof(float)));
    OK(cublasSgemm(handle, kN, kN, 1, 1, 1, &kOne, x, 1, x, 1, &kZero, floats({0}), 1));  // <-
  }
}

BUG(array_of_a_batch_is_on_the_host, "fault.*not device, pinned or managed") {
  float *in[] = {floats({2}), floats({3})}, **out = shared({floats({0}), floats({0})}), *second = out[1];
  float **inputs = fixed ? shared({in[0], in[1]}) : in;
  OK(cublasSgemmBatched(newHandle(), kN, kN, 1, 1, 1, &kOne, inputs, 1, inputs, 1, &kZero, out, 1, 2));  // <-
  CHECK(has(second, {9}));
}

BUG(matrix_runs_past_its_allocation, "writes at offset 12 of an allocation of 12 bytes") {
  float *x = floats({1, 2, 3});
  OK(cublasSger(newHandle(), 1, 2, &kZero, nullptr, 1, nullptr, 1, x, fixed ? 2 : 3));  // <-
}

BUG(leading_dimension_is_too_small, "cublasSgemv.*leading dimension") {
  float *a = floats({1, 2, 3, 4}), *y = floats({1, 1});
  OK(cublasSgemv(newHandle(), kT, 2, 2, &kOne, a, fixed ? 2 : 1, a, 1, &kTwo, y, -1));  // <-
  CHECK(has(y, {13, 7}));
}

WORKS(routines_of_vectors) {
  cublasHandle_t handle = newHandle();
  float *x = floats({3, -1, -4, 2}), *y = floats({1, 2, 3, 4}), number = 0;
  int most = 0, least = 0;
  OK(cublasIsamax(handle, 4, x, 1, &most));
  OK(cublasIsamin(handle, 4, x, 1, &least));
  OK(cublasSasum(handle, 2, x, 2, &number));
  CHECK(most == 3 && least == 2 && number == 7);
  OK(cublasSdot(handle, 4, x, 1, y, -1, &number));
  CHECK(number == 3);
  cuComplex product = {};
  OK(cublasCdotc(handle, 1, asComplex(x), 1, asComplex(y), 1, &product));
  CHECK(product.x == 1 && product.y == 7);
  OK(cublasSaxpy(handle, 2, &kTwo, x, 1, y, 2));
  OK(cublasCsscal(handle, 1, &kTwo, asComplex(y), 1));
  OK(cublasSrot(handle, 1, x, 1, y, 1, &kZero, &kOne));
  OK(cublasSswap(handle, 1, x + 1, 1, y + 3, 1));
  CHECK(has(x, {14, 4, -4, 2}) && has(y, {-3, 4, 1, -1}));
  double *z = shared({3.0, 4.0, 0.0}), norm = 0;
  OK(cublasDznrm2(handle, 1, reinterpret_cast<cuDoubleComplex *>(z), 1, &norm));
  OK(cublasDcopy(handle, 1, z, 1, z + 2, 1));
  CHECK(norm == 5 && holds(z, {3.0, 4.0, 3.0}));
}

WORKS(routines_of_matrices) {
  cublasHandle_t handle = newHandle();
  float *a = floats({1, 2, 3, 4}), *b = floats({5, 6, 7, 8}), *c = floats({1, 1, 1, 1});
  OK(cublasSgemm(handle, kT, kN, 2, 2, 2, &kOne, a, 2, b, 2, &kTwo, c, 2));
  CHECK(has(c, {19, 41, 25, 55}));
  OK(cublasSsyrk(handle, kLower, kN, 2, 2, &kOne, a, 2, &kZero, c, 2));
  CHECK(has(c, {10, 14, 25, 20}));
  OK(cublasSsymm(handle, CUBLAS_SIDE_LEFT, kLower, 2, 2, &kOne, a, 2, b, 2, &kZero, c, 2));
  CHECK(has(c, {17, 34, 23, 46}));
  OK(cublasStrmm(handle, CUBLAS_SIDE_LEFT, kLower, kN, CUBLAS_DIAG_NON_UNIT, 2, 2, &kTwo, a, 2, b, 2, c, 2));
  CHECK(has(c, {10, 68, 14, 92}));
  OK(cublasStrsm(handle, CUBLAS_SIDE_LEFT, kLower, kN, CUBLAS_DIAG_NON_UNIT, 2, 2, &kOne, a, 2, c, 2));
  CHECK(has(c, {10, 12, 14, 16}));
  OK(cublasSgeam(handle, kT, kN, 2, 2, &kOne, a, 2, &kTwo, b, 2, c, 2));
  CHECK(has(c, {11, 15, 16, 20}));
  OK(cublasSdgmm(handle, CUBLAS_SIDE_RIGHT, 2, 2, a, 2, b, 2, c, 2));
  CHECK(has(c, {5, 10, 21, 28}));
  OK(cublasSsyr2(handle, kLower, 2, &kOne, a, 1, b, 1, c, 2));
  CHECK(has(c, {15, 26, 21, 52}));
  OK(cublasSgemmStridedBatched(handle, kN, kN, 1, 1, 2, &kOne, a, 1, 2, b, 2, 0, &kZero, c, 1, 3, 2));
  CHECK(has(c, {17, 26, 21, 39}));
  OK(cublasCherk(handle, kLower, kN, 1, 2, &kTwo, asComplex(a), 1, &kZero, asComplex(c), 1));
  CHECK(has(c, {60, 0}));
}

WORKS(products_of_narrow_types) {
  cublasHandle_t handle = newHandle();
  const auto square = [&](const void *one, void *x, cudaDataType in, void *result, cudaDataType out, cublasComputeType_t compute) {
    OK(cublasGemmEx(handle, kT, kN, 1, 1, 2, one, x, in, 2, x, in, 2, &kZero, result, out, 1, compute, CUBLAS_GEMM_DEFAULT));
  };
  const uint16_t halfOne = 0x3c00;
  const int wholeOne = 1;
  auto *halves = shared<uint16_t>({0xbe00, 0x4000, 0}), *brains = shared<uint16_t>({0x4180, 0x3f80, 0});
  auto *tiny = shared<uint16_t>({0x0c00, 0x0c00, 0}), *huge = shared<uint16_t>({0x5c00, 0, 0});
  auto *bytes = shared<int8_t>({-128, 3});
  int *whole = shared({0});
  square(&halfOne, halves, CUDA_R_16F, halves + 2, CUDA_R_16F, CUBLAS_COMPUTE_16F);  // -1.5 and 2 give 6.25
  square(&kOne, tiny, CUDA_R_16F, tiny + 2, CUDA_R_16F, CUBLAS_COMPUTE_32F);         // twice 2^-24, which is subnormal
  square(&kOne, huge, CUDA_R_16F, huge + 2, CUDA_R_16F, CUBLAS_COMPUTE_32F);         // 65536 overflows
  square(&kOne, brains, CUDA_R_16BF, brains + 2, CUDA_R_16BF, CUBLAS_COMPUTE_32F);   // 257 is a tie
  square(&wholeOne, bytes, CUDA_R_8I, whole, CUDA_R_32I, CUBLAS_COMPUTE_32I);
  CHECK(holds(whole, {16393}) && halves[2] == 0x4640 && tiny[2] == 2 && huge[2] == 0x7c00 && brains[2] == 0x4380);
}

// Multiplies two rows by a column, with an epilogue.
static void matmul(cublasLtEpilogue_t epilogue, float *d, float *bias, float *auxiliary) {
  cublasLtHandle_t handle = nullptr;
  cublasLtMatmulDesc_t operation = nullptr;
  cublasLtMatrixLayout_t square = nullptr, column = nullptr;
  const cublasLtOrder_t byRow = CUBLASLT_ORDER_ROW;
  const int64_t ld = 2;
  OK(cublasLtCreate(&handle));
  OK(cublasLtMatmulDescCreate(&operation, CUBLAS_COMPUTE_32F, CUDA_R_32F));
  OK(cublasLtMatmulDescSetAttribute(operation, CUBLASLT_MATMUL_DESC_EPILOGUE, &epilogue, sizeof epilogue));
  OK(cublasLtMatmulDescSetAttribute(operation, CUBLASLT_MATMUL_DESC_BIAS_POINTER, &bias, sizeof bias));
  OK(cublasLtMatmulDescSetAttribute(operation, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER, &auxiliary, sizeof auxiliary));
  OK(cublasLtMatmulDescSetAttribute(operation, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD, &ld, sizeof ld));
  OK(cublasLtMatrixLayoutCreate(&square, CUDA_R_32F, 2, 2, 2));
  OK(cublasLtMatrixLayoutSetAttribute(square, CUBLASLT_MATRIX_LAYOUT_ORDER, &byRow, sizeof byRow));
  OK(cublasLtMatrixLayoutCreate(&column, CUDA_R_32F, 2, 1, 2));
  OK(cublasLtMatmul(handle, operation, &kOne, floats({1, 2, -3, -4}), square, floats({5, 6}), column, &kZero, nullptr, column, d, column,
                    nullptr, nullptr, 0, newStream()));
  OK(cublasLtMatmulDescDestroy(operation));
}

BUG(epilogue_writes_more_than_the_result, "race") {
  float *d = floats({0, 0}), *bias = floats({-16, 39}), *auxiliary = floats({0, 0});
  matmul(CUBLASLT_EPILOGUE_RELU_BIAS, d, bias, nullptr);
  CHECK(has(d, {1, 0}));
  matmul(CUBLASLT_EPILOGUE_GELU_AUX_BIAS, d, bias, auxiliary);
  if (fixed) OK(cudaDeviceSynchronize());
  CHECK(auxiliary[0] == 1);  // <-
  CHECK(has(d + 1, {0}) && fabsf(d[0] - 0.841192F) < 1e-6);
  matmul(CUBLASLT_EPILOGUE_DGELU, d, nullptr, auxiliary);
  CHECK(has(d + 1, {-19.5}) && fabsf(d[0] - 17 * 1.082964F) < 1e-4);
  matmul(CUBLASLT_EPILOGUE_BGRADB, d, bias, nullptr);
  CHECK(has(bias, {11, 39}) && has(d, {17, -39}));
}

BUG(handle_is_made_during_a_capture, "cublasCreate(.|\n)*A48") {
  cudaStream_t stream = newStream();
  cudaGraph_t graph = nullptr;
  cublasHandle_t handle = fixed ? newHandle(stream) : nullptr;
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  if (!handle) OK(cublasCreate(&handle));  // <-
  OK(cudaStreamEndCapture(stream, &graph));
}

// The matrices are blocks of one with four rows, so the columns of each lie between those of the others.
BUG(result_overlaps_an_input, "the result overlaps an input") {
  float *x = floats({1, 0, 0, 0, 0, 1, 0, 0});
  OK(cublasSgemm(newHandle(), kN, kN, 2, 2, 2, &kTwo, x, 4, x, 4, &kZero, x + (fixed ? 2 : 1), 4));  // <-
  CHECK(has(x, {1, 0, 2, 0, 0, 1, 0, 2}));
}

BUG(results_of_a_batch_overlap, "overlap each other") {
  float *x = floats({1, 2}), *y = floats({0, 0, 0, 0});
  OK(cublasSgemmStridedBatched(newHandle(), kN, kN, 1, 2, 1, &kOne, x, 1, 1, x, 1, 0, &kZero, y, 2, fixed ? 1 : 2, 2));  // <-
  CHECK(has(y, {1, 2, 2, 4}));
}

BUG(pointer_is_misaligned, "not aligned") {
  auto *bytes = reinterpret_cast<char *>(floats({0, 1}));
  OK(cublasSscal(newHandle(), 1, &kTwo, reinterpret_cast<float *>(bytes + (fixed ? 4 : 2)), 1));  // <-
}

WORKS(handle_is_the_first_call) { newHandle(); }

BUG(pointer_is_the_hosts, "not device, pinned or managed memory") {
  float onTheHost = 1;
  OK(cublasSscal(newHandle(), 1, &kTwo, fixed ? floats({1}) : &onTheHost, 1));  // <-
}

BUG(workspace_is_too_small_for_the_algorithm, "smaller than the algorithm needs") {
  cublasLtHandle_t handle = nullptr;
  cublasLtMatmulDesc_t operation = nullptr;
  cublasLtMatrixLayout_t one = nullptr;
  cublasLtMatmulPreference_t preference = nullptr;
  cublasLtMatmulHeuristicResult_t best = {};
  const size_t offered = 16;
  int found = 0;
  OK(cublasLtCreate(&handle));
  OK(cublasLtMatmulDescCreate(&operation, CUBLAS_COMPUTE_32F, CUDA_R_32F));
  OK(cublasLtMatrixLayoutCreate(&one, CUDA_R_32F, 1, 1, 1));
  OK(cublasLtMatmulPreferenceCreate(&preference));
  OK(cublasLtMatmulPreferenceSetAttribute(preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, &offered, sizeof offered));
  OK(cublasLtMatmulAlgoGetHeuristic(handle, operation, one, one, one, one, preference, 1, &best, &found));
  float *x = floats({3}), *d = floats({0}), *workspace = fixed ? floats({0, 0, 0, 0}) : nullptr;
  OK(cublasLtMatmul(handle, operation, &kOne, x, one, x, one, &kZero, d, one, d, one, &best.algo, workspace, offered, nullptr));  // <-
  CHECK(has(d, {9}));
}
