#include "block.h"

#include <sys/mman.h>

#include <algorithm>
#include <utility>

#include "fibers.h"
#include "shared_space.h"
#include "thread.h"

namespace streamsim {
namespace {

constexpr size_t kStack = 576 << 10;  // CUDA allows a thread 512 KiB of local memory
constexpr size_t kGuard = 64 << 10, kStacks = size_t{kWarpSize} * kMaxWarps * (kGuard + kStack);
// Stacks that all began at the same offset in a page would compete for a few lines of the cache.
constexpr size_t kStagger = 576, kStaggers = 64;
// A thread that has seen the same value so often lets the others run.
constexpr unsigned kSpinRepeats = 2;

__thread Block *runningBlock __attribute__((tls_model("initial-exec")));

template <class Bits>
unsigned takeLowest(Bits &bits) {
  const unsigned lowest = __builtin_ctzll(bits);
  bits &= bits - 1;
  return lowest;
}

unsigned takeHighest(uint32_t &bits) {
  const unsigned highest = kWarpSize - 1 - __builtin_clz(bits);
  bits ^= 1U << highest;
  return highest;
}

uint32_t bitOf(const KernelThread &thread) { return 1U << thread.rank % kWarpSize; }

unsigned indexOfBarrier(unsigned id) {
  if (id < kBarriers) return id;
  if (id - streamsimBarriersOfTiles >= kTileBarriers) failLaunch("it uses a barrier that does not exist");
  return id - streamsimBarriersOfTiles + kBarriers;
}

// Each stack is on a page of its own, which is slow to reach.
void prefetchStack(const void *place) {
  constexpr size_t kLine = 64, kLines = 3;
  for (size_t line = 0; line < kLines && place; line++) __builtin_prefetch(static_cast<const char *>(place) + line * kLine);
}

void openForUse(char *begin, size_t size) {
  if (mprotect(begin, size, PROT_READ | PROT_WRITE) != 0) failLaunch("no memory is left for its threads");
}

uint64_t valueAt(uintptr_t address, unsigned size) {
  if (size == sizeof(uint32_t)) return *reinterpret_cast<const volatile uint32_t *>(address);
  uint64_t value = 0;
  for (unsigned i = 0; i < size; i++) value = value * 257 + reinterpret_cast<const volatile uint8_t *>(address)[i];
  return value;
}

uint32_t lanesWith(const KernelThread *lanes, uint32_t among, uint64_t value) {
  uint32_t found = 0;
  while (among != 0) {
    const unsigned lane = takeLowest(among);
    found |= uint32_t(lanes[lane].value == value) << lane;
  }
  return found;
}

uint64_t combine(streamsimWarpOperation operation, uint64_t a, uint64_t b) {
  switch (operation) {
    case streamsimMin: return std::min<int64_t>(int64_t(a), int64_t(b));
    case streamsimMax: return std::max<int64_t>(int64_t(a), int64_t(b));
    case streamsimAnd: return a & b;
    case streamsimOr: return a | b;
    case streamsimXor: return a ^ b;
    default: return a + b;
  }
}

// Replaces the value of each lane that is present with its result.
void giveResults(streamsimWarpOperation operation, KernelThread *lanes, uint32_t present) {
  const uint64_t members = uint64_t{present} << kWarpSize;
  if (operation == streamsimShuffle || operation == streamsimMatch) {
    uint64_t results[kWarpSize];
    for (uint32_t rest = present; rest != 0;) {
      const unsigned lane = takeLowest(rest), source = lanes[lane].source;
      results[lane] = operation == streamsimMatch ? members | lanesWith(lanes, present, lanes[lane].value)
                                                  : lanes[(present >> source & 1) != 0 ? source : lane].value;
    }
    for (uint32_t rest = present; rest != 0;) {
      const unsigned lane = takeLowest(rest);
      lanes[lane].value = results[lane];
    }
    return;
  }
  uint64_t result = 0;
  if (operation == streamsimVote) {
    result = members | lanesWith(lanes, present, 1);
  } else {
    uint32_t rest = present;
    for (result = lanes[takeLowest(rest)].value; rest != 0;) result = combine(operation, result, lanes[takeLowest(rest)].value);
  }
  for (uint32_t rest = present; rest != 0;) lanes[takeLowest(rest)].value = result;
}

}  // namespace

bool runsBackwards(const streamsimKernel &kernel) { return runtime.backwards && (kernel.traits & streamsimMayPublish) != 0; }

bool Poll::isStale() const { return valueAt(address, size) != value; }

Block::Block(bool hasGuards) : streamsimBlock{}, hasGuards_(hasGuards) {
  void *mapped = mmap(nullptr, streamsimSharedSize + kStacks, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapped == MAP_FAILED) failLaunch("no address space is left for the stacks of its threads");
  shared = memory_ = static_cast<char *>(mapped);
  stacks = memory_ + streamsimSharedSize;
  stackBytes = kStacks;
}

Block::~Block() { munmap(memory_, streamsimSharedSize + kStacks); }

Span Block::memory() const { return {uintptr_t(memory_), uintptr_t(stacks + stackBytes)}; }

bool Block::isInSharedSpace(uintptr_t address) const { return address - uintptr_t(shared) < streamsimSharedSize; }

void Block::layOutSharedMemory(const streamsimKernel &kernel) {
  const uint32_t unit = std::max<uint32_t>(streamsimSharedUnit, kernel.sharedAlignment);
  const std::vector<Span> &parts = partsOfSharedSpace();
  dynamicStart = parts[0].end - roundUp(dynamicShared, unit);
  staticStart = dynamicStart - roundUp(kernel.staticShared, unit);
  for (; openParts_ < parts.size(); openParts_++) {
    const Span part = parts[openParts_];
    openForUse(shared + part.begin, part.end - part.begin + (hasGuards_ && !runtime.old_token ? 0 : kSharedGuard));
  }
}

void Block::prepare(const streamsimKernel &kernel, const ss_kernel &launch, const char *arguments, streamsimRun *log) {
  kernel_ = &kernel;
  arguments_ = arguments;
  backwards_ = runsBackwards(kernel);
  runs = log;
  dynamicShared = uint32_t(launch.shared);
  layOutSharedMemory(kernel);
  std::copy_n(launch.block, 3, size);
  std::copy_n(launch.grid, 3, count);
  // A kernel that never waits runs a whole block as if it were one thread.
  threadCount_ = (kernel.traits & streamsimMayWait) != 0 ? size[0] * size[1] * size[2] : 1;
  warpCount_ = (threadCount_ + kWarpSize - 1) / kWarpSize;
  threads_.resize(threadCount_);
  polls_.resize(threadCount_);
  for (unsigned rank = 0; rank < threadCount_; rank++) {
    threads_[rank] = {};
    static_cast<streamsimThread &>(threads_[rank]) = {{rank % size[0], rank / size[0] % size[1], rank / size[0] / size[1]}, rank, this, nullptr, 0};
  }
  if (live_ != 0) {  // The last kernel here has failed.
    barriers_ = {};
    freeStacks_.clear();
    openStacks_ = 0;
  }
}

void Block::begin(uint64_t number) {
  index[0] = uint32_t(number % count[0]);
  index[1] = uint32_t(number / count[0] % count[1]);
  index[2] = uint32_t(number / count[0] / count[1]);
  live_ = threadCount_;
  for (unsigned warp = 0; warp < warpCount_; warp++) {
    const uint32_t lanes = ~0U >> (kWarpSize - std::min(kWarpSize, threadCount_ - warp * kWarpSize));
    warps_[warp] = {lanes, lanes, 0, 0, 0};
  }
  while (usedBarriers_ != 0) {
    Barrier &used = barriers_[takeLowest(usedBarriers_)];
    used.arrived = used.yes = 0;
  }
}

bool Block::run() {
  runningBlock = this;
  warp_ = firstWarp();
  KernelThread *first = next();
  if (first) streamsimSwitchStack(&scheduler_, placeOf(first));
  const auto *end = warps_.cbegin() + warpCount_;
  if (live_ == 0 || std::any_of(warps_.cbegin(), end, [](const Warp &w) { return (w.spinning | w.ready) != 0; })) return live_ == 0;
  if (std::any_of(warps_.cbegin(), end, [](const Warp &w) { return w.meeting != 0; })) {
    failLaunch("a warp function waits for a lane that never calls it");
  }
  failLaunch("a barrier waits for a thread that never comes");
}

char *Block::takeStack() {
  if (!freeStacks_.empty()) {
    char *top = freeStacks_.back();
    freeStacks_.pop_back();
    return top;
  }
  char *guard = stacks + openStacks_ * (kGuard + kStack);
  hasGuards_ ? openForUse(guard + kGuard, kStack) : openForUse(guard, kGuard + kStack);
  return guard + kGuard + kStack - openStacks_++ % kStaggers * kStagger;
}

// Every stack begins here. It serves one thread after another, until the next to run has a stack already.
void Block::runThreads() {
  Block &block = *runningBlock;
  KernelThread *thread = block.starting_;
  for (;;) {
    block.kernel_->run(thread, block.arguments_);
    block.end(*thread);
    KernelThread *following = block.next();
    if (following && !following->place) {
      following->stack = thread->stack;
      thread = following;
      continue;
    }
    block.freeStacks_.push_back(thread->stack);
    void *abandoned = nullptr;
    streamsimSwitchStack(&abandoned, block.placeOf(following));
  }
}

void Block::exitThread(KernelThread &thread) {
  end(thread);
  void *abandoned = nullptr, *place = placeOf(next());
  freeStacks_.push_back(thread.stack);
  streamsimSwitchStack(&abandoned, place);
  __builtin_unreachable();
}

inline KernelThread *Block::next() {
  if (warps_[warp_].ready == 0 && !findReadyWarp()) return nullptr;
  uint32_t &ready = warps_[warp_].ready;
  return &threads_[warp_ * kWarpSize + (backwards_ ? takeHighest(ready) : takeLowest(ready))];
}

bool Block::findReadyWarp() {
  for (unsigned tried = 0; tried < warpCount_; tried++) {
    if (warps_[warp_].ready == 0 && warps_[warp_].gathering != 0) releaseGathered(warp_);
    if (warps_[warp_].ready != 0) return true;
    warp_ = backwards_ ? warp_ - 1 : warp_ + 1;
    if (warp_ >= warpCount_) warp_ = firstWarp();
  }
  return false;
}

// Returns where to go on with a thread, or with the caller of run if that is null.
inline void *Block::placeOf(KernelThread *thread) {
  if (!thread) return scheduler_;
  if (thread->place) return thread->place;
  starting_ = thread;
  thread->stack = takeStack();
  return prepareStack(thread->stack, runThreads);
}

// Returns where to go on while a thread waits, or null if its wait is over already.
inline void *Block::placeAfter(KernelThread &thread) {
  KernelThread *following = next();
  return following != &thread ? placeOf(following) : nullptr;
}

void Block::wait(KernelThread &thread) {
  if (void *place = placeAfter(thread)) streamsimSwitchStack(&thread.place, place);
}

void Block::pause(KernelThread &thread) {
  warps_[thread.rank / kWarpSize].ready |= bitOf(thread);
  streamsimSwitchStack(&thread.place, scheduler_);
}

// A thread that has ended counts as having arrived wherever the others wait.
inline void Block::end(KernelThread &thread) {
  const unsigned number = thread.rank / kWarpSize;
  Warp &warp = warps_[number];
  thread.place = nullptr;
  thread.hasPolled = false;
  warp.live &= ~bitOf(thread);
  live_--;
  for (uint32_t rest = warp.meeting; (rest &= warp.meeting) != 0;) completeIfMet(number, threads_[number * kWarpSize + takeLowest(rest)].mask);
  for (uint64_t rest = usedBarriers_; rest != 0;) releaseIfFull(barriers_[takeLowest(rest)]);
}

inline void *Block::arriveAtBarrier(KernelThread &thread, unsigned id, unsigned expected, bool vote, bool waits) {
  id = indexOfBarrier(id);
  Barrier &barrier = barriers_[id];
  usedBarriers_ |= uint64_t{1} << id;
  barrier.expected = expected;
  barrier.arrived++;
  barrier.yes += unsigned(vote);
  if (waits) barrier.waiting[thread.rank / kWarpSize] |= bitOf(thread);
  releaseIfFull(barrier);
  if (!waits) return nullptr;
  // The threads mostly run in order.
  constexpr unsigned kAhead = 2;
  if (thread.rank + kAhead < threadCount_) prefetchStack(threads_[thread.rank + kAhead].place);
  return placeAfter(thread);
}

uint32_t Block::tally(unsigned id) const { return barriers_[indexOfBarrier(id)].tally; }

inline void Block::releaseIfFull(Barrier &barrier) {
  if (barrier.arrived == 0 || barrier.arrived < (barrier.expected != 0 ? barrier.expected : live_)) return;
  barrier.tally = barrier.yes | barrier.arrived << 16;
  barrier.arrived = barrier.yes = 0;
  for (unsigned warp = 0; warp < warpCount_; warp++) warps_[warp].ready |= std::exchange(barrier.waiting[warp], 0);
  warp_ = firstWarp();
}

inline void *Block::arriveInWarp(KernelThread &thread) {
  const unsigned number = thread.rank / kWarpSize;
  Warp &warp = warps_[number];
  warp.meeting |= bitOf(thread);
  if ((thread.mask & warp.live & ~warp.meeting) == 0) completeIfMet(number, thread.mask);
  return placeAfter(thread);
}

void Block::completeIfMet(unsigned warp, uint32_t mask) {
  Warp &state = warps_[warp];
  KernelThread *lanes = &threads_[size_t{warp} * kWarpSize];
  const uint32_t present = mask & state.live;
  if (present == 0 || (present & ~state.meeting) != 0) return;
  // A lane that waits for another mask has not arrived at this operation.
  for (uint32_t rest = present; rest != 0;) {
    if (lanes[takeLowest(rest)].mask != mask) return;
  }
  giveResults(lanes[__builtin_ctz(present)].operation, lanes, present);
  state.meeting &= ~present;
  state.ready |= present;
}

uint32_t Block::activeLanes(KernelThread &thread, const char *site) {
  thread.value = uintptr_t(site);
  warps_[thread.rank / kWarpSize].gathering |= bitOf(thread);
  wait(thread);
  return uint32_t(thread.value);
}

void Block::releaseGathered(unsigned warp) {
  const uint32_t gathered = std::exchange(warps_[warp].gathering, 0);
  giveResults(streamsimMatch, &threads_[size_t{warp} * kWarpSize], gathered);
  warps_[warp].ready |= gathered;
}

bool Block::poll(KernelThread &thread, const char *site, uintptr_t address, unsigned size) {
  std::array<Poll, kPolls> &polls = polls_[thread.rank];
  if (!std::exchange(thread.hasPolled, true)) polls = {};
  auto *seen = std::find_if(polls.begin(), polls.end(), [=](const Poll &old) { return old.address == address; });
  if (seen == polls.end()) {
    std::copy_backward(polls.begin(), polls.end() - 1, polls.end());
    polls[0] = {address, valueAt(address, size), size, 0, site};
    return false;
  }
  const bool spins = seen->size == size && !seen->isStale() && ++seen->repeats >= kSpinRepeats;
  if (spins) {
    seen->site = site;
    thread.awaited = seen;
    warps_[thread.rank / kWarpSize].spinning |= bitOf(thread);
    wait(thread);
  }
  if (seen->size != size || seen->isStale()) *seen = {address, valueAt(address, size), size, 0, site};
  return spins;
}

bool Block::retrySpinners() {
  bool changed = false;
  for (unsigned warp = 0; warp < warpCount_; warp++) {
    uint32_t spinning = std::exchange(warps_[warp].spinning, 0);
    warps_[warp].ready |= spinning;
    while (spinning != 0) changed |= threads_[warp * kWarpSize + takeLowest(spinning)].awaited->isStale();
  }
  return changed;
}

// A loop may watch several addresses, so this lists all that a spinning thread has read twice.
void Block::listSpinners(std::vector<Poll> &polls) const {
  for (unsigned warp = 0; warp < warpCount_; warp++) {
    for (uint32_t spinning = warps_[warp].spinning; spinning != 0;) {
      const std::array<Poll, kPolls> &own = polls_[warp * kWarpSize + takeLowest(spinning)];
      std::copy_if(own.begin(), own.end(), std::back_inserter(polls), [](const Poll &poll) { return poll.repeats != 0; });
    }
  }
}

}  // namespace streamsim

using namespace streamsim;

void *streamsimArriveAtBarrier(streamsimThread *thread, unsigned barrier, unsigned threads, int vote, int waits) {
  return blockOf(thread).arriveAtBarrier(*static_cast<KernelThread *>(thread), barrier, threads, vote != 0, waits != 0);
}

uint32_t streamsimTally(streamsimThread *thread, unsigned barrier) { return blockOf(thread).tally(barrier); }

void *streamsimArriveInWarp(streamsimThread *thread, streamsimWarpOperation operation, uint32_t mask, uint64_t value, unsigned source) {
  KernelThread &own = *static_cast<KernelThread *>(thread);
  own.operation = operation;
  own.mask = mask;
  own.value = value;
  own.source = source;
  return blockOf(thread).arriveInWarp(own);
}

uint32_t streamsimActiveLanes(streamsimThread *thread, const char *site) {
  return blockOf(thread).activeLanes(*static_cast<KernelThread *>(thread), site);
}

void streamsimExitThread(streamsimThread *thread) { blockOf(thread).exitThread(*static_cast<KernelThread *>(thread)); }
