// Tensor.copy_ where either side is on a device, with the streams and waits that it has in CUDA.
#pragma once

#include <ATen/core/Tensor.h>

namespace streamsim {

at::Tensor &copy(at::Tensor &to, const at::Tensor &from, bool nonBlocking);

}  // namespace streamsim
