// Matrices of any type of element. A vector is a matrix of one column, and a scalar one of one element.
#pragma once

#include <vector>

#include "../library_call.h"
#include "cublas_api.h"

namespace streamsim::blas {

using Type = cudaDataType;

// A Number holds an element of any type exactly.
struct Number {
  double real = 0, imaginary = 0;

  bool isZero() const { return real == 0 && imaginary == 0; }
  Number operator+(Number other) const { return {real + other.real, imaginary + other.imaginary}; }
  Number operator*(Number other) const;
};

// Returns 0 for a type that is not simulated.
size_t sizeOf(Type type);
bool isComplex(Type type);
Number readElement(Type type, const void *element);
void writeElement(Type type, void *element, Number value);

// Which elements of a matrix a routine uses.
enum class Part { kAll, kLower, kUpper, kBelowDiagonal, kAboveDiagonal };

// Where each matrix of a batch is: a stride of elements from the last, or where an array on the device says.
struct Batched {
  int64_t stride = 0;
  bool indirect = false;
};
constexpr Batched kIndirect = {0, true};

struct Matrix {
  Type type = CUDA_R_32F;
  const void *address = nullptr;
  int64_t rows = 0, columns = 0;
  int64_t rowStep = 1, columnStep = 0;  // in elements
  Batched batched = {};
  Part part = Part::kAll;

  bool isEmpty() const { return rows <= 0 || columns <= 0; }
  Matrix transposed() const { return {type, address, columns, rows, columnStep, rowStep, batched}; }
  bool isAligned() const;
  // Returns one matrix of the batch.
  Matrix item(int64_t index) const;

  void *element(int64_t row, int64_t column) const;
  Number get(int64_t row, int64_t column) const { return readElement(type, element(row, column)); }
  void set(int64_t row, int64_t column, Number value) const { writeElement(type, element(row, column), value); }
  void assign(const Matrix &from) const;
};

// These report an overlap that is certain at the call. They pass over triangles, and over matrices that an array on the device names.
// The first compares the matrices of two batches that have the same index.
bool overlap(const Matrix &first, const Matrix &second, int64_t batch);
bool overlapsItself(const Matrix &matrices, int64_t batch);

// A Dense is a matrix in memory of its own, column after column.
class Dense {
 public:
  Dense(Type type, int64_t rows, int64_t columns);
  Dense(Type type, const Matrix &from) : Dense(type, from.rows, from.columns) { matrix_.assign(from); }
  Dense(const Dense &) = delete;
  Dense(Dense &&) = default;

  const Matrix &operator*() const { return matrix_; }
  const Matrix *operator->() const { return &matrix_; }

 private:
  std::vector<Number> room_;
  Matrix matrix_;
};

// A Scalar is read at the call if it is on the host, and when the work runs if it is on the device.
struct Scalar {
  Matrix onDevice;
  Number value;

  static Scalar of(Type type, const void *address, bool isOnDevice);
  bool isKnownZero() const { return onDevice.isEmpty() && value.isZero(); }
  Number get() const { return onDevice.isEmpty() ? value : onDevice.get(0, 0); }
};

// A Footprint is all the memory that some work touches.
class Footprint {
 public:
  void read(const Matrix &matrix, int64_t batch = 1) { add(matrix, batch, false); }
  void write(const Matrix &matrix, int64_t batch = 1) { add(matrix, batch, true); }
  void write(const void *bytes, size_t size) { operands_.push_back({uintptr_t(bytes), size, 1, 0, 1, 0, 0, 1}); }

  // Enqueues work whose run() then touches no more than this.
  template <class Work>
  cublasStatus_t enqueue(cudaStream_t stream, const Work &work) const {
    const auto compute = [](const void *closure) { static_cast<const Work *>(closure)->run(); };
    const cudaError_t error = streamsimEnqueueWork(stream, operands_.data(), operands_.size(), compute, &work, sizeof work);
    return error == cudaSuccess ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_EXECUTION_FAILED;
  }

 private:
  void add(const Matrix &matrix, int64_t batch, bool writes);

  std::vector<streamsimOperand> operands_;
};

}  // namespace streamsim::blas
