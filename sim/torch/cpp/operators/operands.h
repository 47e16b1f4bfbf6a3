// A device's tensor as the CPU's kernels and the simulator see it.
#pragma once

#include <ATen/core/Tensor.h>
#include <c10/core/impl/LocalDispatchKeySet.h>

#include "../device/memory.h"

namespace streamsim {

// An Operand is a CPU tensor over the bytes of a block. It does not keep the block alive, just as a kernel does not.
struct Operand {
  at::Tensor alias;
  Block block;  // It is zero if the tensor has no bytes.

  char *begin() const;
  size_t extent() const;  // from its first byte to its last
};

// Returns a CPU storage over the bytes of another. A kernel that resizes it gets other bytes.
c10::Storage aliasOf(const c10::Storage &storage);

// Returns a tensor with the shape, type and bits of another, in a given storage.
at::Tensor sameViewIn(c10::Storage storage, const at::Tensor &tensor);

// Returns the operand of a tensor on a device or in pinned memory. The name is that of the operator, for errors.
Operand operandOf(const at::Tensor &tensor, const char *name);
Operand operandOf(const at::Tensor &tensor, const char *name, c10::Storage alias);

// While a BelowAutograd lives, operators go straight to their kernels.
class BelowAutograd {
 public:
  BelowAutograd() : guard_(c10::autograd_dispatch_keyset_with_ADInplaceOrView | c10::autocast_dispatch_keyset) {}

 private:
  c10::impl::ExcludeDispatchKeyGuard guard_;
};

}  // namespace streamsim
