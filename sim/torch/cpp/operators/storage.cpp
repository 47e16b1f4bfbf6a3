#include "storage.h"

#include <ATen/EmptyTensor.h>
#include <ATen/native/ResizeCommon.h>
#include <ATen/native/TensorFactories.h>
#include <c10/core/DeviceGuard.h>
#include <torch/library.h>

#include "../device/memory.h"
#include "copies.h"

namespace streamsim {
namespace {

using std::optional;

constexpr c10::DispatchKeySet kOnDevice(c10::DispatchKey::CUDA);

at::Tensor firstBytes(c10::Storage storage, size_t count) {
  at::Tensor bytes = at::detail::make_tensor<c10::TensorImpl>(std::move(storage), kOnDevice, caffe2::TypeMeta::Make<uint8_t>());
  bytes.unsafeGetTensorImpl()->set_sizes_contiguous({int64_t(count)});
  return bytes;
}

bool fillsNewMemory() {
  return at::globalContext().deterministicAlgorithms() && at::globalContext().deterministicFillUninitializedMemory();
}

template <class Make>
at::Tensor makeEmpty(optional<c10::Device> device, optional<bool> pinned, const Make &make) {
  TORCH_CHECK(!pinned.value_or(false), "Only dense CPU tensors can be pinned");
  const Action action;
  const c10::DeviceGuard onDevice(device.value_or(c10::kCUDA));
  at::Tensor made = make();
  if (fillsNewMemory()) at::native::fill_empty_deterministic_(made);
  return made;
}

at::Tensor empty(c10::IntArrayRef size, optional<at::ScalarType> type, optional<at::Layout> /*layout*/, optional<c10::Device> device,
                 optional<bool> pinned, optional<at::MemoryFormat> format) {
  return makeEmpty(device, pinned, [&] { return at::detail::empty_generic(size, deviceAllocator(), kOnDevice, c10::dtype_or_default(type), format); });
}

at::Tensor emptyStrided(c10::IntArrayRef size, c10::IntArrayRef stride, optional<at::ScalarType> type, optional<at::Layout> /*layout*/,
                        optional<c10::Device> device, optional<bool> pinned) {
  return makeEmpty(device, pinned, [&] { return at::detail::empty_strided_generic(size, stride, deviceAllocator(), kOnDevice, c10::dtype_or_default(type)); });
}

// Forward-mode autograd uses such a tensor, which has no memory, for a tangent that is not there.
at::Tensor zeroTensor(c10::IntArrayRef size, optional<at::ScalarType> type, optional<at::Layout> /*layout*/, optional<c10::Device> device,
                      optional<bool> /*pinned*/) {
  at::native::ZeroTensorAllocator allocator(cudaDevice(resolveDevice(device.value_or(c10::kCUDA).index())));
  return at::detail::empty_generic(size, &allocator, kOnDevice.add(c10::DispatchKey::ZeroTensor), c10::dtype_or_default(type), std::nullopt);
}

const at::Tensor &resize(const at::Tensor &self, c10::IntArrayRef size, optional<at::MemoryFormat> format) {
  const size_t before = self.storage().nbytes();
  if (self.sizes() != size) {
    at::detail::check_size_nonnegative(size);
    if (c10::multiply_integers(size) > 0) {
      growStorage(self.storage(), at::detail::computeStorageNbytesContiguous(size, self.itemsize(), self.storage_offset()));
    }
    self.unsafeGetTensorImpl()->set_sizes_contiguous(size);
  }
  if (format) {
    TORCH_CHECK(*format != at::MemoryFormat::Preserve, "Unsupported memory format", *format);
    self.unsafeGetTensorImpl()->empty_tensor_restride(*format);
  }
  if (fillsNewMemory()) at::native::fill_resize_deterministic_(self, int64_t(before));
  return self;
}

at::Tensor &setEmpty(at::Tensor &self) {
  const c10::DeviceGuard onDevice(self.device());
  return self.set_(c10::Storage(c10::Storage::use_byte_size_t(), 0, deviceAllocator(), true), 0, {0}, {});
}

void recordTensorOnStream(at::Tensor &self, c10::Stream stream) { recordStream(self.storage().data_ptr().get(), stream); }

}  // namespace

void resizeStorage(const c10::Storage &storage, size_t size) {
  TORCH_CHECK(storage.resizable(), "Trying to resize storage that is not resizable");
  const Action action;
  const c10::DeviceGuard onDevice(storage.device());
  const c10::Storage resized(c10::Storage::use_byte_size_t(), int64_t(size), deviceAllocator(), true);
  const size_t kept = std::min(size, storage.nbytes());
  if (kept > 0) {
    at::Tensor to = firstBytes(resized, kept);
    copy(to, firstBytes(storage, kept), true);
  }
  storage.set_data_ptr_noswap(resized.set_data_ptr({nullptr, storage.device()}));
  storage.set_nbytes(size);
}

void growStorage(const c10::Storage &storage, size_t size) {
  if (size > storage.nbytes()) resizeStorage(storage, size);
}

void registerStorageKernels(torch::Library &aten) {
  aten.impl("empty.memory_format", empty);
  aten.impl("empty_strided", emptyStrided);
  aten.impl("_efficientzerotensor", zeroTensor);
  aten.impl("resize_", resize);
  aten.impl("set_", setEmpty);
  aten.impl("record_stream", recordTensorOnStream);
  aten.impl("copy_", copy);
}

}  // namespace streamsim
