// The clocks of a scheduled program. A sleep or a timeout takes no real time, and moves them on instead.
// In a search they show nothing else of the real time, so that an execution can be repeated.
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>

#include <algorithm>
#include <atomic>

#include "next.h"
#include "process.h"
#include "scheduled.h"

using namespace streamsim;

namespace {

constexpr int64_t kSecond = 1000000000, kMicrosecond = 1000;
constexpr int64_t kCentury = int64_t{100} * 365 * 24 * 3600 * kSecond;
constexpr int kClocks = CLOCK_TAI + 1;

std::atomic<int64_t> passed, readings;
std::atomic<int64_t> stoppedAt[kClocks];

int64_t nanosecondsOf(const timespec &time) { return std::min<int64_t>(time.tv_sec, 2 * kCentury / kSecond) * kSecond + time.tv_nsec; }

int64_t realTime(clockid_t clock) {
  timespec now = {};
  NEXT(clock_gettime)(clock, &now);
  return nanosecondsOf(now);
}

bool isVirtual(clockid_t clock) {
  return scheduled && host() && clock >= 0 && clock < kClocks && clock != CLOCK_PROCESS_CPUTIME_ID && clock != CLOCK_THREAD_CPUTIME_ID;
}

int64_t timeOf(clockid_t clock) {
  if (runtime.direct) return realTime(clock) + passed;
  if (stoppedAt[clock] == 0) stoppedAt[clock] = realTime(clock);
  return stoppedAt[clock] + passed;
}

// Threads may compare their readings, so the search tries each thread's first few in every order.
void orderReading(uintptr_t pc) {
  constexpr unsigned kOrderedReadings = 4;
  static __thread unsigned ordered __attribute__((tls_model("initial-exec")));
  if (isScheduled() && !inOpenMP(pc) && ordered++ < kOrderedReadings) change(uintptr_t(&readings), pc);
}

// Each reading takes longer than the one before, so that a loop which polls until a deadline gets there.
// A row of them with no call between soon becomes quick, so that a loop which catches up with the clock does too.
int64_t readClock(clockid_t clock, uintptr_t pc) {
  constexpr int64_t kReadingsPerStep = 16, kMostSteps = 1000, kLeap = kSecond * 2 * 3600, kQuickReading = 10 * kMicrosecond;
  constexpr uint64_t kSlowInARow = 3;
  constexpr int64_t kAnnounced = 3;  // as the driver's readingsOfTwoSpans
  static thread_local unsigned readAt;
  static thread_local uint64_t inARow;
  if (runtime.direct) return timeOf(clock);
  inARow = readAt == portOf(*watched).sent() ? inARow + 1 : 1;
  if (inARow > kSlowInARow) {
    passTime(kQuickReading);
    return timeOf(clock);
  }
  if (runtime.leaping_clock) orderReading(pc);
  readAt = portOf(*watched).sent();
  const int64_t earlier = readings++;
  if (earlier < kAnnounced) {
    Thread &thread = *watched;
    const Unwatched unwatched;
    post(thread.caller, goReadClock);
  }
  const int64_t steps = std::min(1 + earlier / kReadingsPerStep, kMostSteps);
  passTime(runtime.leaping_clock ? kLeap : steps * steps * kMicrosecond);
  return timeOf(clock);
}

bool hasTimer() {
  itimerval timer = {};
  return getitimer(ITIMER_REAL, &timer) == 0 && timerisset(&timer.it_value);
}

}  // namespace

void streamsim::passTime(int64_t nanoseconds) { passed = std::min(passed + std::clamp<int64_t>(nanoseconds, 0, kCentury), kCentury); }

Limit streamsim::limitUntil(clockid_t clock, const timespec *deadline) {
  if (!deadline) return kForever;
  if (!isVirtual(clock)) return 0;
  return std::max<int64_t>(nanosecondsOf(*deadline) - timeOf(clock), 0);
}

int streamsim::sleepScheduled(int64_t nanoseconds, uintptr_t pc) {
  if (!scheduled || !host()) return kUnscheduled;
  pthread_testcancel();
  const bool endless = call(enterScheduler("a sleep", pc), goSleep, nanoseconds) != 0;
  pthread_testcancel();
  // Other processes and signals keep real time.
  const bool real = endless || (nanoseconds > 0 && (hasRelatives() || hasTimer()));
  if (!real || !runtime.direct) passTime(nanoseconds);
  const timespec time = {time_t(nanoseconds / kSecond), long(nanoseconds % kSecond)};
  return real && NEXT(nanosleep)(&time, nullptr) != 0 ? EINTR : 0;
}

// A yield cannot be cancelled, and its callers do not expect an exception.
int streamsim::yieldScheduled(uintptr_t pc) {
  if (!scheduled || !host()) return kUnscheduled;
  call(enterScheduler("sched_yield", pc), goSleep, 0);
  return 0;
}

STREAMSIM_EXPORT int clock_gettime(clockid_t clock, timespec *time) noexcept {
  if (!isVirtual(clock)) return NEXT(clock_gettime)(clock, time);
  const int64_t now = readClock(clock, CALLER_PC);
  *time = {time_t(now / kSecond), long(now % kSecond)};
  return 0;
}

STREAMSIM_EXPORT int gettimeofday(timeval *time, void *zone) noexcept {
  const int result = NEXT(gettimeofday)(time, zone);
  if (!isVirtual(CLOCK_REALTIME)) return result;
  const int64_t now = readClock(CLOCK_REALTIME, CALLER_PC);
  *time = {time_t(now / kSecond), suseconds_t(now % kSecond / kMicrosecond)};
  return result;
}

STREAMSIM_EXPORT time_t time(time_t *result) noexcept {
  if (!isVirtual(CLOCK_REALTIME)) return NEXT(time)(result);
  const time_t now = readClock(CLOCK_REALTIME, CALLER_PC) / kSecond;
  if (result) *result = now;
  return now;
}
