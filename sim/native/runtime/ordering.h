// Host synchronisation that orders less than a lock does: atomics and fences, as the C++ memory model has them.
#pragma once

#include <mutex>

#include "thread.h"

namespace streamsim {

// Returns the lock that makes an operation on an object, and what the engine is told of it, one event.
// It must be taken while the thread is Unwatched, and after a flush, which may wait for a host function.
std::mutex &lockFor(uintptr_t key);

// An AtomicOperation spans one atomic operation of the program's. The orders are __ATOMIC_RELAXED and its kin.
class AtomicOperation {
 public:
  // `releases` and `acquires` say what the operation may turn out to do.
  AtomicOperation(const volatile void *address, size_t size, uintptr_t pc, bool releases, bool acquires);
  AtomicOperation(const AtomicOperation &) = delete;
  ~AtomicOperation();

  // Says what it was: SS_LOAD, SS_STORE or SS_UPDATE. An exchange that fails is only a load.
  void was(int kind, int order);

 private:
  void lock();

  uintptr_t key_;
  bool tracked_ = false;
  Thread *ordering_ = nullptr;  // set while the lock is held
};

void fence(int order);

inline bool releases(int order) { return order >= __ATOMIC_RELEASE; }
inline bool acquires(int order) { return order != __ATOMIC_RELAXED && order != __ATOMIC_RELEASE; }

bool isSharedWithKernels(const volatile void *address);

// Comes before an atomic operation. One in pinned or managed memory matters even to a program with one thread.
void maySignalKernels(const volatile void *address, uintptr_t pc);

}  // namespace streamsim
