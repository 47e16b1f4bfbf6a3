// The cost of a checked access: `access PATTERN ELEMENTS LAUNCHES` prints the nanoseconds
// for each load or store, and the process's peak memory in MiB. The time includes the
// kernel's own work, the launch, and that of the checker, which is another process.
#include <sys/resource.h>

#include <chrono>
#include <string>

// Each kernel makes three accesses for each element.
__global__ void streaming(float *y, const float *x, const float *z, unsigned) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  y[i] = 2 * x[i] + z[i];
}

__global__ void gridStride(float *y, const float *x, const float *z, unsigned n) {
  for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) y[i] = 2 * x[i] + z[i];
}

// Random elements, and only even ones, so that the ranges never merge.
__global__ void scattered(float *y, const float *x, const float *z, unsigned n) {
  unsigned i = (blockIdx.x * blockDim.x + threadIdx.x) * 2654435761u % n & ~1u;
  y[i] = 2 * x[i] + z[i];
}

static double now() { return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count(); }

int main(int argc, char **argv) {
  if (argc != 4) return 2;
  std::string pattern = argv[1];
  unsigned n = atoi(argv[2]), launches = atoi(argv[3]), blocks = n / 256;
  auto kernel = pattern == "streaming" ? streaming : pattern == "scattered" ? scattered : gridStride;
  if (kernel == gridStride) blocks = 60;

  float *buffers[3];
  for (float *&buffer : buffers) {
    cudaMalloc(&buffer, n * sizeof(float));
    cudaMemset(buffer, 0, n * sizeof(float));
  }
  cudaDeviceSynchronize();
  double start = now();
  for (unsigned i = 0; i < launches; i++) kernel<<<blocks, 256>>>(buffers[0], buffers[1], buffers[2], n);
  if (cudaDeviceSynchronize() != cudaSuccess) return 1;
  double seconds = now() - start;

  rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  printf("%.3f %ld\n", seconds * 1e9 / 3 / n / launches, usage.ru_maxrss / 1024);
}
