#include "live_threads.h"

#include <pthread.h>

#include <algorithm>
#include <mutex>
#include <vector>

namespace streamsim {
namespace {

// These are used while the thread is Unwatched, so the lock orders nothing.
struct LiveThreads {
  std::mutex lock;
  std::vector<Thread *> all;
};

// It is never destroyed, since threads may outlive the program's destructors.
LiveThreads *&live() {
  static auto *threads = new LiveThreads;
  return threads;
}

// The child of a fork has only the thread that called it.
__attribute__((constructor)) void install() {
  pthread_atfork(nullptr, nullptr, [] {
    Thread *survivor = watched;
    const Unwatched unwatched;
    live() = new LiveThreads;
    if (survivor) addLiveThread(*survivor);
  });
}

}  // namespace

void addLiveThread(Thread &thread) {
  const std::lock_guard<std::mutex> held(live()->lock);
  live()->all.push_back(&thread);
}

void removeLiveThread(Thread &thread) {
  const std::lock_guard<std::mutex> held(live()->lock);
  std::vector<Thread *> &all = live()->all;
  all.erase(std::remove(all.begin(), all.end(), &thread), all.end());
}

void flushLiveThreads() {
  if (!checksAll()) return;
  const Unwatched unwatched;
  const std::lock_guard<std::mutex> held(live()->lock);
  for (Thread *thread : live()->all) flush(*thread);
}

}  // namespace streamsim
