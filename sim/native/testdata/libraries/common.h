#pragma once

#include <cuda_runtime.h>

#include <initializer_list>

#include "cases.h"

// Returns memory that the host and the devices can both use, so that the host's accesses show what a library touches.
template <class T>
T *shared(std::initializer_list<T> values) {
  T *x = nullptr, *next = nullptr;
  OK(cudaMallocManaged(&x, values.size() * sizeof(T)));
  next = x;
  for (const T &value : values) *next++ = value;
  return x;
}

// Waits for the current device, and compares.
template <class T>
bool holds(const T *x, std::initializer_list<T> values) {
  bool same = cudaDeviceSynchronize() == cudaSuccess;
  for (const T &value : values) same = same && *x++ == value;
  return same;
}

inline cudaStream_t newStream() {
  cudaStream_t stream = nullptr;
  OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}
