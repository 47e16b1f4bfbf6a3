// The guard sees the accesses of code that streamsim cc did not compile. While such code runs, and work could race
// with it, the pages of pinned and managed memory are protected. Each fault there is an access, which is logged and let through.
#pragma once

#include <signal.h>
#include <stddef.h>
#include <stdint.h>

#include <atomic>

// It is set once there is memory to guard. Compiled code tests it before it calls the hooks.
extern "C" __attribute__((visibility("default"))) volatile bool streamsimMayGuard;

namespace streamsim {

struct Thread;

extern std::atomic<bool> guardRaised;

// What the guard knows of the calling thread.
struct Whereabouts {
  bool unchecked = true;  // it may be running code whose accesses are not reported
  bool due = false;       // the guard is to be raised when it leaves the runtime
  uintptr_t site = 0;     // the call that the system's libraries are serving, if it is known
};
inline Whereabouts &whereabouts() {
  static __thread Whereabouts own __attribute__((tls_model("initial-exec")));
  return own;
}

// These are called while the thread is Unwatched. A guarded span begins a page, and shares its last with nothing.
void setGuarded(uintptr_t begin, uintptr_t end, bool guarded);
bool isGuarded(const void *address);
void raiseGuard(Thread &thread);
void lowerGuard();

// In a Go program, this logs what the guard sees of every goroutine, for the next thread that makes a call.
Thread &goroutines();

// Notes where the thread's program code runs next, once the runtime returns.
void resumeAt(uintptr_t pc);

// Comes before each exchange with the driver, which may use the memory or let another thread run.
void lowerGuardForDriver();

// Comes before an access that is reported in the usual way.
void lowerGuardFor(uintptr_t address, uintptr_t pc);

// Reports whether the guard has gone up so often since the last runtime call that the program would crawl.
bool guardIsOverworked();

// Follows the program's change of a handler or of its mask, which must not take the guard's signals away.
void keepGuardSignals();

// Turns the guard's handler into the one that it passes other signals on to.
void hideGuardHandler(int signal, struct sigaction &action);

// An Unguarded keeps the guard off one allocation, for a function that reports its own accesses.
// A system call needs that, since it fails on a protected page and does not fault.
class Unguarded {
 public:
  explicit Unguarded(const void *address) : block_(streamsimMayGuard ? open(address) : 0) {}
  ~Unguarded() {
    if (block_ != 0) close(block_);
  }
  Unguarded(const Unguarded &) = delete;

  explicit operator bool() const { return block_ != 0; }

 private:
  static uintptr_t open(const void *address);
  static void close(uintptr_t block);

  uintptr_t block_;
};

}  // namespace streamsim
