// Which elements an index operator touches.
#pragma once

#include <ATen/core/stack.h>

#include "accesses.h"
#include "traits.h"

namespace streamsim {

// Returns the elements of the first argument that a call touches. The arguments are on the CPU, and its kernel has accepted them.
Selection selectionOf(Indexing indexing, const torch::jit::Stack &arguments);

// Reports whether a GPU would have to count the true elements of a mask among the arguments of self[indices].
bool countsMask(c10::ArrayRef<c10::IValue> arguments);

// Copies to the device the indices and the value of self[indices] that are on the CPU, as CUDA's kernels do.
void uploadSubscripts(c10::IValue *arguments, size_t count);

}  // namespace streamsim
