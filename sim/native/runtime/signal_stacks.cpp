// Keeps the program's signal handlers off Go's stacks, which are too small for them. A signal can
// arrive during any runtime call, so every handler is made to run on its thread's signal stack.
#include <signal.h>
#include <sys/mman.h>

#include "next.h"
#include "process.h"

using namespace streamsim;

namespace {

constexpr size_t kSignalStack = size_t{1} << 20;

std::atomic<bool> hasHandlers;

// A program may pass a signal on to the handler before its own, unless that is the default.
sighandler_t asTheProgramKnows(sighandler_t handler) { return handler == onTermination ? SIG_DFL : handler; }

// Returns the result of a call that has set a handler, having moved that handler to the signal stack.
sighandler_t onSignalStack(int number, sighandler_t previous) {
  struct sigaction action = {};
  if (previous != SIG_ERR && sigaction(number, nullptr, &action) == 0) sigaction(number, &action, nullptr);
  return asTheProgramKnows(previous);
}

}  // namespace

Span streamsim::newSignalStack() {
  void *memory = mmap(nullptr, kSignalStack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
  if (memory == MAP_FAILED) return {};  // Go then adds a small one.
  return {uintptr_t(memory), uintptr_t(memory) + kSignalStack};
}

void streamsim::useSignalStack(Span span) {
  const stack_t stack = {reinterpret_cast<void *>(span.begin), 0, kSignalStack};
  if (span.begin != 0) sigaltstack(&stack, nullptr);
}

Span streamsim::addSignalStack() {
  stack_t stack = {};
  if (sigaltstack(nullptr, &stack) != 0 || (stack.ss_flags & SS_DISABLE) == 0) return {};
  const Span added = newSignalStack();
  useSignalStack(added);
  return added;
}

void streamsim::removeSignalStack(Span stack) {
  const stack_t none = {nullptr, SS_DISABLE, 0};
  if (stack.begin != 0 && sigaltstack(&none, nullptr) == 0) munmap(reinterpret_cast<void *>(stack.begin), kSignalStack);
}

bool streamsim::hasSignalHandlers() { return hasHandlers; }

bool streamsim::inSignalHandler() {
  stack_t stack = {};
  return sigaltstack(nullptr, &stack) == 0 && (stack.ss_flags & SS_ONSTACK) != 0;
}

STREAMSIM_EXPORT int sigaction(int number, const struct sigaction *action, struct sigaction *previous) noexcept {
  struct sigaction moved = {};
  if (action) {
    if (host() && action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN) hasHandlers = true;
    moved = *action;
    moved.sa_flags |= SA_ONSTACK;
  }
  const int result = NEXT(sigaction)(number, action ? &moved : nullptr, previous);
  if (result == 0 && previous) {
    hideGuardHandler(number, *previous);
    previous->sa_handler = asTheProgramKnows(previous->sa_handler);
  }
  keepGuardSignals();
  return result;
}

STREAMSIM_EXPORT sighandler_t signal(int number, sighandler_t handler) noexcept {
  return onSignalStack(number, NEXT(signal)(number, handler));
}

// Under a strict -std=c11 and its kin, the C library's header turns signal into this.
STREAMSIM_EXPORT sighandler_t __sysv_signal(int number, sighandler_t handler) noexcept {
  return onSignalStack(number, NEXT(__sysv_signal)(number, handler));
}
