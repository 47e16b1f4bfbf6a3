// Bugs that need something that is allowed and seldom happens.
#include <unistd.h>

#include <atomic>
#include <condition_variable>
#include <fstream>
#include <mutex>
#include <thread>

#include "cuda/pending.h"

using std::memory_order_acquire, std::memory_order_relaxed, std::memory_order_release, std::memory_order_seq_cst;

// Reads memory that a stream is to fill, and waits first unless there is a mishap.
template <class Mishap>
static void skipWaitIf(Mishap mishap) {
  cudaStream_t stream = newStream();
  const int *values = beingFilled(stream);
  if (!mishap()) OK(cudaStreamSynchronize(stream));
  use(values[0]);
}

template <class First, class Second>
static void together(First first, Second second) {
  std::thread other(first);
  second();
  other.join();
}

BUG(a_wait_ends_with_no_signal, "race(.|\n)*no signal") {
  skipWaitIf([] {
    std::mutex mutex;
    std::condition_variable changed;
    bool ready = false;
    std::unique_lock held(mutex);
    std::thread setter([&] {
      const std::lock_guard alsoHeld(mutex);
      ready = true;
      changed.notify_one();
    });
    do {
      changed.wait(held);  // <-
    } while (fixed && !ready);
    const bool early = !ready;
    held.unlock();
    setter.join();
    return early;
  });
}

BUG(a_signal_wakes_the_later_waiter, "deadlock") {
  onDevice();
  std::mutex mutex;
  std::condition_variable changed, arrived;
  int waiting = 0, turn = 0;
  auto job = [&](int me) {
    std::unique_lock held(mutex);
    waiting++;
    arrived.notify_all();
    while (turn != me) changed.wait(held);
    turn++;
    changed.notify_all();
  };
  std::unique_lock held(mutex);
  std::thread first(job, 1);
  arrived.wait(held, [&] { return waiting == 1; });
  std::thread second(job, 2);
  arrived.wait(held, [&] { return waiting == 2; });
  turn = 1;
  fixed ? changed.notify_all() : changed.notify_one();
  held.unlock();
  first.join();
  second.join();
}

BUG(a_relaxed_flag_does_not_publish_a_value, "race(.|\n)*older value") {
  skipWaitIf([] {
    std::atomic<int> value{0}, flag{0};
    bool stale = false;
    together([&] { value.store(1, memory_order_relaxed), flag.store(1, fixed ? memory_order_release : memory_order_relaxed); },
             [&] { stale = flag.load(memory_order_acquire) == 1 && value.load(memory_order_relaxed) == 0; });
    return stale;
  });
}

// Each of two threads raises its flag, and then looks at the other's.
template <class RaiseAndLook>
static bool neitherSeesTheOther(RaiseAndLook raiseAndLook) {
  std::atomic<int> left{0}, right{0};
  int seenLeft = 0, seenRight = 0;
  together([&] { seenRight = raiseAndLook(left, right); }, [&] { seenLeft = raiseAndLook(right, left); });
  return seenLeft == 0 && seenRight == 0;
}

BUG(a_load_overtakes_a_release, "race(.|\n)*older value") {
  skipWaitIf([] {
    return neitherSeesTheOther([](auto &own, auto &other) {
      own.store(1, fixed ? memory_order_seq_cst : memory_order_release);
      return other.load() + other.load();
    });
  });
}

BUG(only_a_full_fence_holds_a_load_back, "race(.|\n)*older value") {
  skipWaitIf([] {
    return neitherSeesTheOther([](auto &own, auto &other) {
      own.store(1, memory_order_relaxed);
      std::atomic_thread_fence(fixed ? memory_order_seq_cst : std::memory_order_acq_rel);
      return other.load(memory_order_relaxed);
    });
  });
}

WORKS(a_thread_never_loads_backwards) {
  skipWaitIf([] {
    std::atomic<int> value{0}, flag{0};
    bool backwards = false;
    together([&] { value.store(1, memory_order_relaxed), value.store(2, memory_order_relaxed), flag.store(1, memory_order_relaxed); },
             [&] {
               while (flag.load(memory_order_relaxed) == 0) continue;
               const int first = value.load(memory_order_relaxed);
               backwards = value.load(memory_order_relaxed) < first;
               while (value.load(memory_order_relaxed) != 2) continue;
             });
    return backwards;
  });
}

BUG(a_file_is_there_too_soon, "race") {
  skipWaitIf([] {
    static const char *const kName = "marker";
    char directory[] = "/tmp/streamsim-case-XXXXXX";
    CHECK(mkdtemp(directory) && chdir(directory) == 0);
    bool seen = false;
    together([] { std::ofstream(kName).put('x'); }, [&] { seen = access(kName, F_OK) == 0; });
    CHECK(unlink(kName) == 0 && chdir("/") == 0 && rmdir(directory) == 0);
    return seen && !fixed;
  });
}

BUG(the_other_thread_reads_the_clock_first, "race") {
  skipWaitIf([] {
    std::chrono::steady_clock::time_point others, own;
    together([&] { others = std::chrono::steady_clock::now(); }, [&] { own = std::chrono::steady_clock::now(); });
    return others < own && !fixed;
  });
}

BUG(a_loop_gives_up_after_millions_of_queries, "race") {
  cudaStream_t stream = newStream();
  const int *values = beingFilled(stream);
  for (int i = 0; i < 2000000 && cudaStreamQuery(stream) == cudaErrorNotReady; i++) continue;
  waitIfFixed(stream);
  use(values[0]);  // <-
}

WORKS(a_loop_catches_up_with_the_clock) {
  using namespace std::chrono;
  auto next = steady_clock::now();
  for (int tick = 0; tick < 2; tick++) {
    onDevice();
    while (next < steady_clock::now()) next += 10ms;
    std::this_thread::sleep_until(next);
  }
}

// What the second atomic holds while the first is loaded must not decide which steps follow.
WORKS(a_loop_loads_two_atomics) {
  onDevice();
  std::atomic<int> first{0}, second{0};
  static volatile int rounds = 2;
  together([&] { second = 1; }, [&] {
    for (int i = 0; i < rounds; i++) use(first + second);
  });
}

static __global__ void raiseFlag(int *flag) {
  __threadfence_system();
  atomicExch_system(flag, 1);
}

// The kernel may also run before the host has ever loaded the flag.
BUG(a_kernel_raises_its_flag_at_once, "race") {
  int *flag;
  OK(cudaMallocHost(&flag, sizeof *flag));
  *flag = 0;
  raiseFlag<<<1, 1, 0, newStream()>>>(flag);
  skipWaitIf([&] { return __atomic_load_n(flag, __ATOMIC_ACQUIRE) == 1 && !fixed; });
}

static __global__ void countRounds(int *count, int rounds) {
  for (int i = 0; i < rounds; i++) {
    __threadfence_system();
    atomicAdd_system(count, 1);
  }
}

static int countSeenOf(int rounds) {
  int *count = pinned();
  *count = 0;
  countRounds<<<1, 1>>>(count, rounds);
  return __atomic_load_n(count, __ATOMIC_ACQUIRE);
}

BUG(a_flag_is_seen_between_two_of_its_values, "race") {
  skipWaitIf([] { return countSeenOf(3) == 2 && !fixed; });
}

WORKS(a_flag_has_too_many_values) {  // incomplete: too often
  countSeenOf(100);
}
