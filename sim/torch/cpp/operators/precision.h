// The types that a GPU's kernels take and the CPU's do not. Those get float32, and their results are rounded.
#pragma once

#include "traits.h"

namespace streamsim {

// Calls an operator's CPU kernel on a stack that holds only its arguments.
void runCpuKernel(const c10::OperatorHandle &op, const Traits &traits, torch::jit::Stack &stack);

}  // namespace streamsim
