// What call stacks cost a run with no finding: `stacks WORK ROUNDS` is timed with them and without.
// Every call and access is made eight calls deep.
#include <algorithm>
#include <map>
#include <string>

constexpr int kElements = 256, kDepth = 8;

__global__ void scale(float *x) { x[threadIdx.x] *= 2; }

struct Pipeline {
  cudaStream_t upload, compute;
  cudaEvent_t uploaded;
  float *host, *device;
  std::map<int, int> table;
  unsigned random = 1;

  // The least work that a runtime call can have beside it.
  void calls() {
    std::fill_n(host, kElements, 1.0F);
    cudaMemcpyAsync(device, host, kElements * sizeof(float), cudaMemcpyHostToDevice, upload);
    cudaEventRecord(uploaded, upload);
    cudaStreamWaitEvent(compute, uploaded);
    scale<<<1, kElements, 0, compute>>>(device);
    cudaStreamSynchronize(compute);
  }

  // Host code whose accesses never merge into ranges.
  void pointers() {
    for (int i = 0; i < kElements; i++) {
      random = random * 1664525 + 1013904223;
      table[int(random >> 20)]++;
    }
    calls();
  }
};

__attribute__((noinline)) static void nested(int depth, Pipeline &pipeline, void (Pipeline::*work)()) {
  depth == 1 ? (pipeline.*work)() : nested(depth - 1, pipeline, work);
  asm volatile("");  // so that the recursion does not become a loop
}

int main(int argc, char **argv) {
  if (argc != 3) return 2;
  Pipeline p;
  cudaStreamCreate(&p.upload);
  cudaStreamCreate(&p.compute);
  cudaEventCreate(&p.uploaded);
  cudaMallocHost(&p.host, kElements * sizeof(float));
  cudaMalloc(&p.device, kElements * sizeof(float));
  const auto work = std::string(argv[1]) == "calls" ? &Pipeline::calls : &Pipeline::pointers;
  for (int round = atoi(argv[2]); round > 0; round--) nested(kDepth, p, work);
}
