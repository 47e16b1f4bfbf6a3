// The host threads that have not ended, whose last accesses are checked when the process exits.
#pragma once

#include "thread.h"

namespace streamsim {

void addLiveThread(Thread &thread);
void removeLiveThread(Thread &thread);

// Flushes every host thread, which may still be running.
void flushLiveThreads();

}  // namespace streamsim
