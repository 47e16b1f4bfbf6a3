#include "watches.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <set>
#include <unordered_map>
#include <utility>

#include "interpreter.h"
#include "stacks.h"

namespace streamsim {
namespace {

using Address = uintptr_t;

const Address kPageSize = sysconf(_SC_PAGESIZE);

Address pageOf(Address address) { return address - address % kPageSize; }
Address pageAfter(Address address) { return pageOf(address + kPageSize - 1); }

struct Watch {
  Word number;
  Address begin, end;
  bool deviceWrites;

  bool conflicts(Address from, Address to, bool hostWrites) const {
    return (deviceWrites || hostWrites) && begin < to && from < end;
  }
};

// A Region is a block that has watches.
struct Region {
  Word block;
  Address begin, end;
  Address firstPage, endPage;  // that may be protected
  std::vector<Watch> watches;
  int openers = 0;
  Address readablePage = 0;  // the latest that a fault has opened for reads alone

  void protect(Address from, Address to, int protection) const {
    from = std::max(pageOf(from), firstPage);
    to = std::min(pageAfter(to), endPage);
    if (from < to) mprotect(reinterpret_cast<void *>(from), to - from, protection);
  }

  // Gives some pages the protection that the watches call for.
  void refresh(Address from, Address to) {
    readablePage = 0;
    protect(from, to, PROT_READ | PROT_WRITE);
    if (openers > 0) return;
    for (const bool deviceWrites : {false, true}) {
      for (const Watch &watch : watches) {
        if (watch.deviceWrites != deviceWrites) continue;
        protect(std::max(watch.begin, from), std::min(watch.end, to), deviceWrites ? PROT_NONE : PROT_READ);
      }
    }
  }

  void refresh() { refresh(firstPage, endPage); }

  int protectionOf(Address page) const {
    int protection = PROT_READ | PROT_WRITE;
    for (const Watch &watch : watches) {
      if (watch.conflicts(page, page + kPageSize, false)) return PROT_NONE;
      if (watch.conflicts(page, page + kPageSize, true)) protection = PROT_READ;
    }
    return protection;
  }
};

struct Touch {
  pid_t thread;
  Word site;  // or 0
  Word block, offset, size;
  bool write;
};

// It is never destroyed, since tensors are still freed while the process exits.
struct Watches {
  std::mutex mutex;
  std::map<Address, Region> regions;          // by their ends
  std::unordered_map<Word, Address> regionOf;  // each watch
  std::set<Address> opened;                   // regions with pages that a fault has left open
  std::vector<Touch> touches;

  std::atomic<bool> any{false};  // there is a region or a touch
  std::atomic<Word> made{0};
  std::atomic<pid_t> lastCaller{0};

  Region *regionAt(Address address) {
    const auto found = regions.upper_bound(address);
    return found != regions.end() && found->second.begin <= address ? &found->second : nullptr;
  }
} &watches = *new Watches;

// A signal handler of the program's may make a system call while its thread holds the lock.
thread_local bool holdsWatches;

class WatchesLock {
 public:
  WatchesLock() {
    holdsWatches = true;
    watches.mutex.lock();
  }
  ~WatchesLock() {
    watches.any = !watches.regions.empty() || !watches.touches.empty();
    watches.mutex.unlock();
    holdsWatches = false;
  }
  WatchesLock(const WatchesLock &) = delete;
};

// The child of a fork has no devices, and so nothing to watch.
__attribute__((constructor)) void endWatchesAtForks() {
  const auto inChild = [] {
    for (auto &[end, region] : watches.regions) region.protect(region.begin, end, PROT_READ | PROT_WRITE);
    watches.regions.clear();
    watches.mutex.unlock();
  };
  pthread_atfork([] { watches.mutex.lock(); }, [] { watches.mutex.unlock(); }, inChild);
}

pid_t threadNumber() {
  thread_local const pid_t number = gettid();
  return number;
}

int reportFromMainThread(void * /*unused*/) {
  const Word site = currentSite();
  const WithoutInterpreter othersMayRun;
  defineNewFrames();
  reportTouches(site);
  return 0;
}

// Notes the bytes of a host access that conflict with a watch. The caller does not hold the lock.
void noteTouch(Address from, Address to, bool write) {
  std::vector<Touch> found;
  {
    const WatchesLock lock;
    const Region *region = watches.regionAt(from);
    if (!region) return;
    for (const Watch &watch : region->watches) {
      if (!watch.conflicts(from, to, write)) continue;
      const Address begin = std::max(from, watch.begin);
      found.push_back({0, 0, region->block, begin - region->begin, std::min(to, watch.end) - begin, write});
    }
  }
  if (found.empty()) return;

  // A thread of an operator's pool works for the Python thread that is running, which may hold Python's lock.
  const bool forAnother = !isPythonThread();
  const pid_t thread = forAnother ? watches.lastCaller.load() : threadNumber();
  const Word site = forAnother ? 0 : currentSite();
  const WatchesLock lock;
  // The main thread may make no other call, and the line of a pool's touch is the one that it is at now.
  if (thread == getpid() && watches.touches.empty() && !interpreterIsEnding) Py_AddPendingCall(reportFromMainThread, nullptr);
  for (Touch &touch : found) {
    touch.thread = thread;
    touch.site = site;
    watches.touches.push_back(touch);
  }
}

void changeOpeners(const void *address, int change) {
  const WatchesLock lock;
  Region *region = watches.regionAt(Address(address));
  if (!region) return;
  region->openers = std::max(region->openers + change, 0);
  region->refresh();
}

std::vector<Touch> takeOwnTouches() {
  const WatchesLock lock;
  for (const Address begin : std::exchange(watches.opened, {})) {
    Region *region = watches.regionAt(begin);
    if (region) region->refresh();
  }
  auto &all = watches.touches;
  const auto own = std::stable_partition(all.begin(), all.end(), [](const Touch &touch) { return touch.thread != threadNumber(); });
  std::vector<Touch> taken(own, all.end());
  all.erase(own, all.end());
  return taken;
}

void dropWatch(Word number) {
  const auto found = watches.regionOf.find(number);
  if (found == watches.regionOf.end()) return;
  Region &region = *watches.regionAt(found->second);
  watches.regionOf.erase(found);
  const auto watch = std::find_if(region.watches.begin(), region.watches.end(), [=](const Watch &w) { return w.number == number; });
  const Watch ended = *watch;
  region.watches.erase(watch);
  region.refresh(pageOf(ended.begin), pageAfter(ended.end));
  if (region.watches.empty()) watches.regions.erase(Address(region.end));
}

}  // namespace

Word newWatch() { return ++watches.made; }

void startWatch(Word watch, const Pinned &pinned, const char *begin, size_t size, bool deviceWrites) {
  catchWatchFaults();
  const auto first = Address(pinned.data);
  const Address end = first + pinned.size;
  const Region fresh{pinned.block, first, end, pageAfter(first), pinned.ownsPages ? pageAfter(end) : pageOf(end), {}};
  const Watch added{watch, Address(begin), Address(begin) + size, deviceWrites};

  const WatchesLock lock;
  Region &region = watches.regions.try_emplace(end, fresh).first->second;
  region.watches.push_back(added);
  watches.regionOf[watch] = first;
  region.refresh(pageOf(added.begin), pageAfter(added.end));
}

void endWatches(const Pinned &pinned) {
  if (!watches.any) return;
  const WatchesLock lock;
  const Region *region = watches.regionAt(Address(pinned.data));
  if (!region) return;
  for (const Watch &watch : region->watches) watches.regionOf.erase(watch.number);
  region->protect(region->begin, region->end, PROT_READ | PROT_WRITE);
  watches.regions.erase(Address(region->end));
}

void dropFinishedWatches() {
  Results finished{};
  while (watches.any && send(STREAMSIM_FINISHED_WATCHES, "", STREAMSIM_SITE_BIT, {}, finished) == 0) {
    const Word count = finished[0];
    const WatchesLock lock;
    for (Word i = 1; i <= count; i++) dropWatch(finished[i]);
    if (count < finished.size() - 1) return;
  }
}

void reportTouches(Word site) {
  watches.lastCaller.store(threadNumber(), std::memory_order_relaxed);
  if (!watches.any) return;
  const std::vector<Touch> touches = takeOwnTouches();
  defineNewFrames();
  std::vector<Word> accesses;
  for (size_t i = 0; i < touches.size(); i++) {
    const Touch &touch = touches[i];
    accesses.insert(accesses.end(), {touch.block, Word(touch.write), 0, touch.size, 0, 1, touch.offset});
    if (i + 1 < touches.size() && touches[i + 1].site == touch.site) continue;
    Results none;
    send(STREAMSIM_HOST_ACCESS, "a host access", touch.site != 0 ? touch.site : site, accesses, none);
    accesses.clear();
  }
}

Unprotected::Unprotected(const void *address) : address_(watches.any ? address : nullptr) {
  if (address_) changeOpeners(address_, 1);
}

Unprotected::~Unprotected() {
  if (address_) changeOpeners(address_, -1);
}

Fault noteFault(const char *address, size_t width, bool knownWrite) {
  if (holdsWatches) return Fault::kNotOurs;
  const auto at = Address(address);
  const Address page = pageOf(at);
  bool write = knownWrite;
  bool hitsAll = true;
  {
    const WatchesLock lock;
    Region *region = watches.regionAt(page);
    if (!region) return Fault::kNotOurs;
    if (at == page && at != region->begin) width = 1;  // The access may have begun in the page before.
    write = write || region->protectionOf(page) != PROT_NONE || region->readablePage == page;
    for (const Watch &watch : region->watches) {
      if (watch.conflicts(page, page + kPageSize, write) && !watch.conflicts(at, at + width, write)) hitsAll = false;
    }
    region->protect(page, page + 1, write ? PROT_READ | PROT_WRITE : PROT_READ);
    region->readablePage = write ? 0 : page;
    watches.opened.insert(region->begin);
  }
  noteTouch(at, at + width, write);
  return hitsAll ? Fault::kOpened : Fault::kStep;
}

void closePage(const char *address) {
  const WatchesLock lock;
  const Address page = pageOf(Address(address));
  Region *region = watches.regionAt(page);
  if (!region || region->openers > 0) return;
  region->readablePage = 0;
  region->protect(page, page + 1, region->protectionOf(page));
}

void aroundSystemCall(const void *buffer, size_t size, bool writesIt, bool before) {
  if (!watches.any || holdsWatches || size == 0) return;
  if (before) noteTouch(Address(buffer), Address(buffer) + size, writesIt);
  changeOpeners(buffer, before ? 1 : -1);
}

}  // namespace streamsim
