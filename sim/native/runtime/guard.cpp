#include "guard.h"

#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <set>

#include "code_kinds.h"
#include "instruction.h"
#include "next.h"
#include "process.h"

volatile bool streamsimMayGuard;

namespace streamsim {

std::atomic<bool> guardRaised;

namespace {

// Stepping over an access takes two signals. Past this many, the first access to a page counts for the whole page.
constexpr long kSteps = 1 << 14, kStepsPerRaise = 64;
constexpr long kRaisesPerCall = 1 << 14;
constexpr int kOpen = PROT_READ | PROT_WRITE;

struct Block {
  uintptr_t end;  // of its bytes
  int users;      // see Unguarded
};

enum class Need { kUnknown, kNone, kSome };

struct Guard {
  std::map<uintptr_t, Block> blocks;  // by their first page
  const uintptr_t pageSize = sysconf(_SC_PAGESIZE);
  Thread *owner = nullptr;       // for whom it is raised
  std::set<uintptr_t> readable;  // the pages that count as read since then
  Need need = Need::kUnknown;    // since the last exchange with the driver
  long raises = 0;               // the same
  long steps = kSteps;
  struct sigaction previous[NSIG] = {};

  uintptr_t pageOf(uintptr_t address) const { return address / pageSize * pageSize; }
  uintptr_t endOfPages(const Block &block) const { return pageOf(block.end + pageSize - 1); }
};

// It is never destroyed, since code runs while the process exits.
Guard &guard() {
  static auto *const one = new Guard;
  return *one;
}

// A fault may take this lock too, since nothing that holds it touches guarded memory.
class GuardLock {
 public:
  GuardLock() {
    while (busy.exchange(true, std::memory_order_acquire)) sched_yield();
  }
  ~GuardLock() { busy.store(false, std::memory_order_release); }
  GuardLock(const GuardLock &) = delete;

 private:
  static inline std::atomic<bool> busy;
};

// The pages that are open for the one instruction that this thread is stepping over. A gather may need many.
struct Step {
  uintptr_t pages[32];
  size_t count;
};
__thread Step step __attribute__((tls_model("initial-exec")));

bool protect(uintptr_t begin, uintptr_t end, int protection) {
  return mprotect(reinterpret_cast<void *>(begin), end - begin, protection) == 0;
}

void protectAll(int protection) {
  Span run = {};
  for (const auto &[begin, block] : guard().blocks) {
    if (block.users > 0) continue;
    if (begin != run.end) {
      if (run.end != 0) protect(run.begin, run.end, protection);
      run.begin = begin;
    }
    run.end = guard().endOfPages(block);
  }
  if (run.end != 0) protect(run.begin, run.end, protection);
}

std::pair<const uintptr_t, Block> *blockAt(uintptr_t address) {
  auto found = guard().blocks.upper_bound(address);
  if (found == guard().blocks.begin()) return nullptr;
  --found;
  return address < guard().endOfPages(found->second) ? &*found : nullptr;
}

void lower() {
  if (guardRaised.exchange(false)) protectAll(kOpen);
  guard().owner = nullptr;
  guard().readable.clear();
}

// A debugger keeps the traps of single steps to itself.
bool isTraced() {
  FILE *status = fopen("/proc/self/status", "re");
  if (!status) return false;
  int tracer = 0;
  char line[256];
  while (fgets(line, sizeof line, status) && sscanf(line, "TracerPid: %d", &tracer) != 1) {
  }
  fclose(status);
  return tracer != 0;
}

bool canStep(ucontext_t &context) { return guard().steps > 0 && step.count < std::size(step.pages) && setStepping(context, true); }

void letThrough(Thread &thread, uintptr_t address, const Block &block, ucontext_t &context) {
  const FaultingInstruction instruction = faultingInstruction(context);
  const uintptr_t page = guard().pageOf(address), endOfPage = std::min(page + guard().pageSize, block.end);
  const bool writes = instruction.writes || guard().readable.count(page) != 0;
  const int kind = writes ? SS_WRITE : SS_READ;
  // A site is a return address, so it lies just past the start of its instruction.
  const bool inLibrary = codeAt(instruction.pc) != Code::kForeign && whereabouts().site != 0;
  const uintptr_t pc = inLibrary ? whereabouts().site : instruction.pc + 1;

  const LogLock lock(thread);
  if (canStep(context)) {
    guard().steps--;
    step.pages[step.count++] = page;
    protect(page, page + guard().pageSize, kOpen);
    // A string function may load a whole vector for the sake of one byte.
    const size_t width = codeAt(instruction.pc) == Code::kSystem && !writes ? 1 : instruction.width;
    if (address < endOfPage) thread.log.add(address, std::min(width, endOfPage - address), kind, pc);
    return;
  }
  if (!writes) guard().readable.insert(page);
  protect(page, page + guard().pageSize, writes ? kOpen : PROT_READ);
  thread.freed.push_back({page, endOfPage, pc, kind, true});
}

// Inline assembly, and an intrinsic that masks or gathers, lie in checked code, shortly after the hook that announces them.
bool reportsItself(uintptr_t pc) {
  constexpr uintptr_t kLongestAssembly = 4096;
  return codeAt(pc) == Code::kChecked && pc - whereabouts().site > kLongestAssembly;
}

// Go's code runs on any thread, also on one that has never called the runtime, and its order is not seen.
bool isGoroutine(const Thread *thread, uintptr_t pc) {
  const bool inHostFunction = thread && thread->role == Thread::kTask;
  return runtime.in_go && guardRaised && !inHostFunction && isInExecutable(pc) && codeAt(pc) == Code::kForeign;
}

bool onFault(uintptr_t address, ucontext_t &context) {
  Thread *thread = host();
  const Unwatched unwatched;
  const GuardLock lock;
  const auto *found = blockAt(address);
  if (!found) return false;
  if (isGoroutine(thread, faultingInstruction(context).pc)) {
    letThrough(goroutines(), address, found->second, context);
    return true;
  }
  if (thread && thread == guard().owner && !reportsItself(faultingInstruction(context).pc)) {
    letThrough(*thread, address, found->second, context);
    return true;
  }
  // Either the guard is up for another thread, or it has come down since the fault.
  lower();
  return protect(guard().pageOf(address), guard().pageOf(address) + guard().pageSize, kOpen);
}

bool onTrap(ucontext_t &context) {
  if (step.count == 0) return false;
  const Unwatched unwatched;
  const GuardLock lock;
  for (; step.count > 0; step.count--) {
    const uintptr_t page = step.pages[step.count - 1];
    if (guardRaised) protect(page, page + guard().pageSize, PROT_NONE);
  }
  setStepping(context, false);
  return true;
}

void onSignal(int signal, siginfo_t *info, void *context) {
  ucontext_t &interrupted = *static_cast<ucontext_t *>(context);
  const bool isOurs = signal == SIGTRAP ? onTrap(interrupted)
                                        : info->si_code == SEGV_ACCERR && onFault(uintptr_t(info->si_addr), interrupted);
  if (!isOurs) passOn(guard().previous[signal], signal, info, context);
}

// The program may have set handlers of its own since the last time, or blocked the signals in this thread.
void claimSignals() {
  struct sigaction ours = {};
  ours.sa_sigaction = onSignal;
  ours.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
  sigset_t needed;
  sigemptyset(&needed);
  for (const int signal : {SIGSEGV, SIGTRAP}) {
    struct sigaction current = {};
    NEXT(sigaction)(signal, &ours, &current);
    if (current.sa_sigaction != onSignal) guard().previous[signal] = current;
    sigaddset(&needed, signal);
  }
  NEXT(pthread_sigmask)(SIG_UNBLOCK, &needed, nullptr);
}

// A lone thread that has waited for all the work can race with nothing until its next call.
bool isNeeded(Thread &thread) {
  if (__atomic_load_n(&runtime.concurrent, __ATOMIC_SEQ_CST) != 0 && !runtime.in_go) return true;
  if (guard().need == Need::kUnknown) guard().need = ask(thread.caller, goFollowsAllWork) != 0 ? Need::kNone : Need::kSome;
  return guard().need == Need::kSome;
}

}  // namespace

void setGuarded(uintptr_t begin, uintptr_t end, bool guarded) {
  if (!runtime.instrumented || runtime.old_token) return;
  static const bool traced = isTraced();
  const GuardLock lock;
  lower();
  if (traced) guard().steps = LONG_MIN;
  if (guarded) {
    guard().blocks[begin] = {end, 0};
    streamsimMayGuard = true;
    whereabouts().due = whereabouts().unchecked;
  } else {
    guard().blocks.erase(begin);
  }
}

bool isGuarded(const void *address) {
  const GuardLock lock;
  return blockAt(uintptr_t(address)) != nullptr;
}

void raiseGuard(Thread &thread) {
  const bool needed = streamsimMayGuard && checksAll() && thread.role != Thread::kKernel && isNeeded(thread);
  whereabouts().due = false;
  if (!needed) return;
  const GuardLock lock;
  if (guard().owner == &thread || guard().blocks.empty()) return;
  {
    // Compiled code must come to lowerGuardFor before it touches the memory again.
    const LogLock logLock(thread);
    thread.log.close(runtime.max_ranges);
  }
  claimSignals();
  guard().readable.clear();
  guard().owner = &thread;
  guard().raises++;
  guard().steps = std::min(guard().steps + kStepsPerRaise, kSteps);
  guardRaised = true;
  protectAll(PROT_NONE);
}

Thread &goroutines() {
  static auto *const all = new Thread;
  return *all;
}

void lowerGuard() {
  if (!guardRaised) return;
  const GuardLock lock;
  lower();
}

// Until there is memory to guard no hook says where a thread goes, so it may go anywhere.
void resumeAt(uintptr_t pc) {
  whereabouts().unchecked = !streamsimMayGuard || codeAt(pc) == Code::kForeign;
  whereabouts().due = streamsimMayGuard && whereabouts().unchecked;
  whereabouts().site = 0;
}

void lowerGuardForDriver() {
  if (!streamsimMayGuard) return;
  const GuardLock lock;
  lower();
  guard().need = Need::kUnknown;
  guard().raises = 0;
  whereabouts().due = whereabouts().unchecked;
}

void lowerGuardFor(uintptr_t address, uintptr_t pc) {
  if (codeAt(pc) == Code::kForeign) {  // It has called a function that reports for it.
    whereabouts().site = pc;
    return;
  }
  const GuardLock lock;
  if (blockAt(address)) lower();
}

void keepGuardSignals() {
  if (!guardRaised || !host()) return;
  const Unwatched unwatched;
  const GuardLock lock;
  claimSignals();
}

void hideGuardHandler(int signal, struct sigaction &action) {
  if (action.sa_sigaction == onSignal) action = guard().previous[signal];
}

bool guardIsOverworked() { return guard().raises > kRaisesPerCall; }

uintptr_t Unguarded::open(const void *address) {
  if (!host()) return 0;
  const Unwatched unwatched;
  const GuardLock lock;
  auto *found = blockAt(uintptr_t(address));
  if (!found) return 0;
  found->second.users++;
  if (guardRaised) protect(found->first, guard().endOfPages(found->second), kOpen);
  return found->first;
}

void Unguarded::close(uintptr_t block) {
  const Unwatched unwatched;
  const GuardLock lock;
  const auto found = guard().blocks.find(block);
  if (found == guard().blocks.end()) return;
  found->second.users--;
  if (found->second.users == 0 && guardRaised) protect(block, guard().endOfPages(found->second), PROT_NONE);
}

}  // namespace streamsim
