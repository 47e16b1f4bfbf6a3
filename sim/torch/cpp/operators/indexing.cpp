#include "indexing.h"

#include <ATen/ExpandUtils.h>
#include <c10/core/WrapDimMinimal.h>

#include <algorithm>

namespace streamsim {
namespace {

// The arguments of _index_put_impl_. Those of index are the first two, and maybe its result.
constexpr size_t kSelf = 0, kIndices = 1, kValue = 2, kAccumulate = 3, kPutArguments = 5;

using IndicesByDimension = std::vector<std::pair<int64_t, at::Tensor>>;

bool isMask(const at::Tensor &index) { return index.scalar_type() == at::kBool || index.scalar_type() == at::kByte; }

// Returns the indices in row-major order, with those that count from the end made to count from the start.
std::vector<int64_t> valuesOf(const at::Tensor &index, int64_t size) {
  const at::Tensor dense = index.to(at::kLong).contiguous();
  std::vector<int64_t> values(dense.const_data_ptr<int64_t>(), dense.const_data_ptr<int64_t>() + dense.numel());
  for (int64_t &value : values) value += value < 0 ? size : 0;
  return values;
}

// Returns the offset of the element that comes at a position in row-major order, but for one dimension.
int64_t offsetAt(int64_t position, c10::IntArrayRef sizes, c10::IntArrayRef strides, int64_t leftOut = -1) {
  int64_t offset = 0;
  for (int64_t dimension = int64_t(sizes.size()) - 1; dimension >= 0; dimension--) {
    if (dimension != leftOut) offset += position % sizes[dimension] * strides[dimension];
    position /= sizes[dimension];
  }
  return offset;
}

// Selects what indices that broadcast together pick in some dimensions, and all of the other dimensions.
Selection slices(const at::Tensor &self, const IndicesByDimension &indices) {
  std::vector<int64_t> shape;
  for (const auto &[dimension, index] : indices) shape = at::infer_size(shape, index.sizes());
  Selection selection;
  selection.offsets.resize(c10::multiply_integers(shape));
  std::vector<bool> indexed(self.dim());
  for (const auto &[dimension, index] : indices) {
    const std::vector<int64_t> values = valuesOf(index.expand(shape), self.size(dimension));
    for (size_t i = 0; i < values.size(); i++) selection.offsets[i] += values[i] * self.stride(dimension);
    indexed[dimension] = true;
  }
  for (int64_t dimension = 0; dimension < self.dim(); dimension++) {
    if (indexed[dimension]) continue;
    selection.sizes.push_back(self.size(dimension));
    selection.strides.push_back(self.stride(dimension));
  }
  return selection;
}

Selection subscript(const at::Tensor &self, c10::ArrayRef<c10::IValue> subscripts) {
  IndicesByDimension indices;
  int64_t dimension = 0;
  for (const c10::IValue &subscript : subscripts) {
    if (subscript.isNone() || !subscript.toTensor().defined()) {
      dimension++;
    } else if (isMask(subscript.toTensor())) {
      for (const at::Tensor &column : subscript.toTensor().nonzero().unbind(1)) indices.emplace_back(dimension++, column);
    } else {
      indices.emplace_back(dimension++, subscript.toTensor());
    }
  }
  return slices(self, indices);
}

Selection elements(const at::Tensor &self, int64_t dimension, const at::Tensor &index) {
  Selection selection{{}, {}, valuesOf(index, self.size(dimension))};
  for (size_t i = 0; i < selection.offsets.size(); i++) {
    selection.offsets[i] = selection.offsets[i] * self.stride(dimension) + offsetAt(int64_t(i), index.sizes(), self.strides(), dimension);
  }
  return selection;
}

Selection flat(const at::Tensor &self, const at::Tensor &index) {
  Selection selection{{}, {}, valuesOf(index, self.numel())};
  for (int64_t &offset : selection.offsets) offset = offsetAt(offset, self.sizes(), self.strides());
  return selection;
}

Selection unsortedSelectionOf(Indexing indexing, const torch::jit::Stack &arguments) {
  const at::Tensor &self = arguments[kSelf].toTensor();
  if (self.numel() <= 1) return slices(self, {});
  const auto dimension = [&] { return c10::maybe_wrap_dim(arguments[1].toInt(), self.dim()); };
  switch (indexing) {
    case Indexing::kSlices:
      return slices(self, {{dimension(), arguments[2].toTensor()}});
    case Indexing::kRows:
      return slices(self, {{0, arguments[1].toTensor()}});
    case Indexing::kElements:
      return elements(self, dimension(), arguments[2].toTensor());
    case Indexing::kFlat:
      return flat(self, arguments[1].toTensor());
    case Indexing::kSubscript:
      return subscript(self, arguments[kIndices].toListRef());
    default:
      return slices(self, {});
  }
}

std::vector<at::Tensor> tensorsAmong(const c10::IValue &subscripts) {
  std::vector<at::Tensor> tensors;
  for (const c10::IValue &subscript : subscripts.toListRef()) {
    if (subscript.isTensor() && subscript.toTensor().defined()) tensors.push_back(subscript.toTensor());
  }
  return tensors;
}

// PyTorch serves self[mask] = number with masked_fill_, which waits for nothing.
bool isMaskedFill(c10::ArrayRef<c10::IValue> arguments) {
  if (arguments.size() != kPutArguments || arguments[kAccumulate].toBool()) return false;
  const at::Tensor &value = arguments[kValue].toTensor();
  const std::vector<at::Tensor> indices = tensorsAmong(arguments[kIndices]);
  return value.is_cpu() && value.numel() == 1 && indices.size() == 1 && isMask(indices[0]) && indices[0].is_cuda();
}

}  // namespace

Selection selectionOf(Indexing indexing, const torch::jit::Stack &arguments) {
  Selection selection = unsortedSelectionOf(indexing, arguments);
  std::vector<int64_t> &offsets = selection.offsets;
  std::sort(offsets.begin(), offsets.end());
  offsets.erase(std::unique(offsets.begin(), offsets.end()), offsets.end());
  return selection;
}

bool countsMask(c10::ArrayRef<c10::IValue> arguments) {
  const std::vector<at::Tensor> indices = tensorsAmong(arguments[kIndices]);
  return !isMaskedFill(arguments) && std::any_of(indices.begin(), indices.end(), isMask);
}

void uploadSubscripts(c10::IValue *arguments, size_t count) {
  const c10::Device device = arguments[kSelf].toTensor().device();
  TORCH_CHECK(device.is_cuda(), "indices should be either on cpu or on the same device as the indexed tensor (", device, ")");
  if (isMaskedFill(c10::ArrayRef<c10::IValue>(arguments, count))) return;
  c10::List<std::optional<at::Tensor>> indices;
  for (const c10::IValue &subscript : arguments[kIndices].toListRef()) {
    std::optional<at::Tensor> index = subscript.toOptional<at::Tensor>();
    if (index && index->defined() && index->is_cpu()) index = index->to(device);
    indices.push_back(std::move(index));
  }
  arguments[kIndices] = indices;
  if (count != kPutArguments) return;
  const at::Tensor value = arguments[kValue].toTensor();
  if (value.is_cpu() && value.dim() == 0) arguments[kValue] = value.to(device);
}

}  // namespace streamsim
