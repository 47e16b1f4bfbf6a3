// What a kernel orders by its fences and flags, and kernels that wait for one.
#include "common.cuh"

static int *zeros(int *x) {
  OK(cudaMemset(x, 0, BYTES));
  OK(cudaDeviceSynchronize());
  return x;
}

static __global__ void count(int *x, bool acrossSystem) { acrossSystem ? atomicAdd_system(x, 1) : atomicAdd(x, 1); }

BUG(atomics_of_two_devices, "race on 4 bytes(?s).*scope is its device") {
  int *x = zeros(pinned());
  for (int device = 0; device < 2; device++) {
    OK(cudaSetDevice(device));
    count<<<1, N>>>(x, fixed || device == 0);  // <-
  }
}

BUG(atomics_of_the_host_and_a_device, "race on 4 bytes") {
  int *x = zeros(pinned());
  count<<<1, N>>>(x, fixed);                   // <-
  __atomic_fetch_add(x, 1, __ATOMIC_RELAXED);  // <-
  CHECK(valueAt(x) == N + 1);
}

static __global__ void countInBlock(int *x) { atomicAdd_block(x, 1); }

BUG(atomics_of_a_block, "race on 4 bytes") {
  int *x = zeros(onDevice());
  count<<<1, N, 0, newStream()>>>(x, false);  // <-
  fixed ? count<<<1, N, 0, newStream()>>>(x, true) : countInBlock<<<1, N, 0, newStream()>>>(x);  // <-
  CHECK(valueAt(x) == 2 * N);
}

enum Fence { kNone, kDevice, kSystem };

// It writes x[1] before its fence and x[2] after it, and then sets x[0].
static __global__ void publish(int *x, Fence fence) {
  x[1] = 42;
  if (fence == kDevice) __threadfence();
  if (fence == kSystem) __threadfence_system();
  x[2] = 43;
  atomicExch_system(x, 1);
}

static int readOnceFlagged(int *x, int at, int order = __ATOMIC_ACQUIRE) {
  while (order == __ATOMIC_ACQUIRE ? !__atomic_load_n(x, __ATOMIC_ACQUIRE) : !__atomic_load_n(x, __ATOMIC_RELAXED)) continue;
  return x[at];
}

BUG(flag_without_a_fence, "race on 4 bytes") {
  int *x = zeros(pinned());
  publish<<<1, 1>>>(x, fixed ? kSystem : kNone);  // <-
  CHECK(readOnceFlagged(x, 1) == 42);             // <-
}

BUG(flag_in_system_memory, "race on 4 bytes") {  // options: system-memory
  int *x = static_cast<int *>(calloc(N, sizeof(int)));
  publish<<<1, 1>>>(x, fixed ? kSystem : kNone);  // <-
  CHECK(readOnceFlagged(x, 1) == 42);             // <-
}

BUG(flag_after_a_fence_of_the_device, "race on 4 bytes") {
  int *x = zeros(pinned());
  publish<<<1, 1>>>(x, fixed ? kSystem : kDevice);  // <-
  CHECK(readOnceFlagged(x, 1) == 42);               // <-
}

BUG(data_written_after_the_fence, "race on 4 bytes") {
  int *x = zeros(pinned());
  publish<<<1, 1>>>(x, kSystem);                   // <-
  CHECK(readOnceFlagged(x, fixed ? 1 : 2) == 42);  // <-
}

BUG(flag_read_without_acquiring, "race on 4 bytes") {
  int *x = zeros(pinned());
  publish<<<1, 1>>>(x, kSystem);                                                    // <-
  CHECK(readOnceFlagged(x, 1, fixed ? __ATOMIC_ACQUIRE : __ATOMIC_RELAXED) == 42);  // <-
}

BUG(volatile_flag_of_a_kernel, "race on 4 bytes") {
  int *x = zeros(pinned());
  publish<<<1, 1>>>(x, kSystem);  // <-
  while (!*static_cast<volatile int *>(x)) continue;
  CHECK(x[fixed ? 1 : 2] == 42);  // <-
}

// The last block sets x[0]. If each counts itself in x[1] first, the last to do so follows them all.
static __global__ void publishFromBlocks(int *x, bool counts) {
  x[2 + blockIdx.x] = 42;
  if (counts) __threadfence();
  if ((counts ? atomicAdd(x + 1, 1) : blockIdx.x) < gridDim.x - 1) return;
  __threadfence_system();
  atomicExch_system(x, 1);
}

BUG(flag_of_another_block, "race on 4 bytes") {
  int *x = zeros(pinned());
  publishFromBlocks<<<4, 1>>>(x, fixed);  // <-
  CHECK(readOnceFlagged(x, 2) == 42);     // <-
}

static __global__ void consume(int *x, bool fences) {
  while (!*static_cast<volatile int *>(x)) continue;
  if (fences) __threadfence();
  x[3] = x[1];
}

BUG(flag_between_kernels, "race on 4 bytes") {
  int *x = zeros(onDevice());
  consume<<<1, N, 0, newStream()>>>(x, false);                     // <-
  publish<<<1, 1, 0, newStream()>>>(x, fixed ? kDevice : kNone);  // <-
  CHECK(valueAt(x + 3) == 42);
}

BUG(flag_read_with_no_fence_after_it, "race on 4 bytes") {  // options: strict
  int *x = zeros(onDevice());
  consume<<<1, 1, 0, newStream()>>>(x, fixed);    // <-
  publish<<<1, 1, 0, newStream()>>>(x, kDevice);  // <-
  CHECK(valueAt(x + 3) == 42);
}

BUG(flag_of_the_host, "race on 4 bytes") {
  int *x = zeros(pinned());
  consume<<<2, N>>>(x, true);  // <-
  x[1] = 42;                   // <-
  fixed ? __atomic_store_n(x, 1, __ATOMIC_RELEASE) : __atomic_store_n(x, 1, __ATOMIC_RELAXED);
  CHECK(valueAt(x + 3) == 42);
}

BUG(volatile_flag_of_the_host, "race on 4 bytes") {
  int *x = zeros(pinned());
  consume<<<1, 1>>>(x, true);  // <-
  x[1] = 42;                   // <-
  if (fixed) __sync_synchronize();
  *static_cast<volatile int *>(x) = 1;
  CHECK(valueAt(x + 3) == 42);
}

BUG(spinning_ahead_of_its_producer, "deadlock(?s).*the memory that it spins on at signals.cu:105") {
  int *x = zeros(onDevice());
  cudaStream_t a = newStream();
  consume<<<1, 1, 0, a>>>(x, true);  // <-
  publish<<<1, 1, 0, fixed ? newStream() : a>>>(x, kDevice);
  CHECK(valueAt(x + 3) == 42);
}

static __device__ int arrived;

// Each block waits for all the others, and within it each thread for the next.
static __global__ void waitForEachOther(int *x) {
  __shared__ volatile int turn;
  if (threadIdx.x == 0) {
    turn = blockDim.x - 1;
    atomicAdd(&arrived, 1);
    while (atomicAdd(&arrived, 0) < gridDim.x) continue;
  }
  __syncthreads();
  while (turn != threadIdx.x) continue;
  x[blockIdx.x] = 2 * x[blockIdx.x] % 1000 + threadIdx.x;
  turn = turn - 1;
}

WORKS(blocks_and_threads_wait_for_each_other) {
  int *x = zeros(onDevice()), want = 0;
  waitForEachOther<<<8, 40>>>(x);
  for (int thread = 39; thread >= 0; thread--) want = 2 * want % 1000 + thread;
  CHECK(valueAt(x) == want && valueAt(x + 7) == want);
}

static __global__ void waitAWhile(volatile int *x) {
  int rounds = 0;
  while (!*x && rounds < 200000) rounds++;
  x[1] = rounds;
}

WORKS(a_spin_that_gives_up_is_no_deadlock) {
  int *x = zeros(onDevice());
  waitAWhile<<<1, 1>>>(x);
  CHECK(valueAt(x + 1) == 200000);
}

// Each round makes one more element, and counts it in x[0].
static __global__ void produceInRounds(int *x, int rounds) {
  for (int i = 0; i < rounds; i++) {
    x[1 + blockIdx.x + i] = 42;
    __threadfence_system();
    atomicAdd_system(x, 1);
  }
}

static __global__ void consumeFrom(int *x, int count) {
  while (atomicAdd_system(x, 0) < count) continue;
  __threadfence_system();
  x[3] = x[2];
}

BUG(host_waits_for_too_low_a_count, "race on 4 bytes") {  // lazy only
  int *x = zeros(pinned());
  produceInRounds<<<1, 1>>>(x, 2);  // <-
  while (__atomic_load_n(x, __ATOMIC_ACQUIRE) < (fixed ? 2 : 1)) continue;
  CHECK(x[2] == 42);  // <-
}

BUG(kernel_waits_for_too_few_blocks, "race on 4 bytes") {  // lazy only
  int *x = zeros(onDevice());
  consumeFrom<<<1, 1, 0, newStream()>>>(x, fixed ? 2 : 1);  // <-
  produceInRounds<<<2, 1, 0, newStream()>>>(x, 1);          // <-
  CHECK(valueAt(x + 3) == 42);
}

static __global__ void storeAfterAFence(volatile int *x, int value) {
  __threadfence();
  x[threadIdx.x] = value;
}

BUG(volatile_stores_after_a_fence, "race on") {
  int *x = onDevice();
  cudaStream_t a = newStream();
  storeAfterAFence<<<1, N, 0, a>>>(x, 1);                        // <-
  storeAfterAFence<<<1, N, 0, fixed ? a : newStream()>>>(x, 2);  // <-
}

static __global__ void scaleBy(const volatile int *factor, int *x, int count) {
  for (int i = 0; i < count; i++) x[i] *= *factor;
}

BUG(volatile_data_in_a_loop, "race on 4 bytes") {
  int *factor = onDevice(), *x = zeros(onDevice());
  cudaStream_t a = newStream();
  OK(cudaMemsetAsync(factor, 0, sizeof(int), a));               // <-
  scaleBy<<<1, 1, 0, fixed ? a : newStream()>>>(factor, x, N);  // <-
}

static __global__ void awaitPastTheCache(int *x) {
  int seen = 0;
  while ((seen = __ldcv(x)) == 0) continue;
  x[3] = seen;
}

WORKS(spin_past_the_cache) {
  int *x = zeros(onDevice());
  awaitPastTheCache<<<1, 1, 0, newStream()>>>(x);
  publish<<<1, 1, 0, newStream()>>>(x, kDevice);
  CHECK(valueAt(x + 3) == 1);
}
