// How the drop-in runs OpenReg's tasks, whose loads and stores it does not see.
#pragma once

#include <functional>

#include "thread.h"

namespace streamsim {

using Task = std::function<void()>;

// Tasks that one line gives to one stream, with no other call between them, are one item to the driver.
// Returns false, and leaves the task alone, unless it has joined such an item that has not yet begun.
bool joinLatestTasks(const void *stream, uintptr_t pc, Task &task);

// Enqueues a task as an item of its own, and returns the call's status. Later ones from pc may join it, unless that is 0.
int enqueueTask(Thread &thread, const void *stream, uintptr_t pc, Task &task);

// No task joins an item across the start or the end of another call.
class OtherCall {
 public:
  OtherCall();
  ~OtherCall();
  OtherCall(const OtherCall &) = delete;
};

// Has an idle thread run a task. Returns null once that has ended, or else a token for awaitTask if it seems to be blocked.
const uintptr_t *startTask(ss_task task, uintptr_t thread);
void awaitTask(uintptr_t token);

}  // namespace streamsim
