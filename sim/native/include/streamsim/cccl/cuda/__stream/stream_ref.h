// CCCL's own stream_ref looks up much of the driver API as the program runs. This has what Thrust and CUB need of it.
#pragma once
#pragma GCC system_header

#include <cuda/__fwd/get_stream.h>
#include <cuda/std/__exception/cuda_error.h>
#include <cuda/std/cstddef>
#include <cuda_runtime_api.h>

#include <cuda/std/__cccl/prologue.h>

_CCCL_BEGIN_NAMESPACE_CUDA

class stream_ref {
 public:
  using value_type = cudaStream_t;

  stream_ref() = default;
  __host__ __device__ constexpr stream_ref(cudaStream_t stream) noexcept : __stream(stream) {}
  stream_ref(int) = delete;
  stream_ref(decltype(nullptr)) = delete;

  __host__ __device__ constexpr cudaStream_t get() const noexcept { return __stream; }
  __host__ __device__ constexpr stream_ref query(const get_stream_t &) const noexcept { return *this; }
  __host__ __device__ friend constexpr bool operator==(stream_ref a, stream_ref b) noexcept { return a.get() == b.get(); }
  __host__ __device__ friend constexpr bool operator!=(stream_ref a, stream_ref b) noexcept { return a.get() != b.get(); }

  void sync() const { check(cudaStreamSynchronize(__stream)); }
  void wait() const { sync(); }

  void wait(stream_ref other) const {
    cudaEvent_t event;
    check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    check(cudaEventRecord(event, other.get()));
    check(cudaStreamWaitEvent(__stream, event));
    check(cudaEventDestroy(event));
  }

  bool is_done() const {
    const cudaError_t status = cudaStreamQuery(__stream);
    if (status != cudaErrorNotReady) check(status);
    return status == cudaSuccess;
  }
  bool ready() const { return is_done(); }

  int priority() const {
    int value = 0;
    check(cudaStreamGetPriority(__stream, &value));
    return value;
  }

 protected:
  cudaStream_t __stream = nullptr;

 private:
  static void check(cudaError_t status) {
    if (status != cudaSuccess) ::cuda::__throw_cuda_error(status, "a call on a stream failed");
  }
};

_CCCL_END_NAMESPACE_CUDA

#include <cuda/std/__cccl/epilogue.h>
