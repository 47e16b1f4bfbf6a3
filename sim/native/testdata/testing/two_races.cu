// Two races, each found at a sync. With an argument, a scope that expects them is never ended.
#include <streamsim.h>

__global__ void scale(int *x) { *x *= 2; }

namespace legacy {
void clear(int *x, cudaStream_t stream) { cudaMemsetAsync(x, 0, sizeof *x, stream); }
}  // namespace legacy

int main(int argc, char **) {
  if (argc > 1) streamsimBeginExpected(nullptr);
  int *x;
  cudaStream_t a, b;
  cudaMalloc(&x, sizeof *x);
  cudaStreamCreate(&a);
  cudaStreamCreate(&b);
  legacy::clear(x, a);
  legacy::clear(x, b);
  cudaDeviceSynchronize();
  puts("went on");
  scale<<<1, 1, 0, a>>>(x);
  scale<<<1, 1, 0, b>>>(x);
  cudaDeviceSynchronize();
}
