// Runs a kernel: one block after another, and a block's threads one after another. A thread keeps
// its fiber only while it waits at a barrier, so a kernel without barriers never switches stacks.
#include <link.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

#include <algorithm>

#include "streamsim/kernel_abi.h"
#include "thread.h"

#define DEFINE(name) \
  __attribute__((visibility("default"))) unsigned streamsim_##name##_x, streamsim_##name##_y, streamsim_##name##_z;
extern "C" {
STREAMSIM_COORDINATES(DEFINE)
}
#define SET(name, nx, ny, nz) (streamsim_##name##_x = nx, streamsim_##name##_y = ny, streamsim_##name##_z = nz)

namespace streamsim {
namespace {

constexpr unsigned kMaxThreads = 1024, kWarp = 32;
constexpr size_t kStack = 576 << 10;  // CUDA allows a thread 512 KiB of local memory
constexpr size_t kGuard = 64 << 10, kShared = 192 << 10, kClosure = 64 << 10;
static_assert(kShared >= kMaxSharedOptIn);
constexpr size_t kArena = kShared + kClosure + kMaxThreads * (kGuard + kStack);
constexpr size_t kHeap = 16ull << 30, kHeapHeader = 16, kHeapStep = 1 << 20;
constexpr int kLaunchFailure = 719;

struct Fiber {
  enum State { kIdle, kReady, kAtBlockBarrier, kAtWarpBarrier };

  jmp_buf context;
  bool started = false;
  State state = kIdle;
  unsigned thread = 0, mask = 0, present = 0;
  uint64_t value = 0;
};

// The engine runs one kernel at a time, so there is one of everything.
class Grid {
 public:
  Grid();
  void run(const ss_kernel &kernel, const void *closure, ss_kernel_result &result);
  [[noreturn]] void fail(int code, const char *reason);

  int syncBlock(int vote, int *live);
  const uint64_t *syncWarp(unsigned mask, uint64_t value, unsigned *present);
  void *shared() { return arena_; }
  void *allocate(size_t size);
  void free(void *block, uintptr_t pc);

 private:
  void ignorePrivateMemory();
  void runBlock();
  [[noreturn]] void runThreads();
  void resume(Fiber &fiber);
  void park(Fiber::State state);
  bool releaseWarps();
  void releaseBlock();
  void *closure() { return arena_ + kShared; }

  Thread thread_;
  char *arena_;
  uintptr_t heap_ = 0, heapAtLaunch_ = 0, heapPeak_ = 0;  // the first free byte: now, at the launch, and at most
  uintptr_t heapOpen_ = 0;                                // the end of what is writable
  const ss_kernel *kernel_ = nullptr;
  ss_kernel_result *result_ = nullptr;
  jmp_buf scheduler_, abandon_;

  Fiber fibers_[kMaxThreads];
  Fiber *current_ = nullptr;
  unsigned threads_ = 0, next_ = 0, used_ = 0;  // in a block; the first not yet begun; fibers in use
  int votes_ = 0, voters_ = 0;
  uint64_t lanes_[kMaxThreads];  // what each thread passed to its last warp barrier
};

Grid *grid;

Grid::Grid() {
  void *memory = mmap(nullptr, kArena, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) {
    say("no address space is left for the stacks of a kernel's threads");
    abort();
  }
  arena_ = static_cast<char *>(memory);
  thread_.role = Thread::kKernel;
}

// __shared__ variables are thread-local.
int ignoreThreadLocals(dl_phdr_info *module, size_t, void *spans) {
  for (int i = 0; i < module->dlpi_phnum; i++) {
    if (module->dlpi_phdr[i].p_type != PT_TLS || !module->dlpi_tls_data) continue;
    uintptr_t begin = uintptr_t(module->dlpi_tls_data);
    static_cast<std::vector<Span> *>(spans)->push_back({begin, begin + module->dlpi_phdr[i].p_memsz});
  }
  return 0;
}

void Grid::ignorePrivateMemory() {
  thread_.log.ignored = {{uintptr_t(arena_), uintptr_t(arena_) + kArena}};
  dl_iterate_phdr(ignoreThreadLocals, &thread_.log.ignored);
}

void Grid::run(const ss_kernel &kernel, const void *arguments, ss_kernel_result &result) {
  kernel_ = &kernel;
  result_ = &result;
  heap_ = heapAtLaunch_ = heapPeak_;
  memcpy(closure(), arguments, kernel.size);
  ignorePrivateMemory();
  threads_ = kernel.block[0] * kernel.block[1] * kernel.block[2];
  SET(gridDim, kernel.grid[0], kernel.grid[1], kernel.grid[2]);
  SET(blockDim, kernel.block[0], kernel.block[1], kernel.block[2]);

  if (_setjmp(abandon_) == 0) {
    watched = &thread_;
    for (unsigned z = 0; z < kernel.grid[2]; z++) {
      for (unsigned y = 0; y < kernel.grid[1]; y++) {
        for (unsigned x = 0; x < kernel.grid[0]; x++) {
          SET(blockIdx, x, y, z);
          runBlock();
        }
      }
    }
  }
  watched = nullptr;
  thread_.ranges.clear();
  ignorePrivateMemory();  // a library that dlopen loaded gets its thread-local memory at the first use
  thread_.log.drain(thread_.ranges, runtime.max_ranges);
  result_->ranges = thread_.ranges.data();
  result_->count = thread_.ranges.size();
}

void Grid::fail(int code, const char *reason) {
  result_->fault = code;
  result_->reason = reason;
  for (Fiber &fiber : fibers_) fiber = Fiber();
  _longjmp(abandon_, 1);
}

void Grid::runBlock() {
  __atomic_store_n(&runtime.blocks, runtime.blocks + 1, __ATOMIC_RELAXED);
  next_ = used_ = 0;
  while (next_ < threads_) resume(fibers_[used_++]);
  Fiber *end = fibers_ + used_;
  while (std::any_of(fibers_, end, [](const Fiber &f) { return f.state != Fiber::kIdle; })) {
    if (!releaseWarps()) releaseBlock();
    for (Fiber *fiber = fibers_; fiber != end; fiber++) {
      if (fiber->state == Fiber::kReady) resume(*fiber);
    }
  }
}

// The body of every fiber.
void Grid::runThreads() {
  for (Fiber &self = *current_;; park(Fiber::kIdle)) {
    unsigned width = kernel_->block[0], height = kernel_->block[1];
    unsigned x = next_ % width, y = next_ / width % height, z = next_ / width / height;
    auto body = reinterpret_cast<void (*)(void *)>(kernel_->run);
    while (next_ < threads_) {
      self.thread = next_++;
      SET(threadIdx, x, y, z);
      body(closure());
      if (++x == width) {
        x = 0;
        if (++y == height) y = 0, z++;
      }
    }
  }
}

// Only a fiber's first entry pays for setcontext's system call.
void Grid::resume(Fiber &fiber) {
  current_ = &fiber;
  if (_setjmp(scheduler_)) return;
  if (fiber.started) _longjmp(fiber.context, 1);
  fiber.started = true;
  char *guard = arena_ + kShared + kClosure + (&fiber - fibers_) * (kGuard + kStack);
  mprotect(guard, kGuard, PROT_NONE);
  static ucontext_t first;
  getcontext(&first);
  first.uc_stack = {guard + kGuard, 0, kStack};
  makecontext(&first, []() noexcept { grid->runThreads(); }, 0);
  setcontext(&first);
}

void Grid::park(Fiber::State state) {
  unsigned x = streamsim_threadIdx_x, y = streamsim_threadIdx_y, z = streamsim_threadIdx_z;
  current_->state = state;
  if (_setjmp(current_->context) == 0) _longjmp(scheduler_, 1);
  SET(threadIdx, x, y, z);
}

// Threads that have returned count as having arrived, here and in releaseBlock.
bool Grid::releaseWarps() {
  unsigned live[kMaxThreads / kWarp] = {}, arrived[kMaxThreads / kWarp] = {};
  for (Fiber *f = fibers_; f != fibers_ + used_; f++) {
    if (f->state != Fiber::kIdle) live[f->thread / kWarp] |= 1u << f->thread % kWarp;
    if (f->state == Fiber::kAtWarpBarrier) arrived[f->thread / kWarp] |= 1u << f->thread % kWarp;
  }
  // A lane that waits for a wider mask has not arrived at this barrier.
  Fiber *lane[kMaxThreads];
  for (Fiber *f = fibers_; f != fibers_ + used_; f++) {
    if (f->state == Fiber::kAtWarpBarrier) lane[f->thread] = f;
  }
  bool released = false;
  for (Fiber *f = fibers_; f != fibers_ + used_; f++) {
    unsigned warp = f->thread / kWarp, needed = f->mask & live[warp];
    if (f->state != Fiber::kAtWarpBarrier || (needed & ~arrived[warp])) continue;
    bool together = true;
    for (unsigned rest = needed; rest; rest &= rest - 1) {
      together &= lane[warp * kWarp + __builtin_ctz(rest)]->mask == f->mask;
    }
    if (!together) continue;
    for (unsigned rest = needed; rest; rest &= rest - 1) {
      Fiber *member = lane[warp * kWarp + __builtin_ctz(rest)];
      member->state = Fiber::kReady;
      member->present = needed;
      lanes_[member->thread] = member->value;
      released = true;
    }
  }
  return released;
}

void Grid::releaseBlock() {
  votes_ = voters_ = 0;
  for (Fiber *f = fibers_; f != fibers_ + used_; f++) {
    if (f->state == Fiber::kAtWarpBarrier) fail(kLaunchFailure, "a warp function waits for a lane that never calls it");
    if (f->state != Fiber::kAtBlockBarrier) continue;
    f->state = Fiber::kReady;
    votes_ += f->value;
    voters_++;
  }
}

int Grid::syncBlock(int vote, int *live) {
  current_->value = vote != 0;
  park(Fiber::kAtBlockBarrier);
  if (live) *live = voters_;
  return votes_;
}

const uint64_t *Grid::syncWarp(unsigned mask, uint64_t value, unsigned *present) {
  current_->mask = mask;
  current_->value = value;
  park(Fiber::kAtWarpBarrier);
  *present = current_->present;
  // The caller's loads are instrumented, so the values must lie in memory that is ignored.
  static thread_local uint64_t values[kWarp];
  return static_cast<uint64_t *>(memcpy(values, lanes_ + current_->thread / kWarp * kWarp, sizeof values));
}

void *Grid::allocate(size_t size) {
  if (!heap_) {
    void *memory = mmap(nullptr, kHeap, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) return nullptr;
    heap_ = heapOpen_ = runtime.heap_begin = uintptr_t(memory);
    runtime.heap_end = heap_ + kHeap;
  }
  size = (std::min(size, kHeap) + kHeapHeader - 1) / kHeapHeader * kHeapHeader;
  if (size + kHeapHeader > runtime.heap_end - heap_) return nullptr;
  // Only writable memory counts against a limit on data, so the heap opens as it is used.
  if (heap_ + kHeapHeader + size > heapOpen_) {
    size_t more = (heap_ + kHeapHeader + size - heapOpen_ + kHeapStep - 1) / kHeapStep * kHeapStep;
    if (mprotect(reinterpret_cast<void *>(heapOpen_), more, PROT_READ | PROT_WRITE) != 0) return nullptr;
    heapOpen_ += more;
  }
  *reinterpret_cast<size_t *>(heap_) = size;
  heap_ += kHeapHeader + size;
  heapPeak_ = std::max(heapPeak_, heap_);
  return reinterpret_cast<void *>(heap_ - size);
}

// Only a kernel's own last block is reused. Any other would bring its history to a holder that need not follow it.
void Grid::free(void *block, uintptr_t pc) {
  uintptr_t begin = uintptr_t(block);
  if (begin < runtime.heap_begin + kHeapHeader || begin > heap_) {
    fail(kLaunchFailure, "it freed memory that no kernel allocated");
  }
  size_t size = *reinterpret_cast<size_t *>(begin - kHeapHeader);
  record(block, size, SS_WRITE, pc);
  if (begin + size == heap_ && begin > heapAtLaunch_) heap_ = begin - kHeapHeader;
}

Grid &running() {
  if (!watched || watched->role != Thread::kKernel) {
    say("host code called a function that only a kernel may call, such as __syncthreads");
    abort();
  }
  return *grid;
}

Grid &theGrid() { return *(grid ? grid : grid = new Grid); }

__attribute__((constructor)) void install() {
  failKernel = [](int code, const char *reason) { grid->fail(code, reason); };
  runtime.run_kernel = [](const ss_kernel *kernel, const void *closure, ss_kernel_result *result) {
    Unwatched engine;
    theGrid().run(*kernel, closure, *result);
  };
}

}  // namespace

void *kernelMalloc(size_t size) { return running().allocate(size); }

void kernelFree(void *block, uintptr_t pc) {
  if (block) running().free(block, pc);
}

}  // namespace streamsim

using namespace streamsim;

int streamsimSyncBlock(int vote, int *live) { return running().syncBlock(vote, live); }

const uint64_t *streamsimSyncWarp(unsigned mask, uint64_t value, unsigned *present) {
  return running().syncWarp(mask, value, present);
}

void *streamsimDynamicShared() { return theGrid().shared(); }

void streamsimTrap() { running().fail(kLaunchFailure, "it called __trap"); }
