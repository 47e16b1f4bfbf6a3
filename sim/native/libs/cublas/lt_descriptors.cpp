#include "lt_descriptors.h"

#include <string.h>

#include <type_traits>

#include "handle.h"

namespace streamsim::blas {
namespace {

// A Field is where a descriptor keeps an attribute. It is null for one that is not simulated.
struct Field {
  Field() = default;
  template <class T, class = std::enable_if_t<std::is_scalar_v<T>>>
  Field(T &value) : address(&value), size(sizeof value) {}  // NOLINT(bugprone-sizeof-expression): it may be a pointer

  void *address = nullptr;
  size_t size = 0;
};

Field fieldOf(cublasLtMatmulDescOpaque &d, cublasLtMatmulDescAttributes_t attribute) {
  switch (attribute) {
    case CUBLASLT_MATMUL_DESC_COMPUTE_TYPE: return d.compute;
    case CUBLASLT_MATMUL_DESC_SCALE_TYPE: return d.scale;
    case CUBLASLT_MATMUL_DESC_POINTER_MODE: return d.pointerMode;
    case CUBLASLT_MATMUL_DESC_TRANSA: return d.transa;
    case CUBLASLT_MATMUL_DESC_TRANSB: return d.transb;
    case CUBLASLT_MATMUL_DESC_TRANSC: return d.transc;
    case CUBLASLT_MATMUL_DESC_EPILOGUE: return d.epilogue;
    case CUBLASLT_MATMUL_DESC_BIAS_POINTER: return d.bias;
    case CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE: return d.biasStride;
    case CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE: return d.biasType;
    case CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER: return d.auxiliary;
    case CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD: return d.auxiliaryLd;
    case CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_BATCH_STRIDE: return d.auxiliaryStride;
    case CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_DATA_TYPE: return d.auxiliaryType;
    case CUBLASLT_MATMUL_DESC_SM_COUNT_TARGET: return d.processors;
    case CUBLASLT_MATMUL_DESC_FAST_ACCUM: return d.fastAccumulation;
    default: return {};
  }
}

Field fieldOf(cublasLtMatrixLayoutOpaque &d, cublasLtMatrixLayoutAttribute_t attribute) {
  switch (attribute) {
    case CUBLASLT_MATRIX_LAYOUT_TYPE: return d.type;
    case CUBLASLT_MATRIX_LAYOUT_ORDER: return d.order;
    case CUBLASLT_MATRIX_LAYOUT_ROWS: return d.rows;
    case CUBLASLT_MATRIX_LAYOUT_COLS: return d.columns;
    case CUBLASLT_MATRIX_LAYOUT_LD: return d.ld;
    case CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT: return d.batch;
    case CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET: return d.stride;
  }
  return {};
}

Field fieldOf(cublasLtMatmulPreferenceOpaque &d, cublasLtMatmulPreferenceAttributes_t attribute) {
  switch (attribute) {
    case CUBLASLT_MATMUL_PREF_SEARCH_MODE: return d.searchMode;
    case CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES: return d.workspaceSize;
    case CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK: return d.reductions;
    case CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES:
    case CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES:
    case CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES:
    case CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES: return d.alignments[attribute - CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES];
  }
  return {};
}

cublasStatus_t checkField(Field field, const void *value, size_t size) {
  CUBLAS_REQUIRE(field.address, "the attribute is not simulated", CUBLAS_STATUS_NOT_SUPPORTED);
  CUBLAS_REQUIRE(value && size == field.size, "the value is null, or has not the size of the attribute");
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t setField(Field field, const void *value, size_t size) {
  CUBLAS_TRY(checkField(field, value, size));
  streamsimLibraryAccess(value, size, false);
  memcpy(field.address, value, size);
  return CUBLAS_STATUS_SUCCESS;
}

// With a size of 0, it only says what the size is.
cublasStatus_t getField(Field field, void *value, size_t size, size_t *written) {
  if (written) store(written, field.size);
  if (size == 0 && written && field.address) return CUBLAS_STATUS_SUCCESS;
  CUBLAS_TRY(checkField(field, value, size));
  streamsimLibraryAccess(value, size, true);
  memcpy(value, field.address, size);
  return CUBLAS_STATUS_SUCCESS;
}

template <class Descriptor>
cublasStatus_t createDescriptor(Descriptor **descriptor, const Descriptor &value) {
  CUBLAS_REQUIRE(descriptor, "the output is null");
  store(descriptor, new Descriptor(value));
  return CUBLAS_STATUS_SUCCESS;
}

}  // namespace
}  // namespace streamsim::blas

using namespace streamsim::blas;

// As in cuBLASLt, a handle of cuBLAS's may serve as one of these.
cublasStatus_t cublasLtCreate(cublasLtHandle_t *handle) {
  LIBRARY_CALL;
  return cublasCreate(reinterpret_cast<cublasHandle_t *>(handle));
}

cublasStatus_t cublasLtDestroy(cublasLtHandle_t handle) {
  LIBRARY_CALL;
  return cublasDestroy(reinterpret_cast<cublasHandle_t>(handle));
}

size_t cublasLtGetVersion() { return CUBLAS_VERSION; }
const char *cublasLtGetStatusName(cublasStatus_t status) { return cublasGetStatusName(status); }
const char *cublasLtGetStatusString(cublasStatus_t status) { return cublasGetStatusString(status); }

cublasStatus_t cublasLtMatmulDescCreate(cublasLtMatmulDesc_t *descriptor, cublasComputeType_t compute, cudaDataType scale) {
  LIBRARY_CALL;
  return createDescriptor(descriptor, {compute, scale});
}

cublasStatus_t cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t *descriptor, cudaDataType type, uint64_t rows, uint64_t columns, int64_t ld) {
  LIBRARY_CALL;
  return createDescriptor(descriptor, {type, CUBLASLT_ORDER_COL, int64_t(rows), int64_t(columns), ld});
}

cublasStatus_t cublasLtMatmulPreferenceCreate(cublasLtMatmulPreference_t *descriptor) {
  LIBRARY_CALL;
  return createDescriptor(descriptor, {});
}

#define DESCRIPTOR(Kind, Attribute)                                                                                                  \
  cublasStatus_t cublasLt##Kind##Destroy(cublasLt##Kind##_t descriptor) {                                                            \
    LIBRARY_CALL;                                                                                                                    \
    delete descriptor;                                                                                                               \
    return CUBLAS_STATUS_SUCCESS;                                                                                                    \
  }                                                                                                                                  \
  cublasStatus_t cublasLt##Kind##SetAttribute(cublasLt##Kind##_t descriptor, Attribute attribute, const void *value, size_t size) {  \
    LIBRARY_CALL;                                                                                                                    \
    return descriptor ? setField(fieldOf(*descriptor, attribute), value, size) : reject("the descriptor is null");                   \
  }                                                                                                                                  \
  cublasStatus_t cublasLt##Kind##GetAttribute(cublasLt##Kind##_t descriptor, Attribute attribute, void *value, size_t size, size_t *written) { \
    LIBRARY_CALL;                                                                                                                    \
    return descriptor ? getField(fieldOf(*descriptor, attribute), value, size, written) : reject("the descriptor is null");          \
  }
DESCRIPTOR(MatmulDesc, cublasLtMatmulDescAttributes_t)
DESCRIPTOR(MatrixLayout, cublasLtMatrixLayoutAttribute_t)
DESCRIPTOR(MatmulPreference, cublasLtMatmulPreferenceAttributes_t)
