// Bugs that need something that is allowed and seldom happens.
#include <streamsim.h>
#include <string.h>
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

BUG(a_weak_exchange_fails, "race(.|\n)*weak exchange") {
  skipWaitIf([] {
    std::atomic<void *> owner{nullptr};
    void *nobody = nullptr;
    return fixed ? !owner.compare_exchange_strong(nobody, &owner) : !owner.compare_exchange_weak(nobody, &owner);  // <-
  });
}

WORKS(a_lock_retries_its_weak_exchange) {
  onDevice();
  std::atomic<bool> held{false};
  int count = 0;
  const auto countOnce = [&] {
    for (bool free = false; !held.compare_exchange_weak(free, true, memory_order_acquire, memory_order_relaxed);) free = false;
    count++;
    held.store(false, memory_order_release);
  };
  together(countOnce, countOnce);
  CHECK(count == 2);
}

// Each of two threads stores 1 in its own atomic, and then 2 in the other's. Both may end as 1, unless the stores are sequential.
static void storeCrosswise(std::memory_order order) {
  onDevice();
  std::atomic<int> left{0}, right{0};
  together([&] { left.store(1, order), right.store(2, order); }, [&] { right.store(1, order), left.store(2, order); });
}

WORKS(stores_may_overtake_each_other) {  // incomplete: before an earlier store
  storeCrosswise(memory_order_release);
}

WORKS(sequential_stores_may_not) { storeCrosswise(memory_order_seq_cst); }

// The second thread acts on a value once a relaxed flag says that the first has changed it.
template <class Change, class Act>
static void afterRelaxedFlag(Change change, Act act) {
  onDevice();
  std::atomic<int> value{0}, flag{0};
  together([&] { change(value), flag.store(1, memory_order_relaxed); }, [&] { flag.load(memory_order_relaxed) == 1 && (act(value), true); });
}

static void storeOne(std::atomic<int> &value) { value.store(1, memory_order_relaxed); }
static void addOne(std::atomic<int> &value) { value.fetch_add(1, memory_order_relaxed); }

WORKS(an_add_may_be_lost_to_an_earlier_store) {  // incomplete: before an earlier store
  afterRelaxedFlag(storeOne, addOne);
}

WORKS(an_add_is_never_lost_to_another) { afterRelaxedFlag(addOne, addOne); }

WORKS(an_exchange_may_fail_on_an_older_value) {  // incomplete: before an earlier store
  afterRelaxedFlag(addOne, [](std::atomic<int> &value) {
    int one = 1;
    value.compare_exchange_strong(one, 2, memory_order_relaxed);
  });
}

WORKS(a_clock_is_read_three_times) {
  onDevice();
  for (int i = 0; i < 3; i++) std::chrono::steady_clock::now();
}

BUG(host_threads_race_on_pinned_memory, "race on 4 bytes") {
  int *x = pinned();
  together([&] { x[0] = 1; },               // <-
           [&] { use(x[fixed ? 1 : 0]); });  // <-
}

BUG(a_relaxed_flag_does_not_order_pinned_memory, "race(.|\n)*a flag needs a release store") {
  int *x = pinned();
  std::atomic<bool> written{false};
  together([&] { x[0] = 1, written.store(true, fixed ? memory_order_release : memory_order_relaxed); },  // <-
           [&] { written.load(memory_order_acquire) && (use(x[0]), true); });                            // <-
}

WORKS(a_plain_flag_may_order_pinned_memory) {  // incomplete: no order that can be seen
  int *x = pinned();
  volatile bool written = false;
  together([&] { written && (use(x[0]), true); }, [&] { x[0] = 1, written = true; });
}

WORKS(a_volatile_flag_in_pinned_memory_may_too) {  // incomplete: no order that can be seen
  int *x = pinned();
  volatile int *written = &(x[1] = 0);
  together([&] { *written == 1 && (use(x[0]), true); }, [&] { x[0] = 1, *written = 1; });
}

BUG(a_spin_gives_up_for_a_condition, "race") {
  skipWaitIf([] {
    std::mutex mutex;
    std::condition_variable changed;
    std::atomic<bool> ready{false};
    bool gaveUp = true;
    int rounds = 12;
    const auto await = [&] {
      for (int i = 0; i < rounds && gaveUp; i++) gaveUp = !ready;
      std::unique_lock held(mutex);
      changed.wait(held, [&] { return ready.load(); });
    };
    together(await, [&] {
      const std::lock_guard held(mutex);
      ready = true;
      changed.notify_one();
    });
    return gaveUp && !fixed;
  });
}

// The next thread must not be given the stack of one whose host function is pending, which would then have to run.
BUG(a_later_threads_host_function_comes_first, "race") {
  skipWaitIf([] {
    static std::atomic<void *> latest;
    const cudaStream_t streams[] = {newStream(), newStream()};
    for (cudaStream_t stream : streams) {
      std::thread([=] { cudaLaunchHostFunc(stream, [](void *own) { latest = own; }, stream); }).join();
    }
    for (cudaStream_t stream : streams) OK(cudaStreamSynchronize(stream));
    return latest == streams[0] && !fixed;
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

BUG(a_loop_gives_up_after_millions_of_queries, "race") {  // incomplete: ends by itself, and has over 2000 rounds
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

// The first rounds go to a word that nobody reads. They use up the kernel's pauses, and leave few orders to search.
static __global__ void countRounds(int *count, int unread, int rounds) {
  for (int i = 0; i < unread + rounds; i++) {
    __threadfence_system();
    atomicAdd_system(i < unread ? count + 1 : count, 1);
  }
}

static int countSeenOf(int rounds, int unread = 0) {
  int *count = pinned();
  *count = 0;
  countRounds<<<1, 1>>>(count, unread, rounds);
  return __atomic_load_n(count, __ATOMIC_ACQUIRE);
}

BUG(a_flag_is_seen_between_two_of_its_values, "race") {
  skipWaitIf([] { return countSeenOf(3) == 2 && !fixed; });
}

WORKS(a_flag_has_too_many_values) {  // incomplete: too often
  countSeenOf(40, 60);
}

static void awaitFlag(const int *flag, int least = 1) {
  while (__atomic_load_n(flag, __ATOMIC_ACQUIRE) < least) continue;
}

static int *pinnedZeros() { return static_cast<int *>(memset(pinned(), 0, BYTES)); }

// Block i writes x[8 + i], and sets the flag x[i].
static __global__ void publishFromEachBlock(int *x) {
  x[8 + blockIdx.x] = 42;
  __threadfence_system();
  atomicExch_system(x + blockIdx.x, 1);
}

static void readAllOnceFlagged(int blocks, std::initializer_list<int> flags) {
  int *x = pinnedZeros();
  publishFromEachBlock<<<blocks, 1>>>(x);
  for (const int flag : flags) awaitFlag(x + flag);
  for (int i = 0; i < blocks; i++) use(x[8 + i]);
}

BUG(the_first_blocks_flag_is_taken_for_all, "race") { fixed ? readAllOnceFlagged(2, {0, 1}) : readAllOnceFlagged(2, {0}); }
BUG(the_last_blocks_flag_is_taken_for_all, "race(.|\n)*last to the first") { fixed ? readAllOnceFlagged(1, {0}) : readAllOnceFlagged(2, {1}); }

WORKS(the_middle_blocks_flag_is_not_read) {  // incomplete: without those of the earlier blocks
  readAllOnceFlagged(3, {0, 2});
}

static __global__ void countBlocksIn(int *x) {
  x[8 + blockIdx.x] = 42;
  __threadfence_system();
  atomicAdd_system(x, 1);
}

BUG(a_count_is_taken_for_the_first_block, "race") {
  int *x = pinnedZeros();
  countBlocksIn<<<2, 1>>>(x);  // <-
  awaitFlag(x, fixed ? 2 : 1);
  use(x[8]);  // <-
}

static __global__ void publishFromLastThread(int *x, bool meets) {
  x[8 + threadIdx.x] = 42;
  if (meets) __syncthreads();
  if (threadIdx.x < blockDim.x - 1) return;
  __threadfence_system();
  atomicExch_system(x, 1);
}

BUG(the_last_thread_speaks_for_its_block, "race") {
  int *x = pinnedZeros();
  publishFromLastThread<<<1, 40>>>(x, fixed);  // <-
  awaitFlag(x);
  use(x[8]);  // <-
}

static __global__ void passAlong(int *count) {
  while (atomicAdd(count, 0) != int(blockIdx.x)) continue;
  __threadfence();
  atomicAdd(count, 1);
}

WORKS(a_block_may_wait_for_the_one_before) {
  int *count = onDevice();
  OK(cudaMemset(count, 0, sizeof *count));
  passAlong<<<129, 1>>>(count);
  CHECK(valueAt(count) == 129);
}

static __global__ void consumeInEachBlock(int *x, bool allWait) {
  while ((allWait || blockIdx.x == 0) && atomicAdd_system(x, 0) == 0) continue;
  x[4 + blockIdx.x] = x[8];
}

BUG(only_the_first_block_waits, "race") {
  int *x = pinnedZeros();
  publishFromEachBlock<<<1, 1, 0, newStream()>>>(x);       // <-
  consumeInEachBlock<<<2, 1, 0, newStream()>>>(x, fixed);  // <-
  OK(cudaDeviceSynchronize());
}

static void timeAfterDrain(bool waits) {
  cudaEvent_t event;
  float time = 0;
  OK(cudaEventCreate(&event));
  OK(cudaEventRecord(event));
  streamsimDrain();
  if (waits) OK(cudaEventSynchronize(event));
  OK(cudaEventElapsedTime(&time, event, event));
  OK(cudaGetLastError());
}

WORKS(a_drain_may_hide_that_a_time_is_not_ready) {  // incomplete: findings are drained
  timeAfterDrain(false);
}

WORKS(a_time_that_was_waited_for_is_ready) { timeAfterDrain(true); }
