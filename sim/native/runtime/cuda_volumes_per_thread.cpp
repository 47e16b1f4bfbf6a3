#define CUDA_API_PER_THREAD_DEFAULT_STREAM
#include "cuda_volumes.cpp"  // NOLINT(bugprone-suspicious-include): it defines the same calls under other names.
