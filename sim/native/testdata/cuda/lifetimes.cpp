// Host memory that has ended, in each of the ways that it can.
#include <pthread.h>
#include <setjmp.h>
#include <sys/mman.h>
#include <unistd.h>

#include <stdexcept>
#include <thread>
#include <vector>

#include "pending.h"

static void readLater(cudaStream_t stream, void *value) {
  OK(cudaLaunchHostFunc(stream, [](void *value) { use(*static_cast<int *>(value)); }, value));
}

// The compiler must not know what this is, or it would warn of the bugs.
static void (*volatile release)(void *) = free;

static void *mapPage(void *address = nullptr, int flags = 0) {
  void *page = mmap(address, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
  CHECK(page != MAP_FAILED);
  return page;
}

static cudaGraphExec_t captureUpload(cudaStream_t stream, const void *source) {
  int *target = onDevice();
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  OK(cudaMemcpyAsync(target, source, sizeof(int), cudaMemcpyHostToDevice, stream));
  OK(cudaStreamEndCapture(stream, &graph));
  OK(cudaGraphInstantiate(&executable, graph));
  OK(cudaGraphDestroy(graph));
  return executable;
}

BUG(freed_before_a_host_function_is_queued, "use after free of pageable host memory") {
  cudaStream_t stream = newStream();
  static void *value = calloc(1, sizeof(int));
  if (!fixed) release(value);  // <-
  readLater(stream, value);
}

BUG(freed_before_an_upload, "use after free") {
  int *target = onDevice();
  static void *value = calloc(1, sizeof(int));
  if (!fixed) release(value);                                          // <-
  OK(cudaMemcpy(target, value, sizeof(int), cudaMemcpyHostToDevice));  // <-
}

WORKS(freed_memory_comes_back_to_life) {
  cudaStream_t stream = newStream();
  for (int i = 0; i < 10000; i++) {
    void *value = calloc(1, sizeof(int));
    if (i % 100 == 0) {
      readLater(stream, value);
      OK(cudaStreamSynchronize(stream));
    }
    release(value);
  }
}

BUG(graph_outlives_its_heap_memory_and_a_reuse, "use after free") {
  cudaStream_t stream = newStream();
  static void *value = calloc(1, sizeof(int));
  cudaGraphExec_t graph = captureUpload(stream, value);
  if (!fixed) release(value);  // <-
  for (int i = 0; i < 10000; i++) release(malloc(sizeof(int)));
  OK(cudaGraphLaunch(graph, stream));
}

BUG(graph_outlives_a_local, "use after free") {
  cudaStream_t stream = newStream();
  cudaGraphExec_t graph = nullptr;
  {
    int value = 7;
    graph = captureUpload(stream, &value);
    OK(cudaGraphLaunch(graph, stream));
    OK(cudaStreamSynchronize(stream));
  }
  if (!fixed) OK(cudaGraphLaunch(graph, stream));
}

BUG(unmapped_under_a_host_function, "race") {
  cudaStream_t stream = newStream();
  void *page = mapPage();
  readLater(stream, page);
  waitIfFixed(stream);
  OK(munmap(page, 4096));  // <-
}

BUG(mapped_over_under_a_host_function, "race") {
  cudaStream_t stream = newStream();
  void *page = mapPage();
  readLater(stream, page);
  waitIfFixed(stream);
  mapPage(page, MAP_FIXED);
}

WORKS(a_reused_mapping_has_no_history) {
  static void *volatile page;
  OK(cudaFree(nullptr));
  std::thread([] {
    cudaStream_t stream = newStream();
    void *own = mapPage();
    readLater(stream, own);
    OK(cudaStreamSynchronize(stream));
    OK(munmap(own, 4096));
    page = own;
    pause();
  }).detach();
  while (!page) usleep(1000);
  *static_cast<volatile int *>(mapPage(page)) = 1;
}

__attribute__((noinline)) static void failInTheLibrary() { use(std::vector<int>().at(1)); }

__attribute__((noinline)) static void queueAndFail(cudaStream_t stream) {
  int value = 7;
  readLater(stream, &value);
  waitIfFixed(stream);
  failInTheLibrary();
}

BUG(local_unwound_before_a_guard_waits, "race") {
  struct Guard {
    ~Guard() { cudaDeviceSynchronize(); }
  };
  try {
    const Guard guard;
    queueAndFail(newStream());
  } catch (const std::out_of_range &) {
  }
}

WORKS(local_of_a_catching_frame_lives_on) {
  cudaStream_t stream = newStream();
  int value = 7;
  readLater(stream, &value);
  try {
    failInTheLibrary();
  } catch (const std::out_of_range &) {
  }
  OK(cudaStreamSynchronize(stream));
}

BUG(thread_local_ends_with_its_thread, "race") {
  std::thread([] {
    thread_local int value = 7;
    cudaStream_t stream = newStream();
    readLater(stream, &value);
    waitIfFixed(stream);
  }).join();
}

static int *volatile escaped;

BUG(local_ends_before_a_host_function_is_queued, "use after free") {
  cudaStream_t stream = newStream();
  int lasting = 7;
  {
    int value = 7;
    escaped = fixed ? &lasting : &value;
  }  // <-
  readLater(stream, escaped);
  OK(cudaStreamSynchronize(stream));
  escaped = nullptr;
}

struct Large {
  int values[32];
};

__attribute__((noinline)) static void readParameter(cudaStream_t stream, Large passed, int number) {
  readLater(stream, passed.values);
  readLater(stream, &number);
  OK(cudaStreamSynchronize(stream));
}

WORKS(stack_comes_back_to_life) {
  cudaStream_t stream = newStream();
  for (int round = 0; round < 3; round++) {
    [=]() __attribute__((noinline)) {
      int values[256] = {};
      readLater(stream, values);
      OK(cudaStreamSynchronize(stream));
    }();
    [=]() __attribute__((noinline)) { readParameter(stream, {}, round); }();
    int sized[round + 1 + int(fixed)];
    readLater(stream, sized);
    OK(cudaStreamSynchronize(stream));
  }
}

BUG(variable_length_array_ends, "race") {
  cudaStream_t stream = newStream();
  {
    int values[getpid() % 2 + 1];
    values[0] = 7;
    readLater(stream, values);
    waitIfFixed(stream);
  }  // <-
  OK(cudaStreamSynchronize(stream));
}

__attribute__((noinline)) static void queueOnAlloca(cudaStream_t stream, size_t size) {
  readLater(stream, __builtin_alloca(size));
  waitIfFixed(stream);
}

BUG(alloca_ends_with_its_function, "race") { queueOnAlloca(newStream(), getpid() % 2 + sizeof(int)); }

static jmp_buf recovery;

__attribute__((noinline)) static void queueAndJump(cudaStream_t stream) {
  int value = 7;
  readLater(stream, &value);
  waitIfFixed(stream);
  longjmp(recovery, 1);
}

BUG(local_is_skipped_by_longjmp, "race") {
  cudaStream_t stream = newStream();
  int lasting = 7;
  readLater(newStream(), &lasting);
  if (setjmp(recovery) == 0) queueAndJump(stream);
  OK(cudaDeviceSynchronize());
}
