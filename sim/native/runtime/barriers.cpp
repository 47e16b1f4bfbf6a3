// Barriers. Each round has a key of its own, so that a thread that is slow to
// leave one round is not ordered after those that have arrived at the next.
#include <pthread.h>

#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include "next.h"
#include "scheduled.h"
#include "waiting.h"

using namespace streamsim;

namespace {

// The address of a round is its key.
struct Round {
  unsigned arrived = 0, left = 0;
};

struct Barrier {
  unsigned count = 0;
  std::shared_ptr<Round> current;
};

// It is set just before a wait whose result the program does not use.
__thread bool ignoresResult __attribute__((tls_model("initial-exec")));

// The table is used while the thread is Unwatched, so its lock orders nothing.
struct Table {
  std::mutex lock;
  std::condition_variable roundEnded;
  std::map<const pthread_barrier_t *, Barrier> barriers;
};

Table &table() {
  static auto *only = new Table;  // Threads may outlive the program's destructors.
  return *only;
}

// Returns the round that the thread joins, or null if the barrier's rounds are not known.
std::shared_ptr<Round> arrive(const pthread_barrier_t *address) {
  const Unwatched unwatched;
  std::unique_lock<std::mutex> held(table().lock);
  const auto found = table().barriers.find(address);
  if (found == table().barriers.end()) return nullptr;
  Barrier &barrier = found->second;
  // A thread too many must not overtake one of the full round on the way into the C library.
  table().roundEnded.wait(held, [&] { return barrier.current->arrived < barrier.count; });
  barrier.current->arrived++;
  return barrier.current;
}

// Returns how many threads a barrier is for, or 0 if that is not known.
unsigned countOf(const pthread_barrier_t *address) {
  const Unwatched unwatched;
  const std::lock_guard<std::mutex> held(table().lock);
  const auto found = table().barriers.find(address);
  return found == table().barriers.end() ? 0 : found->second.count;
}

// Reports whether the thread is the last to leave. The barrier may have been destroyed by now.
bool leave(const pthread_barrier_t *address, const std::shared_ptr<Round> &round) {
  const Unwatched unwatched;
  const std::lock_guard<std::mutex> held(table().lock);
  const auto found = table().barriers.find(address);
  if (found != table().barriers.end() && found->second.current == round) {
    found->second.current = std::make_shared<Round>();
    table().roundEnded.notify_all();
  }
  return ++round->left == round->arrived;
}

}  // namespace

STREAMSIM_EXPORT int pthread_barrier_init(pthread_barrier_t *barrier, const pthread_barrierattr_t *attributes,
                                          unsigned count) noexcept {
  const Unwatched unwatched;
  int sharing = PTHREAD_PROCESS_PRIVATE;
  if (attributes) pthread_barrierattr_getpshared(attributes, &sharing);
  const std::lock_guard<std::mutex> held(table().lock);
  table().barriers.erase(barrier);
  // The arrivals of another process cannot be counted.
  if (sharing == PTHREAD_PROCESS_PRIVATE) table().barriers[barrier] = {count, std::make_shared<Round>()};
  return NEXT(pthread_barrier_init)(barrier, attributes, count);
}

STREAMSIM_EXPORT int pthread_barrier_destroy(pthread_barrier_t *barrier) noexcept {
  {
    const Unwatched unwatched;
    const std::lock_guard<std::mutex> held(table().lock);
    table().barriers.erase(barrier);
  }
  return NEXT(pthread_barrier_destroy)(barrier);
}

// Package irpatch adds the calls.
STREAMSIM_EXPORT void streamsimIgnoresResult(size_t /*zero*/, ...) { ignoresResult = true; }

STREAMSIM_EXPORT int pthread_barrier_wait(pthread_barrier_t *barrier) noexcept {
  const bool asks = !std::exchange(ignoresResult, false);
  if (const unsigned count = isScheduled() ? countOf(barrier) : 0) {
    const bool serial = call(enterScheduler("pthread_barrier_wait", CALLER_PC), goBarrier, uintptr_t(barrier), count, asks) != 0;
    return serial ? PTHREAD_BARRIER_SERIAL_THREAD : 0;
  }
  doubt("the program uses a barrier that it shares with another process");
  synchronises();  // The flush comes before the thread counts as blocked.
  const Blocked blocked(Until::kSignal, CALLER_PC);
  std::shared_ptr<Round> round = arrive(barrier);
  const uintptr_t key = round && !runtime.old_token ? uintptr_t(round.get()) : uintptr_t(barrier);
  release(key);
  const int result = NEXT(pthread_barrier_wait)(barrier);
  acquire(key);
  if (round && leave(barrier, round)) dropOrder(uintptr_t(round.get()));
  const Unwatched unwatched;
  round.reset();
  return result;
}
