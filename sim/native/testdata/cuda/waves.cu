// Large kernels, whose blocks run on all cores. Each must do what it would if they ran in order.
#include <algorithm>
#include <vector>

#include "common.cuh"

constexpr int kBlocks = 512, kThreads = 256, kCells = kBlocks * kThreads;

static int *zeroedCells() {
  int *cells;
  OK(cudaMalloc(&cells, kCells * sizeof(int)));
  OK(cudaMemset(cells, 0, kCells * sizeof(int)));
  OK(cudaDeviceSynchronize());
  return cells;
}

static bool allAre(int value, const int *cells) {
  std::vector<int> got(kCells);
  OK(cudaMemcpy(got.data(), cells, kCells * sizeof(int), cudaMemcpyDeviceToHost));
  return std::count(got.begin(), got.end(), value) == kCells;
}

static __device__ int rank() { return blockIdx.x * blockDim.x + threadIdx.x; }

// Neighbouring threads are a page apart, so all the blocks share every page.
static __global__ void addByColumns(int *cells) { cells[rank() % 128 * 1024 + rank() / 128] += 1; }

BUG(each_core_logs_its_blocks, "race on 4 bytes") {
  int *cells = zeroedCells();
  cudaStream_t adding = newStream(), other = newStream();
  addByColumns<<<kBlocks, kThreads, 0, adding>>>(cells);  // <-
  if (fixed) follow(other, adding);
  fill<<<1, 1, 0, other>>>(cells + kCells - 1, 1);  // <-
  OK(cudaDeviceSynchronize());
  CHECK(allAre(1, cells));
}

// From some block on, each reads what the one before has written. A wave that is undone badly adds twice.
static __global__ void addAndPassOn(int *cells, int *chain, int first) {
  cells[rank()] += 1;
  if (threadIdx.x == 0 && blockIdx.x >= first) chain[blockIdx.x + 1] = chain[blockIdx.x] + 1;
}

static __global__ void addAndSign(int *cells, int *last) {
  cells[rank()] += 1;
  *last = *last * 3 + blockIdx.x;
}

WORKS(blocks_that_race_run_in_order) {
  for (const int first : {0, kBlocks / 3}) {
    int *cells = zeroedCells(), *chain = zeroedCells();
    addAndPassOn<<<kBlocks, kThreads>>>(cells, chain, first);
    CHECK(valueAt(chain + kBlocks) == kBlocks - first && allAre(1, cells));
  }
  int *cells = zeroedCells(), *last = zeroedCells();
  addAndSign<<<kBlocks, kThreads>>>(cells, last);
  unsigned want = 0;
  for (int i = 0; i < kCells; i++) want = want * 3 + i / kThreads;
  CHECK(unsigned(valueAt(last)) == want && allAre(1, cells));
}

static __global__ void failTwice(int *cells, int *nowhere, bool fails) {
  cells[rank()] += 1;
  assert(!fails || blockIdx.x != 1 || threadIdx.x != 0);
  if (fails && blockIdx.x > 1) *nowhere = 1;
}

BUG(the_first_block_to_fault_is_reported, "assertion `!fails") {
  failTwice<<<kBlocks, kThreads>>>(zeroedCells(), nullptr, !fixed);  // <-
  OK(cudaDeviceSynchronize());
}

static __global__ void reverseInBlock(int *cells) {
  __shared__ int staged[kThreads];
  staged[threadIdx.x] = rank();
  __syncthreads();
  cells[rank()] = staged[kThreads - 1 - threadIdx.x] + rank() - 2 * blockIdx.x * kThreads;
}

WORKS(each_core_has_its_own_shared_memory) {
  int *cells = zeroedCells();
  reverseInBlock<<<kBlocks, kThreads>>>(cells);
  CHECK(allAre(kThreads - 1, cells));
}
