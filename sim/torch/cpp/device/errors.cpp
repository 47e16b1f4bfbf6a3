// Turns the simulator's error codes into PyTorch's exceptions.
#include <c10/util/Exception.h>

#include <string>

#include "../host/engine.h"

// The kit defines it, and its header would clash with PyTorch's.
extern "C" const char *cudaGetErrorString(int code);

namespace streamsim {

void fail(int code) {
  TORCH_CHECK(code != kBadFork,
              "Cannot re-initialize CUDA in forked subprocess. To use CUDA with multiprocessing, you must use the 'spawn' start method");
  throw c10::AcceleratorError({__func__, __FILE__, __LINE__}, code, std::string("CUDA error: ") + cudaGetErrorString(code));
}

}  // namespace streamsim
