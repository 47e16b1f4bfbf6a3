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
  const bool mayPublish = releases || watched->hasFenced;
  if (mayPublish) mayCarryOrder(key_) = true;
  tracked_ = true;
  if (!relaxed || mayCarryOrder(key_)) lock();
}

void AtomicOperation::lock() {
  ordering_ = watched;
  watched = nullptr;
  lockFor(key_).lock();
}

void AtomicOperation::was(int kind, int order) {
  // The address may have had its first release just now, and a read may have seen that.
  if (tracked_ && !ordering_ && kind != SS_STORE && mayCarryOrder(key_)) lock();
  if (ordering_) call(*ordering_, goAtomic, key_, kind, releases(order), acquires(order));
}

AtomicOperation::~AtomicOperation() {
  if (ordering_) {
    lockFor(key_).unlock();
    watched = ordering_;
  }
  mayBePolling();
}

bool isSharedWithKernels(const volatile void *address) {
  if (!(streamsimMayGuard || runtime.system_memory) || !checksAll() || !host()) return false;
  if (runtime.system_memory) return true;
  const Unwatched unwatched;
  return isGuarded(const_cast<const void *>(address));
}

void maySignalKernels(const volatile void *address, uintptr_t pc) {
  if (guardRaised.load(std::memory_order_relaxed) && host()) {  // The runtime is about to look at the value.
    const Unwatched unwatched;
    lowerGuardFor(uintptr_t(address), pc);
  }
  if (__atomic_load_n(&runtime.concurrent, __ATOMIC_RELAXED) != 0 || !isSharedWithKernels(address)) return;
  becomeConcurrent();
  if (watched->hasFenced) fence(__ATOMIC_RELEASE);  // The engine has not heard of it.
}

void fence(int order) {
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
  if (releases(order) && host()) watched->hasFenced = true;
  if (order == __ATOMIC_RELAXED || !synchronises()) return;
  call(*watched, goFence, releases(order), acquires(order), order == __ATOMIC_SEQ_CST);
}

}  // namespace streamsim
