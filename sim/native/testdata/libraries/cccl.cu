// Thrust, CUB and libcu++, from a copy of CCCL that is not ours.
#include <thrust/device_vector.h>
#include <thrust/scan.h>
#include <thrust/sort.h>

#include <cub/block/block_reduce.cuh>
#include <cuda/atomic>

#include "../cuda/common.cuh"

// There are enough for several tiles, which look back at each other.
constexpr int kKeys = 20000;

static __global__ void descending(int *keys) { keys[blockIdx.x] = kKeys - 1 - blockIdx.x; }

BUG(sort_on_another_stream, "race") {
  thrust::device_vector<int> keys(kKeys);
  cudaStream_t side = newStream();
  descending<<<kKeys, 1, 0, side>>>(keys.data().get());                               // <-
  thrust::sort(thrust::cuda::par.on(fixed ? side : nullptr), keys.begin(), keys.end());  // <-
  OK(cudaDeviceSynchronize());
  CHECK(keys[0] == 0 && keys[kKeys / 2] == kKeys / 2 && thrust::is_sorted(keys.begin(), keys.end()));
}

WORKS(scan_and_reduce) {
  thrust::device_vector<int> values(kKeys, 1);
  thrust::inclusive_scan(values.begin(), values.end(), values.begin());
  CHECK(values.back() == kKeys && thrust::reduce(values.begin(), values.end()) == kKeys / 2 * (kKeys + 1));
}

using Flag = cuda::atomic_ref<int, cuda::thread_scope_system>;

static __global__ void publishSum(int *cells, bool releases) {
  using Reduce = cub::BlockReduce<int, N>;
  __shared__ Reduce::TempStorage storage;
  const int sum = Reduce(storage).Sum(int(threadIdx.x));
  if (threadIdx.x != 0) return;
  cells[0] = sum;
  Flag(cells[1]).store(1, releases ? cuda::memory_order_release : cuda::memory_order_relaxed);
}

BUG(flag_of_libcudacxx, "race on 4 bytes") {
  int *cells = pinned();
  cells[1] = 0;
  publishSum<<<1, N>>>(cells, fixed);  // <-
  while (Flag(cells[1]).load(cuda::memory_order_acquire) == 0) continue;
  CHECK(cells[0] == N * (N - 1) / 2);  // <-
  OK(cudaDeviceSynchronize());
}
