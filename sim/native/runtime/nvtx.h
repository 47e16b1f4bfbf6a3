#pragma once

#include <atomic>

#include "thread.h"

namespace streamsim {

// How often the program has changed its ranges or the names of its threads.
inline std::atomic<unsigned> labelChanges;

// Tells the engine of a thread's name and ranges. The drop-in library has no NVTX, and never calls it.
inline void (*announceLabels)(Thread &);

// Does that for the calling thread, if anything has changed since it last did.
inline void refreshLabels(Thread &thread) {
  if (thread.labelChanges == labelChanges) return;
  thread.labelChanges = labelChanges;
  const Unwatched unwatched;
  announceLabels(thread);
}

}  // namespace streamsim
