// The steps that every kind of scheduled wait is made of, and the waits for threads, once-flags and futexes.
#include "scheduled.h"

#include <linux/futex.h>
#include <unwind.h>

#include "code_kinds.h"
#include "next.h"
#include "nvtx.h"
#include "process.h"

namespace streamsim {
namespace {

bool isProgramsCode(uintptr_t pc) { return codeAt(pc) != Code::kSystem && codeAt(pc) != Code::kRuntime; }

// Returns the first return address, from pc outwards, that is in the program's own code.
// A wait of the C++ library's would otherwise be known only by a place in that library.
uintptr_t programsCall(uintptr_t pc) {
  const Unwatched unwatched;
  if (pc == 0 || isProgramsCode(pc) || inOpenMP(pc)) return pc;
  _Unwind_Backtrace(
      [](_Unwind_Context *frame, void *found) {
        const uintptr_t address = _Unwind_GetIP(frame);
        if (!isProgramsCode(address)) return _URC_NO_REASON;
        *static_cast<uintptr_t *>(found) = address;
        return _URC_END_OF_STACK;
      },
      &pc);
  return pc;
}

// A main thread that leaves by pthread_exit really stays, so that it is always the one to run the exit handlers.
struct {
  pthread_t thread;
  bool ended;
} mainThread;

void outliveOtherThreads() {
  change(exitKey(pthread_self()), 0);
  mainThread.ended = true;
  call(enterScheduler("pthread_exit", 0), goJoinAll);
}

int joinMainThread(void **result, Limit limit, uintptr_t pc) {
  if (untilDone(exitKey(mainThread.thread), limit, pc, [] { return mainThread.ended ? kLooked : kFailed; }) == kFailed) {
    return limit == kNoWait ? EBUSY : ETIMEDOUT;
  }
  acquire(exitKey(mainThread.thread));
  if (result) *result = nullptr;
  return 0;
}

__attribute__((constructor)) void install() { awaitOtherThreads = outliveOtherThreads; }

struct Start {
  void *(*routine)(void *);
  void *argument;
  Port *port;
};

// Until its first turn a thread touches nothing, not even the heap.
void *startThread(void *pointer) {
  const Start start = *static_cast<Start *>(pointer);
  start.port->bind();
  Reply turn;
  start.port->await(turn);
  delete static_cast<Start *>(pointer);
  Thread &thread = self();
  thread.caller.thread = Word(start.port);
  start.port->setOwner(&thread);
  thread.start_pc = uintptr_t(start.routine) + 1;
  {
    const Unwatched unwatched;
    wasStack(ownStack()) ? forgetAfterQueuedWork(thread, {ownStack()}) : forget(thread, {ownStack()});
    resumeAt(thread.start_pc);
  }
  if (inOpenMP(thread.start_pc)) enterOpenMP(thread.start_pc);
  return start.routine(start.argument);
}

// These are the C library's own values.
enum OnceState { kNotBegun, kBegun, kDone };

// A once-routine that throws leaves the flag for the next caller.
class OnceClaim {
 public:
  OnceClaim(pthread_once_t *control, uintptr_t pc) : control_(control), pc_(pc) {}
  OnceClaim(const OnceClaim &) = delete;
  ~OnceClaim() {
    change(uintptr_t(control_), pc_);
    release(uintptr_t(control_));
    *control_ = state_;
  }
  void finish() { state_ = kDone; }

 private:
  pthread_once_t *control_;
  uintptr_t pc_;
  OnceState state_ = kNotBegun;
};

Limit limitOfFutex(const long *arguments) {
  const auto *time = reinterpret_cast<const timespec *>(arguments[3]);
  if (!time) return kForever;
  if ((arguments[1] & FUTEX_CMD_MASK) == FUTEX_WAIT) return time->tv_sec * 1000000000 + time->tv_nsec;
  return limitUntil((arguments[1] & FUTEX_CLOCK_REALTIME) != 0 ? CLOCK_REALTIME : CLOCK_MONOTONIC, time);
}

}  // namespace

Thread &enterScheduler(const char *name, uintptr_t pc) {
  Thread &thread = *watched;
  flushBeforeCall(thread);
  resumeAt(pc);
  thread.caller.name = name;
  thread.caller.pc = placeOfCall(thread, programsCall(pc));
  refreshLabels(thread);
  return thread;
}

void change(uintptr_t key, uintptr_t pc) { call(enterScheduler("a store", pc), goChange, key); }

void doubt(const char *reason) {
  if (scheduled && host()) call(*watched, goDoubt, reason);
}

void noteUnseenSignal() {
  static bool told;
  if (told || !isScheduled()) return;
  told = true;
  Thread &thread = *watched;
  const Unwatched unwatched;
  post(thread.caller, goUnseenSignal);
}

int createScheduled(pthread_t *thread, const pthread_attr_t *attributes, void *(*routine)(void *), void *argument, uintptr_t pc) {
  if (!isScheduled()) return kUnscheduled;
  Thread &parent = enterScheduler("pthread_create", pc);
  if (parent.caller.main) mainThread.thread = pthread_self();
  {
    const Unwatched unwatched;
    Port *port = Port::claim();
    auto *start = new Start{routine, argument, port};
    const pthread_attr_t withStack = withUnusedStack(attributes);
    if (const int error = NEXT(pthread_create)(thread, &withStack, startThread, start)) {
      delete start;
      port->release(false);
      return error;
    }
    ask(parent.caller, goStartThread, exitKey(*thread), port->number());
  }
  if (inOpenMP(pc)) enterOpenMP(pc);
  return 0;
}

int joinScheduled(pthread_t thread, void **result, Limit limit, uintptr_t pc) {
  if (!isScheduled() || pthread_equal(thread, pthread_self()) != 0) return kUnscheduled;
  if (pthread_equal(thread, mainThread.thread) != 0) return joinMainThread(result, limit, pc);
  enum Outcome { kStillRunning, kJoined, kUnknownThread };
  const int outcome = call(enterScheduler("pthread_join", pc), goJoin, exitKey(thread), limit);
  if (outcome == kUnknownThread) return kUnscheduled;
  if (outcome == kJoined) return NEXT(pthread_join)(thread, result);
  if (limit == kNoWait) return EBUSY;
  passTime(limit);
  return ETIMEDOUT;
}

int onceScheduled(pthread_once_t *control, void (*routine)(), const void *frame, uintptr_t pc) {
  if (!isScheduled()) return kUnscheduled;
  // Libraries ask again and again, and a thread has nothing to learn the second time.
  static __thread const pthread_once_t *latest __attribute__((tls_model("initial-exec")));
  if (*control == kDone && control == latest) return 0;
  const Effect effect = untilDone(uintptr_t(control), kForever, pc, [=] {
    if (*control != kNotBegun) return *control == kDone ? kLooked : kFailed;
    *control = kBegun;
    return kChanged;
  });
  acquire(uintptr_t(control));
  if (effect == kChanged) {
    OnceClaim claim(control, pc);
    const Bridge bridge(__builtin_frame_address(0), frame);
    routine();
    claim.finish();
  }
  latest = control;
  return 0;
}

// A wait ends at any change of its word, which is allowed, since a futex may wake for no reason.
bool futexScheduled(const long *arguments, uintptr_t pc, long *result) {
  if (!isScheduled()) return false;
  const int command = int(arguments[1] & FUTEX_CMD_MASK);
  const auto *word = reinterpret_cast<const uint32_t *>(arguments[0]);
  if (command == FUTEX_WAKE || command == FUTEX_WAKE_BITSET) {
    change(uintptr_t(word), pc);
    return false;
  }
  // The C++ library's futures leave out the flag that says "private", so it is the process that decides.
  const bool mayBeShared = (arguments[1] & FUTEX_PRIVATE_FLAG) == 0 && hasRelatives();
  if ((command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET) || mayBeShared) return false;
  int looks = 0;
  const Effect effect = untilDone(uintptr_t(word), limitOfFutex(arguments), pc, [&] {
    return ++looks == 1 && *word == uint32_t(arguments[2]) ? kFailed : kLooked;
  });
  *result = effect != kFailed && looks > 1 ? 0 : -1;
  if (*result != 0) errno = effect == kFailed ? ETIMEDOUT : EAGAIN;
  return true;
}

}  // namespace streamsim

using namespace streamsim;

// The thread is cancelled when its wait ends, so the driver ends that.
STREAMSIM_EXPORT int pthread_cancel(pthread_t thread) {
  if (isScheduled()) call(enterScheduler("pthread_cancel", CALLER_PC), goCancel, exitKey(thread));
  const Unwatched unwatched;
  return NEXT(pthread_cancel)(thread);
}
