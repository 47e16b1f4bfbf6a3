// What a GPU refuses, though a processor would carry it out.
#include "common.cuh"

static __global__ void rotateVectors(int *x, int offset) {
  int4 *vector = reinterpret_cast<int4 *>(x + offset) + threadIdx.x;
  const int4 old = *vector;
  *vector = {old.y, old.z, old.w, old.x};
}

BUG(misaligned_vector, "no multiple of the size(?s).*faults.cu:6\\)") {
  rotateVectors<<<1, 2>>>(onDevice(), fixed ? 4 : 1);  // <-
  OK(cudaDeviceSynchronize());
}

static __global__ void copyVector(float4 *to, const float *from) { *to = *reinterpret_cast<const float4 *>(from); }

BUG(misaligned_copy_of_a_vector, "no multiple of the size") {
  const auto *from = reinterpret_cast<float *>(onDevice());
  copyVector<<<1, 1>>>(reinterpret_cast<float4 *>(onDevice()), from + (fixed ? 4 : 2));  // <-
  OK(cudaDeviceSynchronize());
}

static __global__ void readAt(const char *bytes, int *sum, int last) {
  *sum += *reinterpret_cast<const int *>(bytes + (threadIdx.x < 3 ? 4 * threadIdx.x : last));
}

BUG(misaligned_among_bytes_already_read, "no multiple of the size") {
  readAt<<<1, 4>>>(reinterpret_cast<char *>(onDevice()), onDevice(), fixed ? 4 : 2);  // <-
  OK(cudaDeviceSynchronize());
}

static __global__ void countAt(char *bytes) { atomicAdd(reinterpret_cast<int *>(bytes), 1); }

BUG(misaligned_atomic, "no multiple of the size") {
  countAt<<<1, 1>>>(reinterpret_cast<char *>(onDevice()) + (fixed ? 4 : 2));  // <-
  OK(cudaDeviceSynchronize());
}

// It keeps an int for each thread in shared memory, after some bytes.
static __global__ void reverse(int *x, int skipped) {
  extern __shared__ char room[];
  __shared__ int first;
  int *kept = reinterpret_cast<int *>(room + skipped);
  kept[threadIdx.x] = int(threadIdx.x);
  if (threadIdx.x == 0) first = x[0];
  __syncthreads();
  x[threadIdx.x] = first + kept[blockDim.x - 1 - threadIdx.x];
}

BUG(misaligned_in_shared_memory, "no multiple of the size") {
  reverse<<<1, N, BYTES + 4>>>(onDevice(), fixed ? 4 : 3);  // <-
  OK(cudaDeviceSynchronize());
}

BUG(shared_size_in_elements, "past the end of its shared memory") {
  int *x = onDevice();
  OK(cudaMemset(x, 0, BYTES));
  reverse<<<1, N, fixed ? BYTES : N>>>(x, 0);  // <-
  CHECK(valueAt(x) == N - 1);
}

static __global__ void keepInArray(int *x) {
  __shared__ int kept[32];
  kept[threadIdx.x] = x[0];
  __syncthreads();
  x[0] = kept[blockDim.x - 1 - threadIdx.x];
}

BUG(static_shared_array_too_short, "past the end of its shared memory") {
  keepInArray<<<1, fixed ? 32 : 33>>>(onDevice());  // <-
  OK(cudaDeviceSynchronize());
}

__device__ __attribute__((noinline)) int passToFirst(int value) {
  __shared__ int kept[32];
  kept[threadIdx.x] = value;
  __syncthreads();
  return kept[blockDim.x - 1 - threadIdx.x];
}

static __global__ void keepInHelper(int *x) { x[threadIdx.x] = passToFirst(1); }

BUG(shared_array_of_a_function_too_short, "past the end of its shared memory") {
  keepInHelper<<<1, fixed ? 32 : 33>>>(onDevice());  // <-
  OK(cudaDeviceSynchronize());
}

template <int Rows, int Columns>
constexpr int kThreads = Rows * Columns;

template <int Rows>
static __global__ void __launch_bounds__(kThreads<Rows, 16>, 2, 1) bounded() {}

BUG(launch_beyond_its_bounds, "__launch_bounds__") {
  int blocks = 0, threads = 0;
  cudaFuncAttributes attributes;
  OK(cudaOccupancyMaxPotentialBlockSize(&blocks, &threads, bounded<2>));
  OK(cudaFuncGetAttributes(&attributes, bounded<2>));
  CHECK(threads == 32 && blocks > 0 && attributes.maxThreadsPerBlock == 32);
  bounded<2><<<1, dim3(16, fixed ? 2 : 3)>>>();  // <-
}

static __device__ int table[N], seeded[N] = {1};

static void fillThroughAddress(int (&variable)[N]) {
  void *address = variable;
  if (fixed) OK(cudaGetSymbolAddress(&address, variable));
  fill<<<1, N>>>(static_cast<int *>(address), 7);
  int last = 0;
  OK(cudaMemcpyFromSymbol(&last, variable, sizeof last, BYTES - sizeof last));
  CHECK(last == 7);
}

BUG(hosts_address_of_a_device_variable, "the host has taken of table; cudaGetSymbolAddress") { fillThroughAddress(table); }
BUG(hosts_address_of_a_variable_with_a_value, "the host has taken of seeded") { fillThroughAddress(seeded); }

BUG(copy_to_the_hosts_address_of_a_variable, "the host has taken of table is in pageable memory") {
  const int one = 1;
  void *address = table;
  if (fixed) OK(cudaGetSymbolAddress(&address, table));
  OK(cudaMemcpy(address, &one, sizeof one, cudaMemcpyHostToDevice));  // <-
}

static int ofTheHost[N];

BUG(symbol_of_the_host, "ofTheHost is a variable of the host's") {
  const int one = 1;
  OK(cudaMemcpyToSymbol(fixed ? table : ofTheHost, &one, sizeof one));  // <-
}
