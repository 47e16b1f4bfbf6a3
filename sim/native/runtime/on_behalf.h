#pragma once

#include "thread.h"

namespace streamsim {

// While an OnBehalf lives, the runtime calls that the thread makes count as the program's call that returns to pc.
// They keep their own names if name is null. The outermost one wins.
class OnBehalf {
 public:
  OnBehalf(const char *name, uintptr_t pc, bool inDriverAPI = false, bool perThread = false)
      : thread_(self()), isOutermost_(thread_.behalf.pc == 0) {
    if (isOutermost_) thread_.behalf = {name, pc, inDriverAPI, perThread};
  }
  ~OnBehalf() {
    if (isOutermost_) thread_.behalf = {};
  }
  OnBehalf(const OnBehalf &) = delete;

 private:
  Thread &thread_;
  bool isOutermost_;
};

}  // namespace streamsim

#define ON_BEHALF const OnBehalf behalf(__func__, CALLER_PC)
