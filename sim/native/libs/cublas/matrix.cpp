#include "matrix.h"

#include <math.h>
#include <stdlib.h>

namespace streamsim::blas {
namespace {

// A Narrow is a format of 16 bits: a sign, an exponent, and a fraction of so many bits.
struct Narrow {
  int fractionBits;

  int topExponent() const { return 0x7fff >> fractionBits; }
  // The smallest number above 0 is 2 to this power.
  int lowestPower() const { return 1 - topExponent() / 2 - fractionBits; }

  double widen(uint16_t bits) const {
    const int exponent = (bits & 0x7fff) >> fractionBits, one = 1 << fractionBits, fraction = bits & (one - 1);
    double size = exponent == 0 ? ldexp(fraction, lowestPower()) : ldexp(one + fraction, lowestPower() + exponent - 1);
    if (exponent == topExponent()) size = fraction == 0 ? INFINITY : NAN;
    return (bits & 0x8000) != 0 ? -size : size;
  }

  // Rounds to the nearest, and a tie to even. A fraction that overflows carries into the exponent.
  uint16_t narrow(double value) const {
    if (isnan(value)) return 0x7fff;
    const double size = fabs(value), infinity = topExponent() << fractionBits;
    const double steps = fmax(logb(size) - fractionBits - lowestPower(), 0);
    const double bits = isinf(size) ? infinity : ldexp(steps, fractionBits) + nearbyint(ldexp(size, -lowestPower() - int(steps)));
    return uint16_t(fmin(bits, infinity)) | (signbit(value) ? 0x8000 : 0);
  }
};

constexpr Narrow kHalf = {10}, kBFloat16 = {7};

template <class T>
T &at(const void *element, int index = 0) {
  return static_cast<T *>(const_cast<void *>(element))[index];
}

template <class T>
T saturated(double value, double lowest, double highest) {
  return T(fmin(fmax(nearbyint(value), lowest), highest));
}

// Runs are a matrix's bytes: so many of one width, a pitch apart.
struct Runs {
  explicit Runs(const Matrix &matrix) : begin(int64_t(matrix.address)) {
    const auto size = int64_t(sizeOf(matrix.type));
    const Matrix byColumn = matrix.rowStep == 1 ? matrix : matrix.transposed();
    width = byColumn.rows * size, count = byColumn.columns, pitch = llabs(byColumn.columnStep) * size;
    if (pitch > width && pitch > 0) return;
    // The runs touch, and so are one.
    width += (count - 1) * pitch, count = 1;
    pitch = width > 0 ? width : 1;
  }

  int64_t end() const { return begin + (count - 1) * pitch + width; }

  bool meets(int64_t from, int64_t to) const {
    const int64_t firstThatEndsLater = from < begin + width ? 0 : (from - begin - width) / pitch + 1;
    return firstThatEndsLater < count && begin + firstThatEndsLater * pitch < to;
  }

  int64_t begin, width, count, pitch;
};

bool isPlain(const Matrix &matrix) { return !matrix.isEmpty() && matrix.address && !matrix.batched.indirect && matrix.part == Part::kAll; }

bool meet(const Runs &first, const Runs &second) {
  if (first.end() <= second.begin || second.end() <= first.begin) return false;
  for (int64_t from = first.begin; from < first.end(); from += first.pitch) {
    if (second.meets(from, from + first.width)) return true;
  }
  return false;
}

}  // namespace

bool overlap(const Matrix &first, const Matrix &second, int64_t batch) {
  if (!isPlain(first) || !isPlain(second)) return false;
  for (int64_t index = 0; index < batch; index++) {
    if (meet(Runs(first.item(index)), Runs(second.item(index)))) return true;
  }
  return false;
}

bool overlapsItself(const Matrix &matrices, int64_t batch) {
  if (!isPlain(matrices)) return false;
  for (int64_t index = 1; index < batch; index++) {
    if (meet(Runs(matrices), Runs(matrices.item(index)))) return true;
  }
  return false;
}

bool Matrix::isAligned() const {
  const size_t alignment = isComplex(type) ? sizeOf(type) / 2 : sizeOf(type);
  return isEmpty() || alignment == 0 || uintptr_t(address) % alignment == 0;
}

// A product of real numbers stays real, even if one is infinite.
Number Number::operator*(Number other) const {
  if (imaginary == 0 && other.imaginary == 0) return {real * other.real};
  return {real * other.real - imaginary * other.imaginary, real * other.imaginary + imaginary * other.real};
}

size_t sizeOf(Type type) {
  switch (type) {
    case CUDA_R_8I: return 1;
    case CUDA_R_16F:
    case CUDA_R_16BF: return 2;
    case CUDA_R_32F:
    case CUDA_R_32I: return 4;
    case CUDA_R_64F:
    case CUDA_C_32F: return 8;
    case CUDA_C_64F: return 16;
    default: return 0;
  }
}

bool isComplex(Type type) { return type == CUDA_C_32F || type == CUDA_C_64F; }

Number readElement(Type type, const void *element) {
  switch (type) {
    case CUDA_R_8I: return {double(at<int8_t>(element))};
    case CUDA_R_16F: return {kHalf.widen(at<uint16_t>(element))};
    case CUDA_R_16BF: return {kBFloat16.widen(at<uint16_t>(element))};
    case CUDA_R_32I: return {double(at<int32_t>(element))};
    case CUDA_R_32F: return {at<float>(element)};
    case CUDA_R_64F: return {at<double>(element)};
    case CUDA_C_32F: return {at<float>(element), at<float>(element, 1)};
    default: return at<Number>(element);
  }
}

void writeElement(Type type, void *element, Number value) {
  switch (type) {
    case CUDA_R_8I: at<int8_t>(element) = saturated<int8_t>(value.real, INT8_MIN, INT8_MAX); break;
    case CUDA_R_16F: at<uint16_t>(element) = kHalf.narrow(value.real); break;
    case CUDA_R_16BF: at<uint16_t>(element) = kBFloat16.narrow(value.real); break;
    case CUDA_R_32I: at<int32_t>(element) = saturated<int32_t>(value.real, INT32_MIN, INT32_MAX); break;
    case CUDA_C_32F: at<float>(element, 1) = float(value.imaginary); [[fallthrough]];
    case CUDA_R_32F: at<float>(element) = float(value.real); break;
    case CUDA_R_64F: at<double>(element) = value.real; break;
    default: at<Number>(element) = value;
  }
}

Matrix Matrix::item(int64_t index) const {
  Matrix one = *this;
  if (isEmpty()) return one;
  one.address = batched.indirect ? at<const void *>(address, int(index)) : &at<char>(address) + index * batched.stride * int64_t(sizeOf(type));
  one.batched = {};
  return one;
}

// As in BLAS, a vector with a negative step begins at its highest address.
void *Matrix::element(int64_t row, int64_t column) const {
  const int64_t index = (rowStep < 0 ? row + 1 - rows : row) * rowStep + column * columnStep;
  return &at<char>(address) + index * int64_t(sizeOf(type));
}

void Matrix::assign(const Matrix &from) const {
  for (int64_t column = 0; column < from.columns; column++) {
    for (int64_t row = 0; row < from.rows; row++) set(row, column, from.get(row, column));
  }
}

Dense::Dense(Type type, int64_t rows, int64_t columns)
    : room_(rows * columns * sizeOf(type) / sizeof(Number) + 1), matrix_{type, room_.data(), rows, columns, 1, rows > 0 ? rows : 1} {}

Scalar Scalar::of(Type type, const void *address, bool isOnDevice) {
  if (isOnDevice) return {{type, address, 1, 1}, {}};
  streamsimLibraryAccess(address, sizeOf(type), false);
  return {{}, readElement(type, address)};
}

void Footprint::add(const Matrix &matrix, int64_t batch, bool writes) {
  if (matrix.isEmpty()) return;
  const auto size = int64_t(sizeOf(matrix.type));
  const int64_t stride = matrix.batched.stride * size;
  const auto addRuns = [&](int64_t first, int64_t length, int64_t runs, int64_t step) {
    const auto address = uintptr_t(matrix.address);
    // A null array must still be found to be a bad one.
    const bool indirect = matrix.batched.indirect && address != 0;
    const uintptr_t lowest = (indirect ? 0 : address) + first * size + (stride < 0 ? stride * (batch - 1) : 0);
    operands_.push_back({lowest, size_t(length * size), size_t(step == 0 ? 1 : runs), size_t(llabs(step) * size),
                         size_t(indirect || stride != 0 ? batch : 1), size_t(llabs(stride)), indirect ? address : 0, writes});
  };
  if (matrix.part == Part::kAll && matrix.rowStep == 1) return addRuns(0, matrix.rows, matrix.columns, matrix.columnStep);
  if (matrix.part == Part::kAll) return addRuns(0, matrix.columns, matrix.rows, matrix.rowStep);
  const bool isLower = matrix.part == Part::kLower || matrix.part == Part::kBelowDiagonal;
  const int64_t diagonal = matrix.part == Part::kLower || matrix.part == Part::kUpper ? 1 : 0;
  for (int64_t column = 0; column < matrix.columns; column++) {
    const int64_t begin = isLower ? column + 1 - diagonal : 0, end = isLower ? matrix.rows : column + diagonal;
    addRuns(column * matrix.columnStep + begin, end - begin, 1, 0);
  }
}

}  // namespace streamsim::blas
