#include "operands.h"

#include <ATen/EmptyTensor.h>
#include <c10/core/CPUAllocator.h>

#include "arrivals.h"

namespace streamsim {
namespace {

// The program frees a tensor's storage with resize_(0), as FSDP does. On a GPU, a kernel would then fault.
[[noreturn]] void refuseFreedStorage(const at::Tensor &tensor, const char *name) {
  const std::string message = c10::str(name, " uses a tensor of size ", tensor.sizes(), " whose storage has only ",
                                       tensor.storage().nbytes(), " bytes");
  call(STREAMSIM_REPORT, message.c_str(), {0, Action::site()});
  TORCH_CHECK(false, "CUDA error: an illegal memory access was encountered: ", message);
}

}  // namespace

char *Operand::begin() const {
  return static_cast<char *>(alias.storage().data_ptr().get()) + alias.storage_offset() * alias.itemsize();
}

size_t Operand::extent() const {
  if (alias.is_non_overlapping_and_dense()) return alias.numel() * alias.itemsize();
  return at::detail::computeStorageNbytes(alias.sizes(), alias.strides(), alias.itemsize());
}

c10::Storage aliasOf(const c10::Storage &storage) {
  return {c10::Storage::use_byte_size_t(), storage.nbytes(), c10::DataPtr(storage.data_ptr().get(), c10::kCPU),
          c10::GetCPUAllocator(), true};
}

at::Tensor sameViewIn(c10::Storage storage, const at::Tensor &tensor) {
  const c10::DispatchKey key = storage.device_type() == c10::kCPU ? c10::DispatchKey::CPU : c10::DispatchKey::CUDA;
  at::Tensor view = at::detail::make_tensor<c10::TensorImpl>(std::move(storage), c10::DispatchKeySet(key), tensor.dtype());
  view.unsafeGetTensorImpl()->set_sizes_and_strides(tensor.sizes(), tensor.strides(), tensor.storage_offset());
  if (tensor.is_conj()) view._set_conj(true);
  if (tensor.is_neg()) view._set_neg(true);
  return view;
}

Operand operandOf(const at::Tensor &tensor, const char *name) { return operandOf(tensor, name, aliasOf(tensor.storage())); }

Operand operandOf(const at::Tensor &tensor, const char *name, c10::Storage alias) {
  Operand operand{sameViewIn(std::move(alias), tensor), {}};
  if (tensor.numel() == 0) return operand;
  const c10::Storage &storage = tensor.storage();
  if (tensor.storage_offset() * tensor.itemsize() + operand.extent() > storage.nbytes()) refuseFreedStorage(tensor, name);
  const std::optional<Block> block = findBlock(storage.data_ptr());
  if (inBadFork()) fail(kBadFork);
  TORCH_CHECK(block, name, " got a CUDA tensor whose memory streamsim did not allocate, or has freed. ",
              "Memory from other CUDA libraries and processes is not simulated; make the tensor with PyTorch.");
  operand.block = *block;
  awaitArrivals(operand);
  return operand;
}

}  // namespace streamsim
