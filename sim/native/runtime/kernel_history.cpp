#include "kernel_history.h"

#include <algorithm>
#include <utility>

#include "thread.h"

namespace streamsim {
namespace {

constexpr unsigned kScopes = streamsimAcrossDevice | streamsimAcrossSystem;
// A log has room for four kinds, and a kernel has no use for this one.
constexpr int kDeviceAtomic = SS_END_OF_LOCAL;

// Each pause is a step of the simulation, and a kernel may have a million threads that count themselves in.
constexpr unsigned kMostPauses = 64;

// The flags of the process. One that is out of date only costs the driver a look.
std::unordered_set<uintptr_t> &flags() {
  static auto *all = new std::unordered_set<uintptr_t>;
  return *all;
}

__attribute__((constructor)) void install() {
  runtime.add_flag = [](uintptr_t address) {
    const Unwatched unwatched;
    flags().insert(address);
  };
}

// An atomic whose scope is its block is a plain access to every other kernel.
int kindOf(unsigned how) {
  const int plain = (how & streamsimStores) != 0 ? SS_WRITE : SS_READ;
  if ((how & streamsimVolatile) != 0) return plain;
  if ((how & streamsimAcrossSystem) != 0 || runtime.old_token) return SS_ATOMIC;
  return (how & streamsimAcrossDevice) != 0 ? kDeviceAtomic : plain;
}

// Appends ranges, and keeps the list short by extending those at its end.
void append(std::vector<ss_range> &list, std::vector<ss_range> &ranges) {
  const size_t window = std::min<size_t>(list.size(), 16), size = list.size();
  for (const ss_range &range : ranges) {
    auto *end = list.data() + size, *joined = std::find_if(end - window, end, [&](const ss_range &old) {
      return old.pc == range.pc && old.kind == range.kind && old.rounded == range.rounded && old.begin <= range.begin && range.begin <= old.end;
    });
    if (joined == end) {
      list.push_back(range);
    } else {
      joined->end = std::max(joined->end, range.end);
    }
  }
  ranges.clear();
}

}  // namespace

void KernelHistory::start(bool mayPublish) {
  mayPublish_ = mayPublish && !runtime.old_token;
  hasObserved_ = false;
  pauses_ = 0;
  blocks_.assign(1, {});
  slot_ = 0;
  publications_ = 0;
  publisher_ = SIZE_MAX;
  if (!coveredBy_.empty()) coveredBy_ = {};
}

void KernelHistory::resume() {
  isPaused_ = false;
  ranges_.clear();
  signals_.clear();
  if (!observed_.empty()) observed_ = {};
  if (!polled_.empty()) polled_ = {};
  if (!published_.empty()) published_ = {};
}

void KernelHistory::finish(ss_kernel_result &result) {
  isPaused_ ? emitForPause() : emitAll();
  for (ss_range &range : ranges_) {
    if (range.kind == kDeviceAtomic) range.kind = SS_DEVICE_ATOMIC;
  }
  flags().insert(newFlags_.begin(), newFlags_.end());
  if (!newFlags_.empty()) newFlags_ = {};
  result.ranges = ranges_.data();
  result.count = ranges_.size();
  result.signals = signals_.data();
  result.signal_count = signals_.size();
}

void KernelHistory::switchTo(size_t slot) {
  if (slot == slot_) return;
  drainTo(blocks_[slot_].unfenced);
  blocks_.resize(std::max(blocks_.size(), slot + 1));
  slot_ = slot;
}

void KernelHistory::endBlock() {
  if (!mayPublish_) return;
  OfBlock &block = blocks_[slot_];
  drainTo(block.unfenced);
  append(unpublished_, block.fenced);
  append(unpublished_, block.unfenced);
  block.scope = 0;
  block.isFenceNew = false;
  block.covered = 0;
  if (publisher_ == slot_) publisher_ = SIZE_MAX;
}

void KernelHistory::drainTo(Ranges &ranges) {
  if (ranges.empty()) return log_.drain(ranges, runtime.max_ranges);
  Ranges latest;
  log_.drain(latest, runtime.max_ranges);
  append(ranges, latest);
}

void KernelHistory::emit(Ranges &ranges) {
  ranges_.insert(ranges_.end(), ranges.begin(), ranges.end());
  ranges.clear();
}

void KernelHistory::emitAll() {
  const size_t first = ranges_.size();
  emit(unpublished_);
  for (OfBlock &block : blocks_) {
    emit(block.fenced);
    emit(block.unfenced);
  }
  const bool needsOrder = ranges_.size() > first;
  log_.drain(ranges_, runtime.max_ranges);
  if (needsOrder) coalesce(ranges_, first);
}

// Others may load what the atomics have stored, so those count now. Of the rest, the driver need only know what has changed.
void KernelHistory::emitForPause() {
  drainTo(blocks_[slot_].unfenced);
  Ranges heldBack;
  const auto sortOut = [&](Ranges &ranges) {
    const auto isPlain = [](const ss_range &range) { return range.kind == SS_READ || range.kind == SS_WRITE; };
    const auto atomics = std::stable_partition(ranges.begin(), ranges.end(), isPlain);
    ranges_.insert(ranges_.end(), atomics, ranges.end());
    ranges.erase(atomics, ranges.end());
    heldBack.insert(heldBack.end(), ranges.begin(), ranges.end());
  };
  sortOut(unpublished_);
  for (OfBlock &block : blocks_) {
    sortOut(block.fenced);
    sortOut(block.unfenced);
  }
  signal(SS_PAUSE, nullptr, 0, 0, 0);
  emit(heldBack);
}

void KernelHistory::signal(int kind, const char *site, uintptr_t address, unsigned size, unsigned how) {
  signals_.push_back({ranges_.size(), uintptr_t(kind), address, address + size, pcOf(site), uintptr_t((how & streamsimAcrossSystem) != 0),
                      uintptr_t((how & streamsimAcquires) != 0)});
}

bool KernelHistory::pausesBefore(uintptr_t address, unsigned how) {
  if (newFlags_.empty() || pauses_ == kMostPauses || (how & streamsimStores) == 0 || (how & kScopes) == 0) return false;
  const OfBlock &block = blocks_[slot_];
  const bool publishes = (how & streamsimReleases) != 0 || block.isFenceNew || (block.scope != 0 && published_.count(address) == 0);
  isPaused_ = publishes && newFlags_.count(address) != 0;
  pauses_ += unsigned(isPaused_);
  return isPaused_;
}

void KernelHistory::beforeAtomic(streamsimRun &run, const char *site, uintptr_t address, unsigned size, unsigned how) {
  if ((how & kScopes) != 0 && !runtime.old_token) {
    if ((how & streamsimLoads) != 0 && !coveredBy_.empty()) learnThrough(address);
    const bool observes = (how & streamsimLoads) != 0 && !flags().empty() && flags().count(address) != 0;
    if (observes) {
      observe(site, address, size, how);
      how &= ~streamsimVolatile;
    }
    if ((how & streamsimPolls) != 0) {
      if (polled_.insert(address).second) signal(SS_POLL, site, address, size, how);
      return;
    }
    if ((how & streamsimReleases) != 0) fence(how & ~streamsimAcquires);
    if ((how & streamsimStores) != 0 && publish(site, address, size, how)) return;
  }
  const uintptr_t key = uintptr_t(site) + kindOf(how);
  if (run.key != key || address < run.begin || address + size > run.end) log_.addTo(run, key, address, size);
}

void KernelHistory::observe(const char *site, uintptr_t address, unsigned size, unsigned how) {
  unsigned &before = observed_[address];
  const unsigned now = how & (kScopes | streamsimAcquires);
  if ((now & ~before) == 0) return;
  before |= now;
  hasObserved_ = true;
  emitAll();
  signal(SS_OBSERVE, site, address, size, how);
}

void KernelHistory::fence(unsigned how) {
  if ((how & streamsimAcquires) != 0 && std::exchange(hasObserved_, false)) {
    emitAll();
    signal(SS_FENCE_TO_ACQUIRE, nullptr, 0, 0, how);
  }
  if ((how & streamsimReleases) == 0 || !mayPublish_) return;
  OfBlock &block = blocks_[slot_];
  drainTo(block.unfenced);
  append(block.fenced, block.unfenced);
  block.scope = std::max(block.isFenceNew ? block.scope : 0, how & kScopes);
  block.isFenceNew = true;
}

// Reports whether the store is a flag's, which has then been logged.
bool KernelHistory::publish(const char *site, uintptr_t address, unsigned size, unsigned how) {
  OfBlock &block = blocks_[slot_];
  if (block.scope == 0) return false;
  if (std::exchange(block.isFenceNew, false)) {
    emit(block.fenced);
    published_.clear();
  }
  if (!published_.insert(address).second) return true;
  // Whoever has seen the flag may reset it, so the store is published too.
  ranges_.push_back({address, address + size, pcOf(site), kindOf(how & ~streamsimVolatile), false});
  if ((how & streamsimVolatile) != 0) signal(SS_VOLATILE_STORE, site, address, size, how);
  if (!newFlags_.insert(address).second) signal(SS_REPUBLISH, site, address, size, how);
  signalPublication(site, address, size, how);
  return true;
}

void KernelHistory::learnThrough(uintptr_t flag) {
  const auto found = coveredBy_.find(flag);
  if (found != coveredBy_.end()) blocks_[slot_].covered = std::max(blocks_[slot_].covered, found->second);
}

void KernelHistory::signalPublication(const char *site, uintptr_t address, unsigned size, unsigned how) {
  OfBlock &block = blocks_[slot_];
  if (std::exchange(publisher_, slot_) != slot_) {
    beforePublisher_ = publications_;
    signal(SS_NEW_PUBLISHER, site, address, size, how);
  }
  if ((how & streamsimVolatile) == 0) learnThrough(address);  // It may be a count, whose old value the block ignores.
  publications_++;
  if (block.covered >= beforePublisher_) block.covered = publications_;
  coveredBy_[address] = block.covered;
  signal(SS_PUBLISH, site, address, size, std::min(block.scope, how & kScopes));
  if (block.covered < publications_) signal(SS_COVERS_TOO_MUCH, site, address, size, how);
}

void KernelHistory::waitFor(const char *site, uintptr_t address, unsigned size) {
  emitAll();
  signal(SS_WAIT, site, address, size, 0);
}

}  // namespace streamsim
