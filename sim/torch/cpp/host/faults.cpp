// The signal handlers behind watches.h.
//
// A page may hold bytes that are watched and bytes that are not. After an innocent access it must be closed again,
// so the processor runs that one instruction and traps.
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>

#include <array>
#include <atomic>
#include <mutex>

#include "../preload/system_calls.h"
#include "watches.h"

namespace streamsim {
namespace {

// The pages that this thread's present instruction has opened.
thread_local std::array<const char *, 4> openPages;
thread_local size_t openPageCount;

// A Chain is the handlers that ours has replaced. Python's faulthandler may come later than ours, and pass signals back.
struct Chain {
  struct sigaction first, latest;
  bool installed;
  std::atomic<bool> hasPassed;
} faultChain, trapChain;

void passOn(Chain &chain, int signal, siginfo_t *info, void *context) {
  const struct sigaction &next = chain.hasPassed.exchange(true) ? chain.first : chain.latest;
  if ((next.sa_flags & SA_SIGINFO) != 0) {
    next.sa_sigaction(signal, info, context);
  } else if (next.sa_handler != SIG_DFL && next.sa_handler != SIG_IGN) {
    next.sa_handler(signal);
  } else {
    sigaction(signal, &next, nullptr);
    (void)raise(signal);
  }
}

void onWatchFault(int signal, siginfo_t *info, void *context) {
  const int error = errno;
  const auto *address = static_cast<const char *>(info->si_addr);
  int writes = 0;
  const bool isProtected = info->si_code == SEGV_ACCERR;
  const size_t width = isProtected ? streamsimFaultingAccess(context, &writes) : 0;
  const Fault fault = isProtected ? noteFault(address, width, writes != 0) : Fault::kNotOurs;
  if (fault == Fault::kNotOurs) passOn(faultChain, signal, info, context);
  if (fault == Fault::kStep && openPageCount < openPages.size() && streamsimSetStepping(context, 1) != 0) {
    openPages[openPageCount++] = address;
  }
  errno = error;
}

void afterStep(int signal, siginfo_t *info, void *context) {
  if (openPageCount == 0) return passOn(trapChain, signal, info, context);
  const int error = errno;
  streamsimSetStepping(context, 0);
  for (; openPageCount > 0; openPageCount--) closePage(openPages[openPageCount - 1]);
  errno = error;
}

void install(int signal, void (*handler)(int, siginfo_t *, void *), Chain &chain) {
  struct sigaction ours = {};
  ours.sa_sigaction = handler;
  ours.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
  struct sigaction replaced = {};
  sigaction(signal, &ours, &replaced);
  if (replaced.sa_sigaction == handler) return;
  if (!chain.installed) chain.first = replaced;
  chain.latest = replaced;
  chain.installed = true;
}

}  // namespace

void catchWatchFaults() {
  static std::once_flag once;
  std::call_once(once, [] {
    install(SIGTRAP, afterStep, trapChain);
    auto *hook = static_cast<SystemCallHook *>(dlsym(RTLD_DEFAULT, "streamsimAroundSystemCall"));
    if (hook) *hook = aroundSystemCall;
  });
  install(SIGSEGV, onWatchFault, faultChain);
}

}  // namespace streamsim
