// The runtime's view of a thread, and the way into the engine.
#pragma once

#include <errno.h>
#include <pthread.h>
#include <sched.h>

#include <atomic>
#include <vector>

#include "access_log.h"
#include "link.h"
#include "stacks.h"
#include "testing.h"

#define STREAMSIM_EXPORT extern "C" __attribute__((visibility("default")))
#define CALLER_PC uintptr_t(__builtin_return_address(0))

namespace streamsim {

// A Thread is a host thread, the operating-system thread under a host function, or the running kernel.
struct Thread {
  enum Role { kHost, kTask, kKernel };

  AccessLog log;
  ss_caller caller = {};
  Role role = kHost;
  std::vector<ss_range> ranges;
  std::vector<ss_range> freed;        // since the last flush
  std::vector<Span> begunLocals;      // since the last flush, and still alive
  std::atomic<bool> logBusy{false};  // another thread flushes this one when the process exits

  // Freed blocks stay here for a while, so that late work that touches one is seen to race with
  // the free, and so that no other thread reuses one before the engine has forgotten its history.
  std::vector<Span> quarantine;
  size_t quarantined = 0;  // bytes
  uintptr_t freeing_pc = 0;

  Span signalStack = {};
  uintptr_t start_pc = 0;  // in the function that the thread began with

  int endings = 0;  // how often the C library has asked to end it
  bool hasFenced = false;  // with release order
  unsigned polls = 0;  // see mayBePolling

  Stacks stacks;
  unsigned labelChanges = 0;  // those that the engine has heard of

  struct {
    const char *name;
    uintptr_t pc;
    bool inDriverAPI, perThread;
  } behalf = {};  // see OnBehalf

  std::vector<uintptr_t> contexts;  // the driver API's stack of them
  bool usesRuntimeAPI = false;      // which makes a context current by itself
};

// The thread whose program code is running here; null inside the runtime and on the engine's own threads.
extern __thread Thread *watched __attribute__((tls_model("initial-exec")));

extern ss_runtime runtime;
extern std::atomic<bool> runtimeAPIUsed;
extern std::atomic<bool> opened;  // the program has made a runtime call, before which nothing can race

// Reports whether the checks that are newer than version 1 of the tokens are on.
inline bool checksAll() { return opened && runtime.instrumented && !runtime.old_token; }

// Comes before the program starts a thread or queues a host function.
void becomeConcurrent();

// Set by the parts that only instrumented programs link.
extern void (*releaseBlock)(void *);
extern void (*failKernel)(int code, const char *reason);
extern void (*failKernelAt)(uintptr_t badAddress);

// Unwatched hides the runtime's own allocations, locks and errors for its lifetime.
class Unwatched {
 public:
  Unwatched() : thread_(watched), errno_(errno) { watched = nullptr; }
  ~Unwatched() {
    if (thread_ && whereabouts().due) raiseGuard(*thread_);
    watched = thread_;
    errno = errno_;
  }
  Unwatched(const Unwatched &) = delete;

 private:
  Thread *thread_;
  int errno_;
};

// A LogLock guards what a flush changes. It is taken while Unwatched, and is contended only at exit.
class LogLock {
 public:
  explicit LogLock(Thread &thread) : busy_(thread.logBusy) {
    while (busy_.exchange(true, std::memory_order_acquire)) sched_yield();
  }
  ~LogLock() { busy_.store(false, std::memory_order_release); }
  LogLock(const LogLock &) = delete;

 private:
  std::atomic<bool> &busy_;
};

// Returns the place of the call that returns to pc, which the engine then knows.
inline uintptr_t placeOfCall(Thread &thread, uintptr_t pc) {
  Unwatched unwatched;
  uintptr_t place = runtime.in_go ? thread.stacks.ofCallFromGo(thread.caller, pc) : thread.stacks.ofCall(pc);
  announceStacks(thread.caller);
  return place;
}

// Notes that the program has freed some memory, whose write it has recorded. It is called while Unwatched.
inline void noteFreed(Thread &thread, Span span, uintptr_t pc) {
  LogLock lock(thread);
  thread.freed.push_back({span.begin, span.end, thread.stacks.ofAccess(pc), SS_FREED, false});
}

// Returns this thread, which is watched from now on.
Thread &self();

// Returns the watched thread unless it is a kernel.
inline Thread *host() { return watched && watched->role != Thread::kKernel ? watched : nullptr; }

__attribute__((always_inline)) inline void record(const volatile void *address, size_t size, int kind, uintptr_t pc) {
  void recordSlowly(uintptr_t, size_t, int, uintptr_t);
  Thread *thread = watched;
  uintptr_t begin = uintptr_t(address);
  if (!thread || thread->log.extend(begin, size, kind, pc) || (size && thread->log.jump(begin, size, kind, pc))) return;
  recordSlowly(begin, size, kind, pc);
}

// Returns the line that an access by a runtime call counts for, which is the outermost call's.
inline uintptr_t placeOfAccess(uintptr_t pc) { return watched && watched->behalf.pc ? watched->behalf.pc : pc; }

// Notes that a runtime call gives a result through a pointer.
template <class T>
void recordOutput(T *output, uintptr_t pc, size_t count = 1) {
  if (output && checksAll() && host()) record(output, count * sizeof(T), SS_WRITE, placeOfAccess(pc));
}

// Tells the engine of the thread's accesses so far.
void flush(Thread &thread);

// The same, where a call follows at once, with which they can go.
void flushBeforeCall(Thread &thread);


// Flushes, and drops the history of some memory. The second first lets queued work meet that history.
void forget(Thread &thread, const std::vector<Span> &spans);
void forgetAfterQueuedWork(Thread &thread, const std::vector<Span> &spans);

// Flushes, and really frees the blocks that the thread has freed.
void emptyQuarantine(Thread &thread);

// Host synchronisation through the object at key.
void release(uintptr_t key);
void acquire(uintptr_t key);
void dropOrder(uintptr_t key);

// Reports whether the engine needs to hear of this thread's synchronisation.
inline bool tracksOrder() { return host() && opened && __atomic_load_n(&runtime.concurrent, __ATOMIC_SEQ_CST); }

// The same, for a thread that is about to synchronise, whose accesses so far it flushes.
bool synchronises();

// The key of a thread's end. It is no address, so it outlasts the reuse of the thread's stack.
inline uintptr_t exitKey(pthread_t thread) { return ~uintptr_t(thread); }

// Checks what is left when a thread ends the process, and returns the status that the findings call for.
int conclude(Thread *ending, bool failing);

// Runs the device work that can run, for a thread that is about to wait for something else.
void letDevicesRun();

// Counts an operation that a loop could repeat while it waits for a host function, and now and then lets devices run.
void mayBePolling();

Span ownStack();

// Prepares a call of the program's, and returns its thread.
Thread &enter(bool openreg, const char *name, uintptr_t pc, bool per_thread);

// Calls the engine on the program's behalf.
template <class... Args>
int call(Thread &thread, Call function, Args... args) {
  Unwatched unwatched;
  int status = ask(thread.caller, function, args...);
  if (halting && thread.role == Thread::kHost) halt();
  return status;
}

// The engine's handles and addresses are integers.
template <class Handle>
uintptr_t *handleAt(Handle *handle) {
  return reinterpret_cast<uintptr_t *>(handle);
}

using Invoke = void (*)(const ss_task &, int status);

inline ss_task makeTask(Invoke invoke, uintptr_t function, void *data, const void *stream) {
  becomeConcurrent();
  return {uintptr_t(invoke), function, uintptr_t(data), uintptr_t(stream)};
}

// The shared memory that a kernel can have if it asks.
constexpr size_t kMaxSharedOptIn = 163 << 10;

void noteFaultHandlers();
void catchFaults();
void say(const char *message);

}  // namespace streamsim
