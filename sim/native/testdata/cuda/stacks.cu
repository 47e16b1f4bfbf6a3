// Call stacks and names in reports. A line that ends in "// <-" is a caller that the report must reach.
#include <nvtx3/nvToolsExtCudaRt.h>
#include <pthread.h>

#include <functional>
#include <mutex>
#include <thread>

#include "common.cuh"

#define CALLED __attribute__((noinline))

namespace helpers {

CALLED void clear(int *x, cudaStream_t stream) { OK(cudaMemsetAsync(x, 0, BYTES, stream)); }
CALLED void store(int *x) { *x = 1; }
CALLED void discard(int *x) { delete[] x; }

CALLED void scatter(int *x) {
  for (int i = 0; i < 4 * N; i++) x[i * i % N] = i;
}

template <class Kernel>
void launch(Kernel kernel, cudaStream_t stream, int *x) {
  kernel<<<1, N, 0, stream>>>(x, 1);
}

}  // namespace helpers

BUG(three_bugs_behind_one_helper, "(?s)helpers::clear +\\S*stacks.cu.*kernel \"fill\".*helpers::launch.*alloc.*onDevice.*3 findings") {
  int *x = onDevice(), *y = onDevice(), *z = onDevice();  // <-
  cudaStream_t a = newStream(), b = fixed ? a : newStream();
  helpers::clear(x, a);  // <-
  helpers::launch(fill, b, x);  // <-
  helpers::clear(y, a);  // <-
  helpers::launch(fill, b, y);  // <-
  helpers::clear(z, b);  // <-
  helpers::launch(fill, a, z);  // <-
}

BUG(one_store_from_two_callers, "(?s)helpers::store.*1 finding;") {
  int *other = pinned(), *host = pinned();
  cudaStream_t a = newStream();
  helpers::clear(host, a);
  if (fixed) OK(cudaStreamSynchronize(a));
  helpers::store(other);
  helpers::store(host + 8);  // <-
}

BUG(scattered_stores_keep_their_caller, "(?s)helpers::scatter.*1 finding;") {
  int *host = pinned();
  cudaStream_t a = newStream();
  helpers::clear(host, a);
  if (fixed) OK(cudaStreamSynchronize(a));
  helpers::scatter(host);  // <-
}

BUG(a_delete_has_its_callers, "helpers::discard") {  // options: strict
  int *x = onDevice(), *host = new int[N]();
  cudaStream_t a = newStream();
  OK(cudaMemcpyAsync(x, host, BYTES, cudaMemcpyHostToDevice, a));
  if (fixed) OK(cudaStreamSynchronize(a));
  helpers::discard(host);  // <-
}

BUG(library_frames_fold, "helpers::clear .*\\n.*lambda .*\\n +\\(\\d library frames\\)\\n +library_frames_fold") {
  int *x = onDevice();
  cudaStream_t a = newStream();
  const std::function<void(cudaStream_t)> clear = [&](cudaStream_t stream) { helpers::clear(x, stream); };
  clear(a);  // <-
  clear(fixed ? a : newStream());  // <-
}

BUG(a_threads_stack_ends_at_its_function, "thread loader +\\S+\\n +helpers::store .*\\n +\\S+lambda +\\S+\\n  [a-z]") {
  int *host = pinned();
  cudaStream_t a = newStream();
  helpers::clear(host, a);
  if (fixed) OK(cudaStreamSynchronize(a));
  std::thread([=] {
    nvtxNameOsThreadA(pthread_self(), "loader");
    helpers::store(host);  // <-
  }).join();
}

BUG(nvtx_names_and_ranges, "(?s)fill on stream upload, in range \"step 1/größe\".*on stream compute, in range \"step 1/request\".*make compute wait") {
  int *x = onDevice();
  cudaStream_t a = newStream(), b = fixed ? a : newStream();
  nvtxNameCudaStreamA(a, "upload");
  nvtxNameCudaStreamW(b, L"compute");
  nvtxNameCudaStreamA(cudaStream_t(12345), "no stream");
  nvtxNameCudaEventA(newEvent(), nullptr);
  nvtxRangePop();
  nvtxRangePushA("step 1");
  nvtxRangePushW(L"größe");
  OK(cudaMemsetAsync(x, 0, BYTES, a));
  nvtxRangePop();
  nvtxEventAttributes_t event = {NVTX_VERSION, NVTX_EVENT_ATTRIB_STRUCT_SIZE};
  event.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
  event.message.registered = nvtxDomainRegisterStringA(nullptr, "request");
  nvtxRangeEnd(nvtxRangeStartA("over"));
  nvtxRangeStartEx(&event);
  fill<<<1, N, 0, b>>>(x, 1);
}

CALLED static void replay(cudaGraphExec_t graph, cudaStream_t stream) { OK(cudaGraphLaunch(graph, stream)); }

BUG(a_graph_is_advised_at_its_launch, "fix +before line 119, make replays wait for an event recorded on upload after line 118") {
  int *x = onDevice();
  cudaStream_t a = newStream(), b = fixed ? a : newStream(), capturing = newStream();
  nvtxNameCudaStreamA(a, "upload");
  nvtxNameCudaStreamA(b, "replays");
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  OK(cudaStreamBeginCapture(capturing, cudaStreamCaptureModeGlobal));
  helpers::launch(fill, capturing, x);
  OK(cudaStreamEndCapture(capturing, &graph));
  OK(cudaGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
  helpers::clear(x, a);
  replay(executable, b);
}

BUG(a_stack_goes_on_past_call_once, "helpers::store") {
  int *host = pinned();
  cudaStream_t a = newStream();
  helpers::clear(host, a);
  if (fixed) OK(cudaStreamSynchronize(a));
  static std::once_flag once;
  std::call_once(once, helpers::store, host);  // <-
}
