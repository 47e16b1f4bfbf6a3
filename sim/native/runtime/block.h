// One block of a running kernel. Its threads run one at a time, and a warp goes on for as long as it can. A thread
// keeps a stack only while it waits, so a kernel that never waits never switches stacks.
#pragma once

#include <array>
#include <vector>

#include "access_log.h"
#include "streamsim/kernel_abi.h"

namespace streamsim {

constexpr unsigned kWarpSize = 32, kMaxWarps = 32, kBarriers = 16, kTileBarriers = kMaxWarps;

// A Poll is what a thread last saw at an address that it reads atomically.
struct Poll {
  uintptr_t address;
  uint64_t value;
  uint32_t size, repeats;
  const char *site;

  bool isStale() const;
};

struct KernelThread : streamsimThread {
  char *stack;

  // What it gave to a warp operation, beside its value.
  streamsimWarpOperation operation;
  uint32_t mask, source;

  const Poll *awaited;  // while it spins
  bool hasPolled;
};

class Block : public streamsimBlock {
 public:
  // A block without guards between its stacks needs few mappings, of which a process has a limited number.
  explicit Block(bool hasGuards);
  ~Block();
  Block(const Block &) = delete;

  Span memory() const;
  bool isInSharedSpace(uintptr_t address) const;
  void prepare(const streamsimKernel &kernel, const ss_kernel &launch, const char *arguments, streamsimRun *log);
  void begin(uint64_t number);

  // Runs the threads until each has ended or is stuck behind one that spins, or until one pauses. It reports whether all have ended.
  bool run();
  // Lets the threads that spin go round again, and reports whether any will see a change.
  bool retrySpinners();
  void listSpinners(std::vector<Poll> &polls) const;
  unsigned liveThreads() const { return live_; }

  // These are called by the running thread.
  void *arriveAtBarrier(KernelThread &thread, unsigned id, unsigned expected, bool vote, bool waits);
  void *arriveInWarp(KernelThread &thread);
  uint32_t tally(unsigned id) const;
  uint32_t activeLanes(KernelThread &thread, const char *site);
  // Comes before an atomic read, and reports whether others have run meanwhile.
  bool poll(KernelThread &thread, const char *site, uintptr_t address, unsigned size);
  // Returns to the caller of run, with every thread left as it is.
  void pause(KernelThread &thread);
  [[noreturn]] void exitThread(KernelThread &thread);

 private:
  // Each field has a bit for each lane.
  struct Warp {
    uint32_t live, ready, meeting, gathering, spinning;
  };
  struct Barrier {
    unsigned expected, arrived, yes;
    uint32_t tally;  // of the last time that it was full
    std::array<uint32_t, kMaxWarps> waiting;
  };
  static constexpr unsigned kPolls = 4;

  [[noreturn]] static void runThreads();
  KernelThread *next();
  unsigned firstWarp() const { return backwards_ ? warpCount_ - 1 : 0; }
  bool findReadyWarp();
  void *placeOf(KernelThread *thread);
  void *placeAfter(KernelThread &thread);
  void wait(KernelThread &thread);
  void end(KernelThread &thread);
  char *takeStack();
  void layOutSharedMemory(const streamsimKernel &kernel);

  void releaseIfFull(Barrier &barrier);
  void completeIfMet(unsigned warp, uint32_t mask);
  void releaseGathered(unsigned warp);

  char *memory_;
  const bool hasGuards_;
  unsigned openStacks_ = 0;
  size_t openParts_ = 0;  // of the shared space
  std::vector<char *> freeStacks_;

  const streamsimKernel *kernel_ = nullptr;
  const char *arguments_ = nullptr;
  unsigned threadCount_ = 0, warpCount_ = 0, live_ = 0, warp_ = 0;
  bool backwards_ = false;
  uint64_t usedBarriers_ = 0;
  void *scheduler_ = nullptr;  // the place of the stack that called run
  KernelThread *starting_ = nullptr;

  std::array<Warp, kMaxWarps> warps_ = {};
  std::array<Barrier, kBarriers + kTileBarriers> barriers_ = {};
  std::vector<KernelThread> threads_;
  std::vector<std::array<Poll, kPolls>> polls_;
};

inline Block &blockOf(streamsimThread *thread) { return *static_cast<Block *>(thread->block); }

// Reports whether a kernel's blocks and threads are to run from the last to the first.
bool runsBackwards(const streamsimKernel &kernel);

// Ends the running kernel with a device fault.
[[noreturn]] void failLaunch(const char *reason);

}  // namespace streamsim
