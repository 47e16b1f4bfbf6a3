// Kernel nodes, launches with attributes, and the values that streams write and wait for.
#include <cuda.h>

#include "common.cuh"

BUG(kernel_node_outlives_its_buffer, "use after free") {
  int *x = onDevice(), *y = onDevice();
  fill<<<1, N>>>(x, 4);
  void *arguments[] = {&y, &x};
  const cudaKernelNodeParams launch = {reinterpret_cast<void *>(copy), 1, N, 0, arguments, nullptr};
  cudaGraph_t graph;
  cudaGraphNode_t node;
  cudaGraphExec_t instance;
  OK(cudaGraphCreate(&graph, 0));
  OK(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &launch));  // <-
  OK(cudaGraphInstantiate(&instance, graph));
  if (!fixed) OK(cudaFree(x));  // <-
  x = nullptr;
  OK(cudaGraphLaunch(instance, 0));
  CHECK(valueAt(y) == 4);
}

WORKS(captured_kernel_gets_another_argument) {
  int *x = onDevice(), other = 2;
  cudaStream_t a = newStream();
  cudaGraph_t graph;
  cudaGraphExec_t instance;
  OK(cudaStreamBeginCapture(a, cudaStreamCaptureModeGlobal));
  fill<<<1, N, 0, a>>>(x, 1);
  OK(cudaStreamEndCapture(a, &graph));
  OK(cudaGraphInstantiate(&instance, graph));
  cudaGraphNode_t node;
  size_t count = 1;
  cudaKernelNodeParams launch;
  OK(cudaGraphGetNodes(graph, &node, &count));
  OK(cudaGraphKernelNodeGetParams(node, &launch));
  CHECK(launch.func == reinterpret_cast<void *>(fill) && launch.blockDim.x == N && *static_cast<int *>(launch.kernelParams[1]) == 1);
  launch.kernelParams[1] = &other;
  OK(cudaGraphExecKernelNodeSetParams(instance, node, &launch));
  OK(cudaGraphLaunch(instance, a));
  CHECK(valueAt(x) == 2);
}

BUG(launch_asks_to_overlap_the_kernel_before, "programmatic launch.*not simulated") {
  int *x = onDevice();
  cudaLaunchAttribute attribute = {fixed ? cudaLaunchAttributePriority : cudaLaunchAttributeProgrammaticStreamSerialization};
  attribute.val.priority = -1;
  const cudaLaunchConfig_t config = {1, N, 0, newStream(), &attribute, 1};
  OK(cudaLaunchKernelEx(&config, fill, x, 5.5));  // <-
  CHECK(valueAt(x) == 5);
}

static CUdeviceptr at(const volatile void *flag) { return reinterpret_cast<CUdeviceptr>(flag); }

BUG(value_is_written_before_the_data, "race") {
  int *x = onDevice(), *y = onDevice(), *flag = onDevice();
  cudaStream_t a = newStream(), b = newStream();
  OK(cuStreamWaitValue64(b, at(flag), 1, CU_STREAM_WAIT_VALUE_GEQ));
  copy<<<1, N, 0, b>>>(y, x);  // <-
  if (!fixed) OK(cuStreamWriteValue64(a, at(flag), 1, 0));
  fill<<<1, N, 0, a>>>(x, 3);  // <-
  if (fixed) OK(cuStreamWriteValue64(a, at(flag), 1, 0));
  CHECK(valueAt(y) == 3);
}

BUG(host_waits_for_the_stream_that_waits_for_it, "deadlock") {
  int *host = pinned(), *y = onDevice();
  volatile int *flag = pinned();
  cudaStream_t a = newStream();
  OK(cuStreamWaitValue32(a, at(flag), 1, CU_STREAM_WAIT_VALUE_EQ));  // <-
  copy<<<1, N, 0, a>>>(y, host);
  if (!fixed) OK(cudaStreamSynchronize(a));  // <-
  host[0] = 9;
  __sync_synchronize();
  *flag = 1;
  CHECK(valueAt(y) == 9);
}

static __global__ void relay(int *y, const int *x, const volatile int *ready, volatile int *done) {
  while (*ready == 0) continue;
  __threadfence_system();
  *y = *x;
  __threadfence_system();
  *done = 1;
}

WORKS(values_reach_kernels_and_the_host) {
  int *x = onDevice(), *y = onDevice(), *host = pinned(), *flags = onDevice(), *last = pinned();
  cudaStream_t a = newStream(), b = newStream(), c = newStream();
  OK(cuStreamWaitValue32(c, at(flags + 1), 1, CU_STREAM_WAIT_VALUE_AND));
  OK(cudaMemcpyAsync(host, y, sizeof(int), cudaMemcpyDefault, c));
  OK(cuStreamWriteValue32(c, at(last), 1, 0));
  relay<<<1, 1, 0, b>>>(y, x, flags, flags + 1);
  fill<<<1, N, 0, a>>>(x, 8);
  OK(cuStreamWriteValue32(a, at(flags), 1, 0));
  while (__atomic_load_n(last, __ATOMIC_ACQUIRE) == 0) continue;
  CHECK(host[0] == 8);
}
