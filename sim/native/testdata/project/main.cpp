// The kernel's value reaches the heap through a host function. Only an instrumented source shows that race.
#include <cuda_runtime.h>
#include <nvml.h>

void launchDoubling(int *x);

int main(int arguments, char ** /*values*/) {
  static int *x = nullptr;
  if (nvmlInit() != NVML_SUCCESS || cudaMallocHost(&x, sizeof *x) != cudaSuccess) return 1;
  *x = 21;
  launchDoubling(x);
  static int *const result = new int(0);
  cudaLaunchHostFunc(nullptr, [](void * /*data*/) { *result = *x; }, nullptr);
  if (arguments > 1) cudaDeviceSynchronize();
  const volatile int seen = *result;
  return arguments == 1 || seen == 42 ? 0 : 1;
}
