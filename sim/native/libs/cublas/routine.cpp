#include "routine.h"

#include <string.h>

namespace streamsim::blas {
namespace {

// Fortran also takes the length of each letter, after the other arguments. A routine ignores what it does not take.
template <class Result>
Result callFortran(void *function, std::vector<const void *> &a) {
  using P = const void *;
  a.resize(16, reinterpret_cast<P>(1));
  return reinterpret_cast<Result (*)(P, P, P, P, P, P, P, P, P, P, P, P, P, P, P, P)>(function)(
      a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11], a[12], a[13], a[14], a[15]);
}

template <class T>
struct Complex {
  T real, imaginary;
};

// A structure of two numbers is returned as a complex number is.
Number callForResult(void *function, Type type, std::vector<const void *> addresses) {
  switch (type) {
    case CUDA_R_32I: return {double(callFortran<int>(function, addresses))};
    case CUDA_R_32F: return {callFortran<float>(function, addresses)};
    case CUDA_R_64F: return {callFortran<double>(function, addresses)};
    case CUDA_C_64F: return callFortran<Number>(function, addresses);
    default: {
      const auto result = callFortran<Complex<float>>(function, addresses);
      return {result.real, result.imaginary};
    }
  }
}

// A Fortran holds the arguments of one call. Those of a type that BLAS lacks are copied into the working one.
class Fortran {
 public:
  explicit Fortran(Type working) : working_(working) { integers_.reserve(Computation::kMostArguments); }

  void add(const Computation::Argument &argument) {
    const Matrix &matrix = argument.matrix;
    if (argument.kind == Computation::Argument::kInteger) return addInteger(argument.integer);
    if (argument.kind == Computation::Argument::kScalar) {
      // A real scalar is the start of a complex one.
      const Matrix &copy = *copies_.emplace_back(working_, 1, 1);
      copy.set(0, 0, argument.scalar.get());
      return addresses_.push_back(copy.address);
    }
    const bool isCopied = matrix.type != working_ && !matrix.isEmpty();
    const Matrix given = isCopied ? *copies_.emplace_back(working_, matrix) : matrix;
    if (isCopied && argument.isWritten) outputs_.push_back({matrix, given});
    addresses_.push_back(given.address);
    addInteger(int(argument.kind == Computation::Argument::kVector ? given.rowStep : given.columnStep));
  }

  void copyBack() const {
    for (const Output &output : outputs_) output.matrix.assign(output.copy);
  }

  const std::vector<const void *> &addresses() const { return addresses_; }

 private:
  struct Output {
    Matrix matrix, copy;
  };

  void addInteger(int value) { addresses_.push_back(&integers_.emplace_back(value)); }

  Type working_;
  std::vector<const void *> addresses_;
  std::vector<int> integers_;
  std::vector<Dense> copies_;
  std::vector<Output> outputs_;
};

}  // namespace

void callRoutine(void *function, std::vector<const void *> addresses) { callFortran<void>(function, addresses); }

void Computation::run() const {
  for (int index = 0; index < batch; index++) runItem(index);
}

void Computation::runItem(int index) const {
  Argument item[kMostArguments];
  for (size_t i = 0; i < count; i++) {
    item[i] = arguments[i];
    item[i].matrix = arguments[i].matrix.item(index);
  }
  item[count - 1].matrix.assign(initial);
  Number value;
  if (own) {
    value = own(item);
  } else {
    Fortran call(working);
    for (size_t i = 0; i < count; i++) call.add(item[i]);
    if (result.isEmpty()) {
      callRoutine(function, call.addresses());
    } else {
      value = callForResult(function, result.type, call.addresses());
    }
    call.copyBack();
  }
  if (!result.isEmpty()) result.set(0, 0, value);
}

Routine::Routine(cublasHandle_t handle) : status_(checkHandle(handle)) {
  if (status_ != CUBLAS_STATUS_SUCCESS) return;
  context_ = *handle;
  int current = 0;
  if (cudaGetDevice(&current) != cudaSuccess) status_ = CUBLAS_STATUS_EXECUTION_FAILED;
  require(current == context_.device, "the handle was made when another device was current");
}

Routine::Routine(cublasHandle_t handle, Type type, const char *name) : Routine(handle) {
  work_.working = workingType(type);
  work_.function = findRoutine(work_.working, name);
  require(work_.function, "libblas.so.3 lacks this routine");
}

Routine::Routine(cublasHandle_t handle, Number (*own)(const Computation::Argument *)) : Routine(handle) { work_.own = own; }

Routine &Routine::require(bool condition, const char *problem) {
  if (!condition && status_ == CUBLAS_STATUS_SUCCESS) status_ = reject(problem);
  return *this;
}

Computation::Argument &Routine::add(Computation::Argument::Kind kind) {
  Computation::Argument &argument = work_.arguments[work_.count++];
  argument.kind = kind;
  return argument;
}

Routine &Routine::letter(const char *letters, unsigned value) {
  const bool isKnown = value < strlen(letters);
  add(Computation::Argument::kInteger).integer = isKnown ? letters[value] : 0;
  return require(isKnown, "an operation, a fill mode, a diagonal or a side is not one that the call takes");
}

Routine &Routine::size(int n) {
  add(Computation::Argument::kInteger).integer = n;
  return require(n >= 0, "a size is negative");
}

Routine &Routine::scalar(Array value) {
  Scalar &scalar = add(Computation::Argument::kScalar).scalar;
  if (value.address) scalar = Scalar::of(value.type, value.address, context_.pointerMode == CUBLAS_POINTER_MODE_DEVICE);
  footprint_.read(scalar.onDevice);
  return require(value.address, "a scalar is null");
}

Routine &Routine::factor(Array value) {
  scalar(value);
  skipsReads_ = work_.arguments[work_.count - 1].scalar.isKnownZero();
  return *this;
}

Routine &Routine::vector(Array x, int n, int step, bool isWritten) {
  Computation::Argument &argument = add(Computation::Argument::kVector);
  argument.isWritten = isWritten;
  argument.matrix = {x.type, x.address, isWritten || !skipsReads_ ? n : 0, 1, step, 0, x.batched};
  return *this;
}

Routine &Routine::matrix(Array a, int rows, int columns, int ld, Part part, bool isWritten) {
  Computation::Argument &argument = add(Computation::Argument::kMatrix);
  argument.isWritten = isWritten;
  argument.matrix = {a.type, a.address, isWritten || !skipsReads_ ? rows : 0, columns, 1, ld, a.batched, part};
  return require(ld >= rows && ld >= 1, "a leading dimension is less than the rows of its matrix");
}

Routine &Routine::startingFrom(Array a, int ld) {
  const Matrix &last = work_.arguments[work_.count - 1].matrix;
  if (!skipsReads_) work_.initial = {a.type, a.address, last.rows, last.columns, 1, ld};
  footprint_.read(work_.initial);
  return require(ld >= last.rows && ld >= 1, "a leading dimension is less than the rows of its matrix");
}

Routine &Routine::batch(int count) {
  work_.batch = count;
  return require(count >= 0, "the size of the batch is negative");
}

Routine &Routine::apart() {
  const Matrix &result = work_.arguments[work_.count - 1].matrix;
  for (size_t i = 0; i + 1 < work_.count; i++) require(!overlap(result, work_.arguments[i].matrix, work_.batch), "the result overlaps an input");
  return require(!overlapsItself(result, work_.batch), "the results of the batch overlap each other");
}

Routine &Routine::usingWorkspace() {
  footprint_.write(context_.workspace, context_.workspaceSize);
  return *this;
}

cublasStatus_t Routine::enqueue() {
  bool hasOutput = !work_.result.isEmpty();
  for (const Computation::Argument &argument : work_.arguments) {
    require(argument.matrix.isAligned(), "a pointer is not aligned for its elements");
    if (argument.isWritten) {
      hasOutput = hasOutput || !argument.matrix.isEmpty();
      footprint_.write(argument.matrix, work_.batch);
    } else {
      footprint_.read(argument.matrix, work_.batch);
    }
  }
  if (status_ != CUBLAS_STATUS_SUCCESS || !hasOutput || work_.batch == 0) return status_;
  return footprint_.enqueue(context_.stream, work_);
}

cublasStatus_t Routine::enqueueFor(Array result) {
  require(result.address, "the result is null");
  work_.result = {result.type, result.address, 1, 1};
  if (context_.pointerMode == CUBLAS_POINTER_MODE_DEVICE) {
    footprint_.write(work_.result);
    return enqueue();
  }
  CUBLAS_TRY(status_);
  auto *value = new Number;
  work_.result.address = value;
  // After a failure the work may yet run, so the value stays.
  CUBLAS_TRY(enqueue());
  if (cudaStreamSynchronize(context_.stream) != cudaSuccess) return CUBLAS_STATUS_EXECUTION_FAILED;
  streamsimLibraryAccess(result.address, sizeOf(result.type), true);
  memcpy(const_cast<void *>(result.address), value, sizeOf(result.type));
  delete value;
  return CUBLAS_STATUS_SUCCESS;
}

Part triangle(cublasFillMode_t uplo, cublasDiagType_t diag) {
  if (diag == CUBLAS_DIAG_UNIT) return uplo == CUBLAS_FILL_MODE_LOWER ? Part::kBelowDiagonal : Part::kAboveDiagonal;
  return uplo == CUBLAS_FILL_MODE_LOWER ? Part::kLower : Part::kUpper;
}

}  // namespace streamsim::blas
