// Pending work for cases that need no kernel.
#pragma once

#include "common.cuh"

// Returns pinned memory that a stream is still to fill with zeros.
inline int *beingFilled(cudaStream_t stream) {
  int *values = pinned();
  OK(cudaMemsetAsync(values, 0, BYTES, stream));
  return values;
}

// Makes sure that the compiler keeps a read.
inline void use(int value) { __asm__ volatile("" : : "r"(value)); }

inline void waitIfFixed(cudaStream_t stream) {
  if (fixed) OK(cudaStreamSynchronize(stream));
}
