#include "thread.h"

#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <utility>

#include "channel.h"
#include "live_threads.h"
#include "nvtx.h"
#include "process.h"
#include "scheduled_life.h"

namespace streamsim {

__thread Thread *watched __attribute__((tls_model("initial-exec")));
ss_runtime runtime;
std::atomic<bool> opened, runtimeAPIUsed;
void (*releaseBlock)(void *);
void (*failKernel)(int, const char *);
void (*failKernelAt)(uintptr_t);

namespace {

constexpr unsigned kPollsPerRun = 4096;

__thread Thread *own __attribute__((tls_model("initial-exec")));
std::atomic<bool> starting, started;
bool forked;
pid_t opener;
int hooksVersion;

void takeAccessesOfGoroutines(Thread &thread) {
  Thread &all = goroutines();
  LogLock lock(all);
  all.log.drain(thread.ranges, runtime.max_ranges);
  thread.ranges.insert(thread.ranges.end(), all.freed.begin(), all.freed.end());
  all.freed.clear();
}

void flushWith(Thread &thread, const std::vector<Span> &forgotten, bool callFollows = false) {
  if (!runtime.instrumented) return;
  Unwatched unwatched;
  LogLock lock(thread);
  thread.log.drain(thread.ranges, runtime.max_ranges);
  thread.ranges.insert(thread.ranges.end(), thread.freed.begin(), thread.freed.end());
  if (runtime.in_go && thread.role == Thread::kHost) takeAccessesOfGoroutines(thread);
  for (Span span : thread.begunLocals) thread.ranges.push_back({span.begin, span.end, 0, SS_BEGIN_OF_LOCAL, false});
  for (Span span : forgotten) thread.ranges.push_back({span.begin, span.end, 0, SS_FORGET, false});
  thread.stacks.noteFlush();
  announceStacks(thread.caller);
  if (opened && !thread.ranges.empty()) {
    if (&thread == own) refreshLabels(thread);
    if (callFollows) {
      post(thread.caller, goAccess, bytesOf(thread.ranges));
    } else {
      ask(thread.caller, goAccess, bytesOf(thread.ranges));
    }
  }
  thread.ranges.clear();
  thread.freed.clear();
  thread.begunLocals.clear();
}

// A thread's stack holds its thread_local variables, and after pthread_exit the locals of frames that never returned.
void endStack(Thread &thread) {
  if (!thread.start_pc || !checksAll() || !watched) return;
  Span stack = ownStack();
  record(reinterpret_cast<void *>(stack.begin), stack.end - stack.begin, SS_END_OF_LOCAL, thread.start_pc);
  flush(thread);
  if (!scheduled) call(thread, goFinishQueuedWork);
}

pthread_key_t endKey();

// Runs after the destructors of the thread's own variables, however it ends.
void endThread(void *) {
  if (scheduled && own->role == Thread::kHost) {
    // The destructors of other keys are the program's code, and so must run first.
    if (++own->endings < PTHREAD_DESTRUCTOR_ITERATIONS) return (void)pthread_setspecific(endKey(), own);
  }
  endStack(*own);
  release(exitKey(pthread_self()));
  if (scheduled && own->caller.main) {
    awaitOtherThreads();
    exit(0);
  }
  watched = nullptr;
  if (own->role == Thread::kHost) {
    if (scheduled) leaveRemains(*own);
    emptyQuarantine(*own);
    removeLiveThread(*own);
    leaveLink(own->caller);
    __atomic_sub_fetch(&runtime.threads, 1, __ATOMIC_RELAXED);
  }
  removeSignalStack(own->signalStack);
  delete own;
  own = nullptr;
}

pthread_key_t endKey() {
  static pthread_key_t key = [] {
    pthread_key_t made;
    pthread_key_create(&made, endThread);
    return made;
  }();
  return key;
}

void adopt(Thread::Role role) {
  own = new Thread;
  own->role = role;
  pthread_setspecific(endKey(), own);
}

// An exception that leaves a task ends the program, as it does on a real runtime's worker.
void runTask(ss_task task, uintptr_t handle, int status) noexcept {
  Unwatched engine;
  if (!own) {
    adopt(Thread::kTask);
    // Unordered tasks may take turns on one stack, which holds the thread's own variables too.
    own->log.ignored = {ownStack()};
  }
  own->caller.thread = handle;
  if (scheduled) reinterpret_cast<Port *>(handle)->setOwner(own);
  resumeAt(task.function);
  if (whereabouts().due) raiseGuard(*own);
  watched = own;
  reinterpret_cast<Invoke>(task.invoke)(task, status);
  flush(*own);
}

__attribute__((constructor)) void install() {
  runtime.run_task = runTask;
  pthread_atfork(nullptr, nullptr, [] {
    if (!starting) {  // the child is a process like any other, with one thread
      runtime.threads = own != nullptr;
      runtime.blocked = runtime.forever = runtime.open_ended = 0;
      if (own) own->caller.main = true;
      if (!scheduled) return;
      forgetScheduler(own);
      return;
    }
    scheduled = false;
    forked = true;
    opened = false;
    watched = nullptr;
  });
}

void open(bool openreg, int version) {
  static bool once = [&] {
    starting = true;
    runtime.openreg = openreg;
    if (scheduled) {
      if (openreg) post(own->caller, goUseOpenReg);
      return started = true;
    }
    noteFaultHandlers();
    if (int status = openLiveLink(version)) _exit(status);
    catchFaults();
    noteOpened();
    return started = true;
  }();
  (void)once;
}

}  // namespace

// The access hooks in a program and in each of its libraries call this when they are loaded.
STREAMSIM_EXPORT void streamsimBuiltFor(int version) {
  hooksVersion = version;
  Unwatched unwatched;
  // Other hooks would misread a Thread, so the engine is asked at once, and refuses.
  if (version != SS_ABI_VERSION) open(false, version);
}

// Instrumented code calls this when it is loaded. The hooks of version 1 do not say what they are.
STREAMSIM_EXPORT void __tsan_init() {
  if (!hooksVersion) hooksVersion = 1;
}

void noteOpened() {
  opener = getpid();
  opened = true;
}

bool hooksFit() { return hooksVersion == SS_ABI_VERSION; }

bool openedHere() { return opened && opener == getpid(); }

void say(const char *message) {
  for (const char *part : {"streamsim: ", message, "\n"}) {
    if (write(STDERR_FILENO, part, strlen(part)) < 0) return;
  }
}

int conclude(Thread *ending, bool failing) {
  static std::atomic<bool> concluded;
  static int verdict;
  if (scheduled) {
    verdict = concludeScheduled(ending, failing);
    concluded = true;
  }
  if (concluded) return verdict;
  if (!opened || concluded.exchange(true)) return 0;
  Unwatched unwatched;
  if (ending && ending->role != Thread::kKernel) flush(*ending);
  if (!ending || ending->role == Thread::kHost) flushLiveThreads();
  ss_caller nobody = {};
  int status = ask(nobody, goClose, !ending || ending->role == Thread::kHost);
  if (halting) trap();
  return status;
}

Thread &self() {
  if (!own) {
    adopt(Thread::kHost);
    own->signalStack = addSignalStack();
    own->log.ignored = {own->signalStack};
    own->caller.main = gettid() == getpid();
    __atomic_add_fetch(&runtime.threads, 1, __ATOMIC_RELAXED);
    addLiveThread(*own);
    watched = own;
  }
  return *own;
}

Span ownStack() {
  static __thread Span stack __attribute__((tls_model("initial-exec")));
  if (stack.end) return stack;
  Unwatched unwatched;
  pthread_attr_t attributes;
  void *base = nullptr;
  size_t size = 0;
  if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
    pthread_attr_getstack(&attributes, &base, &size);
    pthread_attr_destroy(&attributes);
  }
  return stack = {uintptr_t(base), uintptr_t(base) + size};
}

__attribute__((noinline)) void recordSlowly(uintptr_t address, size_t size, int kind, uintptr_t pc) {
  Thread &thread = *watched;
  Unwatched unwatched;
  if (!size) return;
  if (guardRaised.load(std::memory_order_relaxed)) lowerGuardFor(address, pc);
  if (thread.role == Thread::kKernel) return thread.log.add(address, size, kind, pc);
  if (thread.role == Thread::kTask) return thread.log.add(address, size, kind, thread.stacks.ofAccess(pc));
  LogLock lock(thread);
  thread.log.add(address, size, kind, thread.stacks.ofAccess(pc));
}

void flush(Thread &thread) { flushWith(thread, {}); }

void flushBeforeCall(Thread &thread) { flushWith(thread, {}, true); }

void forget(Thread &thread, const std::vector<Span> &spans) { flushWith(thread, spans); }

void forgetAfterQueuedWork(Thread &thread, const std::vector<Span> &spans) {
  flush(thread);
  Unwatched unwatched;
  // A task cannot wait for itself.
  if (opened) ask(thread.caller, thread.role == Thread::kHost ? goFinishQueuedWork : goAdvance, /*forHeap*/ true);
  forget(thread, spans);
}

void emptyQuarantine(Thread &thread) {
  if (thread.quarantine.empty()) return flush(thread);
  Unwatched unwatched;
  {
    LogLock lock(thread);
    for (ss_range &range : thread.freed) range.kind = SS_FREED_FOR_REUSE;
  }
  forgetAfterQueuedWork(thread, thread.quarantine);
  for (Span block : thread.quarantine) releaseBlock(reinterpret_cast<void *>(block.begin));
  thread.quarantine.clear();
  thread.quarantined = 0;
}

// Before the first runtime call a flush drops the accesses, which must not outlast their synchronisation.
bool synchronises() {
  if (!host() || !__atomic_load_n(&runtime.concurrent, __ATOMIC_SEQ_CST)) return false;
  flush(*watched);
  return opened;
}

void dropOrder(uintptr_t key) {
  if (tracksOrder()) call(*watched, goDropOrder, key);
}

void release(uintptr_t key) {
  if (synchronises()) call(*watched, goRelease, key);
}

void acquire(uintptr_t key) {
  if (synchronises()) call(*watched, goAcquire, key);
}

void letDevicesRun() {
  if (host() && opened && !scheduled) call(*watched, goAdvance);
}

void mayBePolling() {
  if (host() && ++watched->polls % kPollsPerRun == 0) letDevicesRun();
}

Thread &enter(bool openreg, const char *name, uintptr_t pc, bool per_thread) {
  if (forked) {
    say("the runtime cannot be used in the child of a fork that came after a runtime call; fork earlier, or exec a program, "
        "as a death test does under --gtest_death_test_style=threadsafe");
    noteFinding();  // The parent may take the abort for what it expects.
    abort();
  }
  Thread &thread = self();
  if (thread.behalf.pc) pc = thread.behalf.pc;
  if (thread.behalf.name) name = thread.behalf.name;
  if (!thread.behalf.inDriverAPI && !thread.usesRuntimeAPI) runtimeAPIUsed = thread.usesRuntimeAPI = true;
  whereabouts().unchecked = false;
  flushBeforeCall(thread);
  if (!started) {
    Unwatched unwatched;
    trySchedule(thread);
    open(openreg, hooksVersion ? hooksVersion : SS_ABI_VERSION);
    announceTesting(thread.caller);
  }
  if (openreg != runtime.openreg) {
    say("one program cannot use both CUDA and OpenReg");
    abort();
  }
  if (thread.role == Thread::kHost) mayBePolling();
  resumeAt(instructionOf(pc));
  thread.caller.name = name;
  thread.caller.pc = placeOfCall(thread, pc);
  refreshLabels(thread);
  thread.caller.per_thread = per_thread || thread.behalf.perThread;
  return thread;
}

}  // namespace streamsim
