// What the printed programs share.
#include <assert.h>
#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <streamsim.h>
#include <sys/syscall.h>
#include <unistd.h>

// A cell is unsigned, so that it wraps on overflow.
using Cell = unsigned long long;

struct Stream {
  cudaStream_t handle;
  int device;
};

static int currentDevice() {
  int device = 0;
  cudaGetDevice(&device);
  return device;
}

static Stream defaultStream() { return {nullptr, currentDevice()}; }

static Stream newStream(unsigned flags, int priority) {
  Stream stream = {nullptr, currentDevice()};
  cudaStreamCreateWithPriority(&stream.handle, flags, priority);
  return stream;
}

// A litmus program may launch on any device's stream, but CUDA needs that device to be current.
class OnDeviceOf {
 public:
  explicit OnDeviceOf(Stream stream) : before_(currentDevice()), wanted_(stream.device) {
    if (wanted_ != before_) cudaSetDevice(wanted_);
  }
  ~OnDeviceOf() {
    if (wanted_ != before_) cudaSetDevice(before_);
  }

 private:
  int before_, wanted_;
};

// The kernels of a litmus program may touch the memory of every device.
static void connectDevices(int count) {
  for (int user = count - 1; user >= 0; user--) {
    cudaSetDevice(user);
    for (int owner = 0; owner < count; owner++) {
      if (owner == user) continue;
      cudaMemPool_t pool = nullptr;
      const cudaMemAccessDesc access = {{cudaMemLocationTypeDevice, user}, cudaMemAccessFlagsProtReadWrite};
      cudaDeviceEnablePeerAccess(owner, 0);
      cudaDeviceGetDefaultMemPool(&pool, owner);
      cudaMemPoolSetAccess(pool, &access, 1);
    }
  }
}

static void awaitDevices(int count) {
  for (int device = 0; device < count; device++) {
    cudaSetDevice(device);
    cudaDeviceSynchronize();
  }
}

struct Register {
  const char *name;
  long long value;

  void set(long long to) {
    value = to;
    streamsimObserve(name, to);
  }

  void setIfAnswered(cudaError_t answer) {
    if (answer == cudaSuccess || answer == cudaErrorNotReady) set(answer == cudaSuccess);
  }
};

// Only the first signal of a flag orders anything, so it cannot be built on a mutex.
class Flag {
 public:
  void signal() {
    int unset = 0;
    if (__atomic_compare_exchange_n(&state_, &unset, 1, false, __ATOMIC_RELEASE, __ATOMIC_RELAXED)) {
      syscall(SYS_futex, &state_, FUTEX_WAKE_PRIVATE, INT_MAX, nullptr);
    }
  }

  void await() {
    while (__atomic_load_n(&state_, __ATOMIC_ACQUIRE) == 0) syscall(SYS_futex, &state_, FUTEX_WAIT_PRIVATE, 0, nullptr);
  }

 private:
  int state_ = 0;
};

// A flag that is signalled once and awaited once needs no loop, which would multiply the executions.
class Handoff {
 public:
  Handoff() { sem_init(&semaphore_, 0, 0); }
  void signal() { sem_post(&semaphore_); }
  void await() { sem_wait(&semaphore_); }

 private:
  sem_t semaphore_;
};

class Thread {
 public:
  void start(void *(*body)(void *)) { joinable_ = pthread_create(&handle_, nullptr, body, nullptr) == 0; }

  void join() {
    if (joinable_) pthread_join(handle_, nullptr);
    joinable_ = false;
  }

 private:
  pthread_t handle_ = {};
  bool joinable_ = false;
};

static void endCapture(Stream stream, cudaGraphExec_t *executable) {
  cudaGraph_t graph = nullptr;
  *executable = nullptr;
  if (cudaStreamEndCapture(stream.handle, &graph) == cudaSuccess) cudaGraphInstantiate(executable, graph);
}
