// Host functions, host threads, and the ways in which a program ends.
#include <poll.h>
#include <semaphore.h>
#include <streamsim.h>
#include <unistd.h>

#include <atomic>
#include <condition_variable>
#include <future>
#include <mutex>
#include <thread>
#include <vector>

#include "common.cuh"

BUG(host_function_on_another_stream, "race(.|\n)*callback") {
  int *x = pinned();
  cudaStream_t a = newStream();
  fill<<<1, N, 0, a>>>(x, 7);  // <-
  auto check = [](void *x) { CHECK(*static_cast<int *>(x) == 7); };  // <-
  OK(cudaLaunchHostFunc(fixed ? a : newStream(), check, x));          // <-
  OK(cudaDeviceSynchronize());
}

BUG(result_of_a_callback, "race on 4 bytes of pageable host memory") {
  static int result;
  auto keep = [](cudaStream_t, cudaError_t status, void *) { result = status + 1; };  // <-
  OK(cudaStreamAddCallback(0, keep, nullptr, 0));                                     // <-
  if (fixed) OK(cudaStreamSynchronize(0));
  CHECK(result == 1);  // <-
}

BUG(runtime_call_in_a_callback, "cudaFree: a callback may not call the runtime") {
  auto release = [](void *x) {
    if (!fixed) OK(cudaFree(x));  // <-
  };
  OK(cudaLaunchHostFunc(0, release, onDevice()));
}

// The host waits for a callback that is queued before the kernel or, once fixed, after it.
static void waitForKernel(cudaHostFn_t signal, void (*wait)()) {
  int *x = pinned();
  if (!fixed) OK(cudaLaunchHostFunc(0, signal, nullptr));
  fill<<<1, N>>>(x, 7);
  if (fixed) OK(cudaLaunchHostFunc(0, signal, nullptr));
  wait();
  CHECK(x[0] == 7);
}

BUG(condition_variable, "race") {
  static std::mutex mutex;
  static std::condition_variable changed;
  static bool done;
  waitForKernel(
      [](void *) {
        std::lock_guard<std::mutex> lock(mutex);
        done = true;
        changed.notify_one();
      },
      [] {
        std::unique_lock<std::mutex> lock(mutex);
        changed.wait(lock, [] { return done; });
      });
}

BUG(promise, "race") {
  static std::promise<void> done;
  waitForKernel([](void *) { done.set_value(); }, [] { done.get_future().wait(); });
}

BUG(semaphore, "race") {
  static sem_t done;
  sem_init(&done, 0, 0);
  waitForKernel([](void *) { sem_post(&done); }, [] { sem_wait(&done); });
}

BUG(atomic_flag, "race") {
  static std::atomic<bool> done;
  waitForKernel([](void *) { done = true; }, [] { while (!done) continue; });
}

// A wait that is not seen ends all the same, and the report says how it could be wrong.
BUG(unseen_pipe, "race(.|\n)*a pipe.* is not seen") {
  static int ends[2];
  int *x = pinned();
  char byte;
  OK(pipe(ends));
  fill<<<1, N>>>(x, 7);  // <-
  OK(cudaLaunchHostFunc(0, [](void *) {
    if (fixed) streamsimRelease(ends);
    CHECK(write(ends[1], "", 1) == 1);
  }, nullptr));
  CHECK(read(ends[0], &byte, 1) == 1);
  if (fixed) streamsimAcquire(ends);
  CHECK(x[0] == 7);  // <-
}

BUG(join_is_no_sync, "race") {
  int *x = pinned();
  std::thread([=] {
    fill<<<1, N, 0, cudaStreamPerThread>>>(x, 7);  // <-
    if (fixed) OK(cudaStreamSynchronize(cudaStreamPerThread));
  }).join();
  CHECK(x[0] == 7);  // <-
}

BUG(sync_by_another_thread, "race") {
  int *x = pinned();
  std::atomic<bool> synced{false};
  fill<<<1, N>>>(x, 7);  // <-
  std::thread other([&] {
    OK(cudaDeviceSynchronize());
    synced.store(true, fixed ? std::memory_order_release : std::memory_order_relaxed);
  });
  while (!synced.load(std::memory_order_acquire)) std::this_thread::yield();
  CHECK(x[0] == 7);  // <-
  other.join();
}

WORKS(many_threads_reuse_memory) {
  std::vector<std::future<void>> workers;
  for (int t = 0; t < 8; t++) {
    workers.push_back(std::async(std::launch::async, [t] {
      OK(cudaSetDevice(t % 2));
      cudaStream_t stream = newStream();
      int *x = onDevice();
      for (int i = 0; i < 50; i++) {
        auto *host = new std::vector<int>(N << 8);
        fill<<<1, N, 0, stream>>>(x, i);
        OK(cudaMemcpyAsync(host->data(), x, BYTES, cudaMemcpyDeviceToHost, stream));
        CHECK((*host)[N - 1] == i);
        OK(cudaLaunchHostFunc(stream, [](void *host) { delete static_cast<std::vector<int> *>(host); }, host));
      }
    }));
  }
}

BUG(freed_by_a_thread_that_has_ended, "race on 4 bytes of pageable host memory") {
  std::thread([] {
    int *value = new int(7);
    OK(cudaLaunchHostFunc(0, [](void *value) { CHECK(*static_cast<int *>(value) == 7); }, value));  // <-
    if (fixed) OK(cudaStreamSynchronize(0));
    delete value;  // <-
  }).join();
}

WORKS(threads_that_begin_before_the_runtime) {
  static int input;
  std::promise<void> ready, finish;
  std::thread loader([&] {
    input = 7;
    ready.set_value();
    finish.get_future().wait();
  });
  ready.get_future().wait();
  OK(cudaLaunchHostFunc(0, [](void *) { CHECK(input == 7); }, nullptr));
  OK(cudaDeviceSynchronize());
  finish.set_value();
  loader.join();
}

static int pendingValue() {
  int *x = pinned();
  fill<<<1, N>>>(x, 7);
  if (fixed) OK(cudaDeviceSynchronize());
  return x[0];
}

BUG(stale_value_aborts, "race(.|\n)*signal: aborted") {
  if (pendingValue() != 7 || !fixed) abort();
}

BUG(stale_value_crashes, "race(.|\n)*signal: segmentation fault") {
  volatile int *volatile nowhere = nullptr;
  if (pendingValue() != 7 || !fixed) *nowhere = 1;
}

BUG(leaves_without_handlers, "race") {
  CHECK(pendingValue() == 7);
  _exit(0);
}

BUG(callback_needs_a_held_lock, "nothing has moved(.|\n)*has not returned") {  // options: patience=200ms,system-threads
  static std::timed_mutex mutex;
  std::unique_lock<std::timed_mutex> held(mutex);
  OK(cudaLaunchHostFunc(0, [](void *) {  // <-
    if (!mutex.try_lock_for(std::chrono::seconds(fixed ? 60 : 2))) _exit(66);
    mutex.unlock();
  }, nullptr));
  if (fixed) held.unlock();
  OK(cudaDeviceSynchronize());  // <-
}

__global__ void spin(int *flag) {
  while (!*flag) asm volatile("" ::: "memory");
}

BUG(kernel_never_returns, "kernel \"spin\" .* has run for over") {  // options: patience=200ms
  int *flag = pinned();
  *flag = fixed;
  if (!fixed) alarm(2);
  spin<<<1, 1>>>(flag);  // <-
  OK(cudaDeviceSynchronize());
}

static void useScratch(void *) {
  thread_local std::vector<int> scratch;
  scratch.resize(N);
  scratch[0]++;
}

WORKS(thread_local_heap_of_callbacks) {
  cudaStream_t streams[] = {newStream(), newStream(), cudaStreamLegacy, cudaStreamPerThread};
  for (int i = 0; i < 20; i++) OK(cudaLaunchHostFunc(streams[i % 4], useScratch, nullptr));
  for (int i = 0; i < 2; i++) {
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    OK(cudaStreamBeginCapture(streams[0], cudaStreamCaptureModeGlobal));
    OK(cudaLaunchHostFunc(streams[0], useScratch, nullptr));
    OK(cudaStreamEndCapture(streams[0], &graph));
    OK(cudaGraphInstantiate(&executable, graph));
    OK(cudaGraphLaunch(executable, newStream()));
  }
  OK(cudaDeviceSynchronize());
}

BUG(freed_while_a_callback_runs, "race on 4 bytes of pageable host memory") {
  static std::atomic<bool> begun;
  std::thread([] {
    int *value = new int(7);
    auto readLate = [](void *value) {
      begun.store(true, std::memory_order_relaxed);
      usleep(10000);
      CHECK(*static_cast<int *>(value) == 7);  // <-
    };
    OK(cudaLaunchHostFunc(0, readLate, value));
    // The devices run for the thread that joins this one, so pause in a way that does not run them here.
    while (!begun.load(std::memory_order_relaxed)) poll(nullptr, 0, 1);
    if (fixed) OK(cudaStreamSynchronize(0));
    delete value;  // <-
  }).join();
}
