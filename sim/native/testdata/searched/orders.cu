// Bugs that only some orders of the threads show, and waits of every kind that the search must see through.
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <threads.h>
#include <unistd.h>

#include <atomic>
#include <condition_variable>
#include <future>
#include <mutex>
#include <shared_mutex>
#include <thread>

#include "cuda/common.cuh"

using namespace std::chrono_literals;

__global__ void fill(int *x, int value) { x[threadIdx.x] = value; }

static void fillAndWait(int *x) {
  cudaStream_t stream = newStream();
  fill<<<1, N, 0, stream>>>(x, 7);
  OK(cudaStreamSynchronize(stream));
}

// Two threads use one buffer. Something that they both pass through happens to order them.
template <class Before, class After>
static void sideBySide(Before before, After after) {
  int *x = onDevice();
  auto job = [&] {
    before();
    fillAndWait(x);
    after();
  };
  std::thread first(job);
  if (fixed) first.join();
  std::thread([&] { usleep(20000), job(); }).join();
  if (!fixed) first.join();
}

BUG(a_mutex_happens_to_order_two_threads, "race") {
  std::mutex log;
  auto say = [&] { std::lock_guard<std::mutex> held(log); };
  sideBySide(say, say);
}

BUG(a_counter_happens_to_order_two_threads, "race") {
  std::atomic<int> calls{0};
  sideBySide([&] { calls++; }, [&] { calls++; });
}

BUG(a_read_write_lock_happens_to_order_two_threads, "race") {
  std::shared_mutex table;
  sideBySide([&] { std::shared_lock held(table); }, [&] { std::unique_lock held(table); });
}

BUG(a_once_flag_is_checked_and_then_set, "race") {
  int *x = onDevice();
  std::once_flag once;
  std::atomic<bool> done{false};
  auto job = [&] {
    if (fixed) return std::call_once(once, fillAndWait, x);
    if (!done) fillAndWait(x);
    done = true;
  };
  std::thread other(job);
  job();
  other.join();
}

BUG(locks_are_taken_in_two_orders, "deadlock") {
  onDevice();
  std::mutex a, b;
  auto both = [](std::mutex &outer, std::mutex &inner) {
    std::lock_guard<std::mutex> first(outer), second(inner);  // <-
  };
  std::thread other([&] { fixed ? both(a, b) : both(b, a); });
  both(a, b);
  other.join();
}

BUG(a_signal_is_lost, "deadlock(.|\n)*condition") {
  std::mutex mutex;
  std::condition_variable changed;
  bool done = false;
  onDevice();
  std::thread other([&] {
    std::lock_guard<std::mutex> held(mutex);
    done = true;
    changed.notify_one();
  });
  {
    std::unique_lock<std::mutex> held(mutex);
    if (!fixed || !done) changed.wait(held);  // <-
  }
  other.join();
}

BUG(a_timeout_is_ignored, "race") {
  int *x = pinned();
  std::future<void> filled = std::async(std::launch::async, fillAndWait, x);
  if (filled.wait_for(1h) == std::future_status::timeout && fixed) filled.wait();
  CHECK(x[0] == 7);  // <-
}

BUG(a_timed_condition_is_retried_or_given_up, "race") {
  int *x = pinned();
  static std::mutex mutex;
  static std::condition_variable changed;
  static bool done;
  fill<<<1, N>>>(x, 7);  // <-
  OK(cudaLaunchHostFunc(0, [](void *) { std::lock_guard{mutex}, done = true, changed.notify_all(); }, nullptr));
  std::unique_lock<std::mutex> held(mutex);
  for (int tries = 0; !done && (fixed || tries < 5); tries++) changed.wait_for(held, 10s);
  CHECK(x[0] == 7);  // <-
  held.unlock();
  OK(cudaDeviceSynchronize());
}

BUG(a_polling_loop_gives_up_late, "race") {
  int *x = pinned();
  fill<<<1, N>>>(x, 7);  // <-
  for (int tries = 0; cudaStreamQuery(0) != cudaSuccess && (fixed || tries < 5000); tries++) continue;
  CHECK(x[0] == 7);  // <-
}

BUG(work_ends_before_the_last_of_five_queries, "race") {
  int *x = pinned(), *y = pinned(), successes = 0;
  fill<<<1, N>>>(x, 7);
  for (int i = 0; i < 5; i++) successes += cudaStreamQuery(0) == cudaSuccess;
  fill<<<1, N>>>(y, 7);  // <-
  if (fixed || successes != 1) OK(cudaDeviceSynchronize());
  CHECK(y[0] == 7);  // <-
}

BUG(a_store_comes_at_one_late_round, "race") {
  int *x = pinned(), seen = 0;
  std::atomic<int> flag{0};
  std::thread setter([&] { flag = 1; });
  for (int i = 0; i < 280; i++) seen += flag;
  setter.join();
  fill<<<1, N>>>(x, 7);  // <-
  if (fixed || seen != 10) OK(cudaDeviceSynchronize());
  CHECK(x[0] == 7);  // <-
}

BUG(a_polling_loop_has_a_deadline, "race") {
  int *x = pinned();
  fill<<<1, N>>>(x, 7);  // <-
  const auto deadline = std::chrono::steady_clock::now() + 1min;
  while (cudaStreamQuery(0) != cudaSuccess && (fixed || std::chrono::steady_clock::now() < deadline)) continue;
  CHECK(x[0] == 7);  // <-
}

BUG(a_lock_is_only_tried, "race") {
  int *x = onDevice();
  std::mutex mutex;
  auto job = [&] {
    std::unique_lock<std::mutex> held(mutex, std::try_to_lock);
    if (held || !fixed) fillAndWait(x);
  };
  std::thread other(job);
  job();
  other.join();
}

BUG(a_semaphore_is_posted_early, "race") {
  int *x = pinned();
  sem_t filled;
  sem_init(&filled, 0, 0);
  std::thread other([&] {
    if (!fixed) sem_post(&filled);
    fillAndWait(x);
    sem_post(&filled);
  });
  sem_wait(&filled);
  CHECK(x[0] == 7);  // <-
  other.join();
}

BUG(a_hand_made_spin_lock_is_released_early, "race") {
  int *x = onDevice();
  std::atomic_flag taken = ATOMIC_FLAG_INIT;
  auto job = [&] {
    while (taken.test_and_set(std::memory_order_acquire)) continue;
    if (fixed) fillAndWait(x);
    taken.clear(std::memory_order_release);
    if (!fixed) fillAndWait(x);
  };
  std::thread other(job);
  job();
  other.join();
}

BUG(a_detached_thread_has_not_begun_at_exit, "race") {
  int *x = pinned();
  fill<<<1, N>>>(x, 7);  // <-
  if (fixed) OK(cudaDeviceSynchronize());
  std::thread([x] {
    for (;; sleep(1)) CHECK(x[0] == 7);  // <-
  }).detach();
}

BUG(a_slow_machine_takes_another_branch, "race") {
  int *x = pinned();
  const auto start = std::chrono::steady_clock::now();
  fill<<<1, N>>>(x, 7);  // <-
  if (fixed || std::chrono::steady_clock::now() - start < 5s) OK(cudaDeviceSynchronize());
  CHECK(x[0] == 7);  // <-
}

BUG(two_threads_draw_from_one_generator, "race") {
  int *x = pinned();
  fill<<<1, N>>>(x, 7);  // <-
  int theirs = 0;
  srand(1);
  const int first = rand();
  srand(1);
  std::thread other([&] { theirs = rand(); });
  rand();
  other.join();
  if (fixed || theirs != first) OK(cudaDeviceSynchronize());
  CHECK(x[0] == 7);  // <-
}

template <int kTold>
static void waitUnlessTold() {
  int *x = pinned();
  fill<<<1, N>>>(x, 7);
  pthread_barrier_t barrier;
  pthread_barrier_init(&barrier, nullptr, 2);
  std::thread other([&] { pthread_barrier_wait(&barrier); });
  if (pthread_barrier_wait(&barrier) != kTold || fixed) OK(cudaDeviceSynchronize());
  CHECK(x[0] == 7);
  other.join();
}

BUG(main_comes_last_to_a_barrier, "race") { waitUnlessTold<PTHREAD_BARRIER_SERIAL_THREAD>(); }
BUG(main_comes_first_to_a_barrier, "race") { waitUnlessTold<0>(); }

BUG(a_watchdog_is_no_failure_and_hides_none, "exit status 4") {
  std::thread([] { sleep(60), _exit(3); }).detach();
  std::thread(fillAndWait, onDevice()).join();
  if (!fixed) exit(4);
}

BUG(a_timeout_that_must_come_excuses_no_failure, "exit status 4") {
  std::mutex mutex;
  std::unique_lock<std::mutex> lock(mutex);
  std::condition_variable().wait_for(lock, std::chrono::milliseconds(1));
  fillAndWait(onDevice());
  if (!fixed) exit(4);
}

WORKS(a_polling_loop_may_give_up_after_some_seconds) {
  cudaStream_t stream;
  OK(cudaStreamCreate(&stream));
  OK(cudaMemsetAsync(onDevice(), 0, sizeof(int), stream));
  for (int round = 0; cudaStreamQuery(stream) != cudaSuccess; round++) {
    if (round == 10) exit(1);
    usleep(200000);
  }
}

WORKS(a_thread_looks_into_a_pipe) {  // incomplete: reads a pipe
  onDevice();
  int ends[2];
  OK(pipe2(ends, O_NONBLOCK));
  std::thread writer([&] { CHECK(write(ends[1], "x", 1) == 1); });
  char byte;
  CHECK(read(ends[0], &byte, 1) != 0);
  writer.join();
}

WORKS(a_barrier_tells_one_thread) {
  onDevice();
  pthread_barrier_t barrier;
  pthread_barrier_init(&barrier, nullptr, 3);
  int told[3] = {};
  auto job = [&](int i) {
    told[i] = pthread_barrier_wait(&barrier) == PTHREAD_BARRIER_SERIAL_THREAD;
  };
  std::thread first(job, 1), second(job, 2);
  job(0);
  first.join();
  second.join();
  CHECK(told[0] + told[1] + told[2] == 1);
}

WORKS(a_sleep_takes_no_real_time) {
  onDevice();
  const auto start = std::chrono::steady_clock::now();
  std::this_thread::sleep_for(24h);
  CHECK(std::chrono::steady_clock::now() - start >= 24h);
}

WORKS(to_fail_after_a_timeout_is_no_finding) {
  int *x = onDevice();
  std::future<void> filled = std::async(std::launch::async, fillAndWait, x);
  CHECK(filled.wait_for(1min) == std::future_status::ready);
}

WORKS(a_recursive_mutex_is_held_when_the_first_thread_starts) {
  int *x = onDevice();
  std::recursive_mutex mutex;
  mutex.lock();
  mutex.lock();
  std::thread other([&] { std::lock_guard{mutex}, fillAndWait(x); });
  mutex.unlock();
  fillAndWait(x);
  mutex.unlock();
  other.join();
}

WORKS(c11_threads_hand_over_a_buffer) {
  static int *x;
  static mtx_t mutex;
  static cnd_t changed;
  static bool done;
  x = pinned();
  mtx_init(&mutex, mtx_plain);
  cnd_init(&changed);
  thrd_t other;
  thrd_create(&other, [](void *) { return fillAndWait(x), mtx_lock(&mutex), done = true, cnd_signal(&changed), mtx_unlock(&mutex); }, nullptr);
  mtx_lock(&mutex);
  while (!done) cnd_wait(&changed, &mutex);
  CHECK(x[0] == 7);
  mtx_unlock(&mutex);
  thrd_join(other, nullptr);
}

WORKS(the_last_thread_outlives_main) {
  std::thread(fillAndWait, onDevice()).detach();
  pthread_exit(nullptr);
}

WORKS(a_thread_waits_for_a_pipe) {  // incomplete: waits in the system
  onDevice();
  int ends[2];
  OK(pipe(ends));
  std::thread writer([&] { CHECK(write(ends[1], "x", 1) == 1); });
  char byte;
  CHECK(read(ends[0], &byte, 1) == 1);
  writer.join();
}

WORKS(a_thread_spins_on_a_volatile_flag) {  // incomplete: no order that can be seen
  onDevice();
  static volatile bool done;
  std::thread setter([] { done = true; });
  while (!done) continue;
  setter.join();
}

WORKS(a_waiting_thread_is_cancelled) {  // incomplete: cancels a thread
  onDevice();
  static sem_t never;
  sem_init(&never, 0, 0);
  pthread_t waiter;
  pthread_create(&waiter, nullptr, [](void *) -> void * { return sem_wait(&never), nullptr; }, nullptr);
  pthread_cancel(waiter);
  void *result;
  OK(pthread_join(waiter, &result));
  CHECK(result == PTHREAD_CANCELED);
}

WORKS(its_course_depends_on_the_system) {  // incomplete: did something else
  for (int i = getpid() % 61; i >= 0; i--) onDevice();
}

BUG(the_input_says_whether_to_wait, "race") {
  int *x = pinned();
  fill<<<1, N>>>(x, 7);  // <-
  char word[8] = {};
  CHECK(scanf("%7s", word) == 1);
  if (fixed || word[0] != 'h') OK(cudaDeviceSynchronize());
  CHECK(x[0] == 7);  // <-
}

// One order of the four, in twenty-four, skips the wait.
BUG(four_threads_take_turns, "race") {
  int *x = pinned();
  std::mutex mutex;
  int turns = 0;
  fill<<<1, N>>>(x, 7);  // <-
  auto job = [&](int me) {
    std::lock_guard<std::mutex> held(mutex);
    turns = turns * 10 + me;
    printf("%d ", me);
  };
  std::thread first(job, 1), second(job, 2), third(job, 3);
  job(4);
  first.join();
  second.join();
  third.join();
  if (fixed || turns != 3142) OK(cudaDeviceSynchronize());
  CHECK(x[0] == 7);  // <-
}
