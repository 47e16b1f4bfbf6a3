// Host synchronisation orders what the C++ memory model and POSIX say that it does, and no more.
#include <pthread.h>
#include <semaphore.h>
#include <threads.h>

#include <atomic>
#include <thread>
#include <vector>

#include "pending.h"

using std::memory_order_acquire;
using std::memory_order_relaxed;
using std::memory_order_release;

// Starts a thread that waits for the filling of some memory and then signals. Returns
// that memory once the signal is given, without being ordered after the thread.
template <class Signal>
static const int *filledAndSignalled(Signal signal) {
  static std::atomic<bool> signalled;
  signalled.store(false, memory_order_relaxed);
  cudaStream_t stream = newStream();
  const int *values = beingFilled(stream);
  std::thread([=] {
    OK(cudaStreamSynchronize(stream));
    signal();
    signalled.store(true, memory_order_relaxed);
  }).detach();
  while (!signalled.load(memory_order_relaxed)) std::this_thread::yield();
  return values;
}

static std::atomic<int> flag, otherFlag;

BUG(store_ends_a_release_sequence, "race") {
  const int *values = filledAndSignalled([] { flag.store(1, memory_order_release); });
  std::thread([] { fixed ? void(flag.fetch_add(1, memory_order_relaxed)) : flag.store(2, memory_order_release); }).join();
  CHECK(flag.load(memory_order_acquire) == 2);
  use(values[0]);  // <-
}

BUG(failed_exchange_releases_nothing, "race") {
  const int *values = filledAndSignalled([] {
    int expected = fixed ? 0 : 1;
    flag.compare_exchange_strong(expected, 2);
  });
  use(flag.load());
  use(values[0]);  // <-
}

BUG(failed_exchange_has_its_own_order, "race") {
  const int *values = filledAndSignalled([] { flag = 1; });
  int expected = 0;
  flag.compare_exchange_strong(expected, 2, memory_order_acquire, fixed ? memory_order_acquire : memory_order_relaxed);
  use(values[0]);  // <-
}

static void fenceAndStore() {
  std::atomic_thread_fence(memory_order_release);
  flag.store(1, memory_order_relaxed);
}

BUG(release_fence_works_through_its_atomic, "race") {
  const int *values = filledAndSignalled(fenceAndStore);
  use((fixed ? flag : otherFlag).load(memory_order_acquire));
  use(values[0]);  // <-
}

BUG(acquire_fence_follows_every_earlier_load, "race") {
  const int *values = filledAndSignalled([] { flag.store(1, memory_order_release); });
  if (fixed) use(flag.load(memory_order_relaxed));
  use(otherFlag.load(memory_order_relaxed));
  std::atomic_thread_fence(memory_order_acquire);
  use(values[0]);  // <-
}

BUG(wait_takes_one_post, "race") {
  static sem_t semaphore;
  OK(sem_init(&semaphore, 0, 1));
  const int *values = filledAndSignalled([] { OK(sem_post(&semaphore)); });
  OK(sem_wait(&semaphore));
  if (fixed) OK(sem_wait(&semaphore));
  use(values[0]);  // <-
}

BUG(barrier_rounds_are_separate, "race") {
  cudaStream_t stream = newStream();
  const int *values = beingFilled(stream);
  pthread_barrier_t barrier;
  OK(pthread_barrier_init(&barrier, nullptr, 2));
  std::thread late([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));  // The last to arrive is the first to leave.
    waitIfFixed(stream);
    pthread_barrier_wait(&barrier);
    OK(cudaStreamSynchronize(stream));
    pthread_barrier_wait(&barrier);
  });
  pthread_barrier_wait(&barrier);
  use(values[0]);  // <-
  pthread_barrier_wait(&barrier);
  late.join();
}

WORKS(barrier_with_more_threads_than_its_count) {
  pthread_barrier_t barrier;
  OK(pthread_barrier_init(&barrier, nullptr, 2));
  std::atomic<int> serial{0};
  std::vector<std::thread> threads(16);
  for (std::thread &thread : threads) {
    thread = std::thread([&] { serial += pthread_barrier_wait(&barrier) != 0 ? 1 : 0; });
  }
  for (std::thread &thread : threads) thread.join();
  CHECK(serial == 8);
  OK(pthread_barrier_destroy(&barrier));
}

BUG(c11_mutex, "race") {
  static mtx_t mutex;
  OK(mtx_init(&mutex, mtx_plain));
  const int *values = filledAndSignalled([] { OK(mtx_lock(&mutex) + mtx_unlock(&mutex)); });
  if (fixed) OK(mtx_lock(&mutex));
  use(values[0]);  // <-
}

BUG(c11_thread, "race") {
  cudaStream_t stream = newStream();
  const int *values = beingFilled(stream);
  auto body = [](void *stream) {
    waitIfFixed(static_cast<cudaStream_t>(stream));
    return -7;
  };
  thrd_t thread = {};
  int result = 0;
  OK(thrd_create(&thread, body, stream));
  OK(thrd_join(thread, &result));
  CHECK(result == -7);
  use(values[0]);  // <-
}

WORKS(atomics_of_every_type_keep_their_values) {
  onDevice();
  std::thread([] {}).join();
  std::atomic<signed char> narrow{-2};
  signed char expected = -1;
  CHECK(narrow.fetch_sub(1) == -2 && !narrow.compare_exchange_strong(expected, 5) && expected == -3);
  CHECK(narrow.compare_exchange_strong(expected, -7) && narrow.fetch_xor(1) == -7 && narrow == -8);

  std::atomic<void (*)(int)> function{nullptr};
  std::atomic<double> number{0.5};
  function = use;
  CHECK(function.exchange(nullptr) == use && number.exchange(-1.25) == 0.5 && number == -1.25);

  float sum = 1;
  long long most = -4;
  CHECK(__atomic_fetch_add(&sum, 0.5F, __ATOMIC_RELAXED) == 1 && sum == 1.5F);
  CHECK(__atomic_fetch_max(&most, -1, __ATOMIC_SEQ_CST) == -4 && __atomic_fetch_nand(&most, 1, __ATOMIC_ACQ_REL) == -1 && most == -2);
}

BUG(atomic_maximum, "race on 4 bytes") {
  cudaStream_t stream = newStream();
  int *values = beingFilled(stream);
  waitIfFixed(stream);
  __atomic_fetch_max(values, 1, __ATOMIC_RELAXED);  // <-
}

BUG(atomic_of_sixteen_bytes, "race") {
  struct alignas(16) Tagged {
    const void *pointer;
    long tag;
  };
  static std::atomic<Tagged> head;
  const int *values = filledAndSignalled([] { head = Tagged{nullptr, 1}; });
  if (fixed) CHECK(head.load().tag == 1);
  use(values[0]);  // <-
}
