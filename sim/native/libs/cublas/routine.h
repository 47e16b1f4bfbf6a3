// A call of cuBLAS as one of BLAS. Fortran takes every argument by address, so one description serves all the types.
#pragma once

#include <type_traits>

#include "handle.h"

namespace streamsim::blas {

template <class T>
inline constexpr Type kTypeOf = CUDA_R_16F;
template <>
inline constexpr Type kTypeOf<int> = CUDA_R_32I;
template <>
inline constexpr Type kTypeOf<float> = CUDA_R_32F;
template <>
inline constexpr Type kTypeOf<double> = CUDA_R_64F;
template <>
inline constexpr Type kTypeOf<cuComplex> = CUDA_C_32F;
template <>
inline constexpr Type kTypeOf<cuDoubleComplex> = CUDA_C_64F;

// An Array is a pointer that the program has given, with the type of its elements.
struct Array {
  Array(const void *address, Type type, Batched batched = {}) : address(address), type(type), batched(batched) {}
  template <class T>
  Array(const T *address, int64_t stride = 0) : Array(address, kTypeOf<T>, {stride}) {}
  template <class T>
  Array(T *const *addresses) : Array(addresses, kTypeOf<std::remove_const_t<T>>, kIndirect) {}

  const void *address;
  Type type;
  Batched batched;
};

// A Computation is all that a routine needs when it runs.
struct Computation {
  struct Argument {
    enum Kind { kInteger, kScalar, kVector, kMatrix } kind = kInteger;
    bool isWritten = false;
    int integer = 0;  // or a letter
    Scalar scalar;
    Matrix matrix;
  };
  static constexpr size_t kMostArguments = 10;

  void *function = nullptr;
  // What is done in place of a function, for what BLAS lacks. It is given the arguments.
  Number (*own)(const Argument *) = nullptr;
  Type working = CUDA_R_32F;
  int batch = 1;
  Argument arguments[kMostArguments];
  size_t count = 0;
  Matrix initial;  // what the last argument is set to first
  Matrix result;

  void run() const;

 private:
  void runItem(int index) const;
};

// A Routine takes the arguments of a call in the order of BLAS, and keeps the first problem that they have.
class Routine {
 public:
  // In the name, a question mark stands for the letter of the type.
  Routine(cublasHandle_t handle, Type type, const char *name);
  Routine(cublasHandle_t handle, Number (*own)(const Computation::Argument *));

  Routine &option(cublasOperation_t trans) { return letter("NTC", trans); }
  Routine &option(cublasFillMode_t uplo) { return letter("LU", uplo); }
  Routine &option(cublasDiagType_t diag) { return letter("NU", diag); }
  Routine &option(cublasSideMode_t side) { return letter("LR", side); }
  Routine &size(int n);
  Routine &scalar(Array value);
  // If this scalar is 0 and on the host, the matrices and vectors that the routine would next read are not touched.
  Routine &factor(Array value);
  Routine &reads(Array x, int n, int step) { return vector(x, n, step, false); }
  Routine &writes(Array x, int n, int step) { return vector(x, n, step, true); }
  Routine &reads(Array a, int rows, int columns, int ld, Part part = Part::kAll) { return matrix(a, rows, columns, ld, part, false); }
  Routine &writes(Array a, int rows, int columns, int ld, Part part = Part::kAll) { return matrix(a, rows, columns, ld, part, true); }
  // The last matrix begins as a copy of this one.
  Routine &startingFrom(Array a, int ld);
  Routine &batch(int count);
  Routine &require(bool condition, const char *problem);
  // The last matrix, which is the result, must share no element with another.
  Routine &apart();
  // The work may use a workspace that the handle has been given.
  Routine &usingWorkspace();

  cublasStatus_t enqueue();
  // A result on the host has been set on return, since the call waits for its stream.
  cublasStatus_t enqueueFor(Array result);

 private:
  Routine(cublasHandle_t handle);
  Computation::Argument &add(Computation::Argument::Kind kind);
  Routine &letter(const char *letters, unsigned value);
  Routine &vector(Array x, int n, int step, bool isWritten);
  Routine &matrix(Array a, int rows, int columns, int ld, Part part, bool isWritten);

  cublasContext context_;
  cublasStatus_t status_;
  Computation work_;
  Footprint footprint_;
  bool skipsReads_ = false;
};

Part triangle(cublasFillMode_t uplo, cublasDiagType_t diag = CUBLAS_DIAG_NON_UNIT);

// Calls a Fortran routine that returns nothing with a list of addresses.
void callRoutine(void *function, std::vector<const void *> addresses);

}  // namespace streamsim::blas

// Defines a routine from its signature. Its body is one expression.
#define ROUTINE(signature, ...) \
  signature {                   \
    LIBRARY_CALL;               \
    return __VA_ARGS__;         \
  }
