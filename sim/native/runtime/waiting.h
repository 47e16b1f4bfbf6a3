#pragma once

#include "thread.h"

namespace streamsim {

// What can end a wait.
enum class Until {
  kTime,    // its time limit, at the latest
  kSignal,  // a post or a notification, which may come from a signal handler or from another process
  kUnlock,  // only another thread's unlock or end
};

// While a host thread of a live run is Blocked, the engine keeps the devices running: they may be what it waits for.
// It also looks for a deadlock among the waits that have no time limit.
class Blocked {
 public:
  explicit Blocked(Until until = Until::kTime, uintptr_t pc = 0) : thread_(scheduled ? nullptr : host()), until_(until) {
    if (!thread_) return;
    count(1);
    if (thread_->role == Thread::kTask && until_ != Until::kTime) call(*thread_, goBeginWait, placeOfCall(*thread_, pc));
  }
  Blocked(const Blocked &) = delete;
  ~Blocked() {
    if (!thread_) return;
    if (thread_->role == Thread::kTask && until_ != Until::kTime) call(*thread_, goEndWait);
    count(-1);
  }

 private:
  void count(int change) {
    if (until_ == Until::kSignal) __atomic_add_fetch(&runtime.open_ended, change, __ATOMIC_RELAXED);
    if (thread_->role != Thread::kHost) return;
    __atomic_add_fetch(&runtime.blocked, change, __ATOMIC_RELAXED);
    if (until_ != Until::kTime) __atomic_add_fetch(&runtime.forever, change, __ATOMIC_RELAXED);
    if (change > 0) __atomic_add_fetch(&runtime.waits, 1, __ATOMIC_RELAXED);
  }

  Thread *thread_;
  Until until_;
};

}  // namespace streamsim
