#include "ordering.h"

#include <atomic>

namespace streamsim {
namespace {

constexpr size_t kLocks = 64, kFilterSize = size_t{1} << 16;

// Whether an address may ever have had a release. Relaxed operations on the others need not reach the engine.
std::atomic<bool> &mayCarryOrder(uintptr_t key) {
  static std::atomic<bool> filter[kFilterSize];
  return filter[(key ^ key / kFilterSize) % kFilterSize];
}

}  // namespace

std::mutex &lockFor(uintptr_t key) {
  static std::mutex locks[kLocks];
  return locks[key / sizeof(int) % kLocks];
}

AtomicOperation::AtomicOperation(const volatile void *address, size_t size, uintptr_t pc, bool releases, bool acquires)
    : key_(uintptr_t(address)) {
  record(address, size, SS_ATOMIC, pc);
  if (!host()) return;
  const bool relaxed = !releases && !acquires;
  if (relaxed && __atomic_load_n(&runtime.relaxed, __ATOMIC_RELAXED) == 0) {
    __atomic_store_n(&runtime.relaxed, 1, __ATOMIC_SEQ_CST);
  }
  // A relaxed operation carries only the order of fences, which flush for themselves.
  if (relaxed ? !tracksOrder() : !synchronises()) return;
  ordering_ = watched;
  watched = nullptr;
  lockFor(key_).lock();
}

void AtomicOperation::was(int kind, int order) {
  if (!ordering_) return;
  const bool publishes = kind != SS_LOAD && (releases(order) || ordering_->hasFenced);
  if (publishes) mayCarryOrder(key_) = true;
  // A read that acquires may also follow a lock or a declaration that has the same address.
  if (acquires(order) || mayCarryOrder(key_)) call(*ordering_, goAtomic, key_, kind, releases(order), acquires(order));
}

AtomicOperation::~AtomicOperation() {
  if (ordering_) {
    lockFor(key_).unlock();
    watched = ordering_;
  }
  mayBePolling();
}

void fence(int order) {
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
  if (order == __ATOMIC_RELAXED || !synchronises()) return;
  if (releases(order)) watched->hasFenced = true;
  call(*watched, goFence, releases(order), acquires(order));
}

}  // namespace streamsim
