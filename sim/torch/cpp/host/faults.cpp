// The signal handlers behind watches.h.
//
// A page may hold bytes that are watched and bytes that are not. After an innocent access it must be closed again,
// so the processor runs that one instruction and traps.
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <mutex>

#include "../preload/system_calls.h"
#include "../versions.h"
#include "watches.h"

namespace streamsim {
namespace {

// A fault gives only the first address of an access. What a store has changed shows how wide it was.
constexpr size_t kWidestAccess = 64;

struct OpenPage {
  const char *address;
  size_t compared;
  std::array<char, kWidestAccess> before;
};

// The pages that this thread's present instruction has opened.
thread_local std::array<OpenPage, 4> openPages;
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
  const Fault fault = info->si_code == SEGV_ACCERR ? noteFault(address, faultIsWrite(context)) : Fault::kNotOurs;
  if (fault == Fault::kNotOurs) passOn(faultChain, signal, info, context);
  if (fault == Fault::kStep && openPageCount < openPages.size() && setStepping(context, true)) {
    const size_t pageSize = getpagesize();
    OpenPage &page = openPages[openPageCount++];
    page.address = address;
    page.compared = faultIsWrite(context) ? std::min(kWidestAccess, pageSize - uintptr_t(address) % pageSize) : 0;
    memcpy(page.before.data(), address, page.compared);
  }
  errno = error;
}

void afterStep(int signal, siginfo_t *info, void *context) {
  if (openPageCount == 0) return passOn(trapChain, signal, info, context);
  const int error = errno;
  setStepping(context, false);
  for (size_t i = 0; i < openPageCount; i++) {
    const OpenPage &page = openPages[i];
    for (size_t offset = 1; offset < page.compared; offset++) {
      if (page.address[offset] != page.before[offset]) noteWrite(page.address + offset);
    }
  }
  for (; openPageCount > 0; openPageCount--) closePage(openPages[openPageCount - 1].address);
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
