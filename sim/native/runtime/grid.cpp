#include "grid.h"

#include <string.h>

#include <algorithm>

#include "waves.h"

namespace streamsim {
namespace {

constexpr int kIllegalAddress = 700, kMisalignedAddress = 716, kLaunchFailure = 719;
// As many threads as the device that we describe can hold at once. Only the first blocks have guards between their stacks.
constexpr size_t kMaxResidentThreads = size_t{108} * 2048, kMaxResidentBlocks = size_t{108} * 32, kGuardedBlocks = 4;
// A block gives way when its spinning threads have gone round so often with no effect, or so often in all.
constexpr unsigned kIdleRounds = 16, kBusyRounds = 1 << 16;

__thread Grid *runningGrid __attribute__((tls_model("initial-exec")));

// The engine runs one kernel at a time. Those that spin keep their grids meanwhile.
std::vector<Grid *> &spareGrids() {
  static auto *grids = new std::vector<Grid *>;
  return *grids;
}

void runKernel(const ss_kernel *launch, const void *arguments, ss_kernel_result *result) {
  const Unwatched engine;
  auto *grid = reinterpret_cast<Grid *>(launch->resumed);
  if (!grid) {
    if (spareGrids().empty()) spareGrids().push_back(new Grid);
    grid = spareGrids().back();
    spareGrids().pop_back();
    grid->start(*launch, arguments);
    grid->runFirstBlocksInWaves();
  }
  grid->run(unsigned(launch->patience), *result);
  if (result->suspended == 0) spareGrids().push_back(grid);
}

// Reverses the blocks in groups that a GPU could hold at once, since a block may rightly wait for an earlier one.
uint64_t mirrored(uint64_t block, uint64_t count) {
  uint64_t group = 64;
  while (count > group && count % group == 1) group--;  // The last block must not be left to run last.
  const uint64_t first = block / group * group, last = std::min(first + group, count) - 1;
  return last - (block - first);
}

void noteAtomic(KernelThread &thread, streamsimRun &run, const char *site, uintptr_t address, unsigned size, unsigned how) {
  KernelHistory &history = runningGrid->history();
  while (history.pausesBefore(address, how)) blockOf(&thread).pause(thread);
  history.beforeAtomic(run, site, address, size, how);
}

__attribute__((constructor)) void install() {
  failKernel = [](int code, const char *reason) { runningGrid->fail(code, reason); };
  failKernelAt = [](uintptr_t address) { runningGrid->failAt(address); };
  runtime.run_kernel = runKernel;
}

}  // namespace

Grid::Grid() { thread_.role = Thread::kKernel; }

Grid &Grid::running() { return *runningGrid; }

void Grid::start(const ss_kernel &launch, const void *arguments) {
  launch_ = launch;
  kernel_ = reinterpret_cast<const streamsimKernel *>(launch.kernel);
  memcpy(arguments_.bytes, arguments, launch.size);
  nextBlock_ = 0;
  blockCount_ = launch.grid[0] * launch.grid[1] * launch.grid[2];
  slots_.resize(std::min(slots_.size(), kGuardedBlocks));
  resident_.clear();
  idle_.clear();
  prepared_ = 0;
  entered_ = SIZE_MAX;
  log().ignored.clear();
  history_.start((kernel_->traits & streamsimMayPublish) != 0);
}

void Grid::runFirstBlocksInWaves() {
  if (suitsWaves(launch_)) nextBlock_ = runInWaves(launch_, arguments_.bytes, log());
}

bool Grid::runAlone(uint64_t first, uint64_t end) {
  ss_kernel_result result = {};
  result_ = &result;
  runningGrid = this;
  nextBlock_ = first;
  blockCount_ = end;
  watched = &thread_;
  if (_setjmp(abandon_) == 0) runUntilOneSpins();
  watched = nullptr;
  result_ = nullptr;
  return result.fault == 0 && resident_.empty();
}

void Grid::runUntilOneSpins() {
  while (startBlock() && runBlock(resident_.back(), kIdleRounds) == Outcome::kEnded) {
    idle_.push_back(resident_.back());
    resident_.pop_back();
  }
}

void Grid::run(unsigned patience, ss_kernel_result &result) {
  result_ = &result;
  runningGrid = this;
  keepKernelHeap();
  history_.resume();
  if (_setjmp(abandon_) == 0) {
    watched = &thread_;
    const Outcome outcome = runBlocks(patience);
    if (outcome != Outcome::kEnded) {
      result.suspended = uintptr_t(this);
      result.stuck = outcome == Outcome::kStuck;
      if (!history_.isPaused()) listWaits();
    }
  }
  watched = nullptr;
  if (result.fault == 0 && suitsWaves(launch_)) log().normalise();
  history_.finish(result);
}

void Grid::fail(int code, const char *reason) {
  result_->fault = code;
  result_->reason = reason;
  _longjmp(abandon_, 1);
}

void Grid::failAt(uintptr_t badAddress) {
  if (entered_ < slots_.size() && slots_[entered_]->isInSharedSpace(badAddress)) {
    fail(kIllegalAddress, "it runs past the end of its shared memory: of an array, or of the bytes that its launch gives it");
  }
  fail(kIllegalAddress, "it touched unmapped memory, or overflowed its stack");
}

// The locals of a thread do not lie as they would on a GPU.
void Grid::failIfGPUWould(const char *site, uintptr_t misaligned) {
  const Block &block = *slots_[entered_];
  if (runtime.old_token || misaligned - uintptr_t(block.stacks) < block.stackBytes) return;
  result_->pc = pcOf(site);
  fail(kMisalignedAddress, "it uses an address that is no multiple of the size of the access");
}

// Returns kStuck only if nothing at all has come of this turn.
Grid::Outcome Grid::runBlocks(unsigned rounds) {
  Outcome outcome = Outcome::kStuck;
  size_t first = 0;  // those before it have just had their turn
  for (unsigned sweeps = 0; sweeps < kIdleRounds;) {
    const size_t share = std::max<size_t>(resident_.size() * launch_.block[0] * launch_.block[1] * launch_.block[2], 1);
    bool moved = false, ended = false;
    for (size_t i = first; i < resident_.size();) {
      const Outcome ofBlock = runBlock(resident_[i], std::max<unsigned>(rounds / share, kIdleRounds));
      if (history_.isPaused()) return Outcome::kMoved;
      moved |= ofBlock != Outcome::kStuck;
      if (ofBlock != Outcome::kEnded) {
        i++;
        continue;
      }
      ended = true;
      idle_.push_back(resident_[i]);
      resident_.erase(resident_.begin() + ptrdiff_t(i));
    }
    if (moved) outcome = Outcome::kMoved;
    const bool sweptAll = first == 0;
    first = resident_.size();
    if (startBlock()) continue;
    if (resident_.empty()) return Outcome::kEnded;
    if (sweptAll && !moved) break;
    first = 0;
    sweeps = ended ? 0 : sweeps + 1;
  }
  return outcome;
}

bool Grid::startBlock() {
  const size_t threads = launch_.block[0] * launch_.block[1] * launch_.block[2];
  if (nextBlock_ == blockCount_ || resident_.size() >= std::min(kMaxResidentBlocks, kMaxResidentThreads / threads)) return false;
  if (idle_.empty()) {
    if (prepared_ == slots_.size()) slots_.push_back(std::make_unique<Block>(slots_.size() < kGuardedBlocks));
    slots_[prepared_]->prepare(*kernel_, launch_, arguments_.bytes, log().runs());
    idle_.push_back(prepared_++);
  }
  resident_.push_back(idle_.back());
  idle_.pop_back();
  slots_[resident_.back()]->begin(runsBackwards(*kernel_) ? mirrored(nextBlock_, blockCount_) : nextBlock_);
  nextBlock_++;
  __atomic_fetch_add(&runtime.blocks, 1, __ATOMIC_RELAXED);
  return true;
}

Grid::Outcome Grid::runBlock(size_t slot, unsigned rounds) {
  Block &block = *slots_[slot];
  enter(slot);
  Outcome outcome = Outcome::kStuck;
  uintptr_t before = 0;
  for (unsigned round = 0, idle = 0; idle < rounds && round < std::max(rounds, kBusyRounds); round++) {
    const unsigned live = block.liveThreads();
    const bool seesChange = block.retrySpinners();
    if (block.run()) {
      history_.endBlock();
      return Outcome::kEnded;
    }
    if (history_.isPaused()) return Outcome::kMoved;
    // A loop that walks through memory is at work, though it reads one flag again and again.
    const uintptr_t position = log().position();
    const bool moved = seesChange || block.liveThreads() != live || (round > 1 && position != before);
    before = position;
    idle = moved ? 0 : idle + 1;
    if (moved) outcome = Outcome::kMoved;
  }
  return outcome;
}

void Grid::enter(size_t slot) {
  if (slot == entered_) return;
  entered_ = slot;
  history_.switchTo(slot);
  log().ignored = {slots_[slot]->memory(), {uintptr_t(&arguments_), uintptr_t(&arguments_ + 1)}};
}

void Grid::listWaits() {
  std::vector<Poll> polls;
  for (const size_t slot : resident_) slots_[slot]->listSpinners(polls);
  std::stable_sort(polls.begin(), polls.end(), [](const Poll &a, const Poll &b) { return a.address < b.address; });
  for (size_t i = 0; i < polls.size(); i++) {
    if (i == 0 || polls[i].address != polls[i - 1].address) history_.waitFor(polls[i].site, polls[i].address, polls[i].size);
  }
}

void failLaunch(const char *reason) { runningGrid->fail(kLaunchFailure, reason); }

}  // namespace streamsim

using namespace streamsim;

void streamsimLogAccess(streamsimRun *run, uintptr_t key, uintptr_t address, uintptr_t size) {
  runningGrid->log().addTo(*run, key, address, size);
}

void streamsimBeforeAtomic(streamsimThread *thread, streamsimRun *run, const char *site, uintptr_t address, unsigned size, unsigned how) {
  Block &block = blockOf(thread);
  const bool isShared = block.isInSharedSpace(address);
  KernelThread &own = *static_cast<KernelThread *>(thread);
  if ((address & (size - 1)) != 0) streamsimMisaligned(site, address);
  // An access to a bad address must be in the log before it faults.
  if (!isShared) noteAtomic(own, *run, site, address, size, how);
  if ((how & streamsimLoads) == 0) return;
  const bool hasWaited = block.poll(own, site, address, size);
  if (hasWaited && !isShared) noteAtomic(own, *run, site, address, size, how);
}

void streamsimMisaligned(const char *site, uintptr_t address) { runningGrid->failIfGPUWould(site, address); }

void streamsimFence(streamsimThread * /*thread*/, unsigned how) { runningGrid->history().fence(how); }
