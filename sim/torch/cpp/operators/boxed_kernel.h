// The one CUDA kernel that serves every operator which has a CPU kernel.
//
// It runs the CPU's kernel at once, on the same bytes, and queues work that only says what was touched.
// So values are always those of the order of the calls.
#pragma once

#include <memory>

#include "traits.h"

namespace streamsim {

void runOnHost(const c10::OperatorHandle &op, const std::shared_ptr<const Traits> &traits, torch::jit::Stack &stack);

}  // namespace streamsim
