#pragma once

#include "thread.h"

namespace streamsim {

// While a thread is Blocked, the engine keeps the devices running: they may be what it waits for.
class Blocked {
 public:
  Blocked() : counted_(watched && watched->role == Thread::kHost) {
    if (!counted_) return;
    __atomic_add_fetch(&runtime.blocked, 1, __ATOMIC_RELAXED);
    __atomic_add_fetch(&runtime.waits, 1, __ATOMIC_RELAXED);
  }
  Blocked(const Blocked &) = delete;
  ~Blocked() {
    if (counted_) __atomic_sub_fetch(&runtime.blocked, 1, __ATOMIC_RELAXED);
  }

 private:
  bool counted_;
};

}  // namespace streamsim
