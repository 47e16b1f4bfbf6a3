// A running kernel. Its blocks run one after another, unless one spins: the next then starts beside it. See waves.h too.
#pragma once

#include <setjmp.h>

#include <memory>

#include "block.h"
#include "kernel_history.h"
#include "thread.h"

namespace streamsim {

class Grid {
 public:
  Grid();

  // Returns the grid that the calling thread is running.
  static Grid &running();

  void start(const ss_kernel &launch, const void *arguments);
  // Runs what it can of a kernel that has just been started, on all cores.
  void runFirstBlocksInWaves();
  // Runs some blocks for a wave, and reports whether they have all ended. Their accesses stay in the log.
  bool runAlone(uint64_t first, uint64_t end);
  // Runs until the kernel has ended, pauses, or can only spin. It first spins for about so many loads.
  void run(unsigned patience, ss_kernel_result &result);
  [[noreturn]] void fail(int code, const char *reason);
  [[noreturn]] void failAt(uintptr_t badAddress);
  void failIfGPUWould(const char *site, uintptr_t misaligned);

  AccessLog &log() { return thread_.log; }
  KernelHistory &history() { return history_; }

 private:
  enum class Outcome { kEnded, kMoved, kStuck };

  Outcome runBlocks(unsigned rounds);
  Outcome runBlock(size_t slot, unsigned rounds);
  void runUntilOneSpins();
  bool startBlock();
  void enter(size_t slot);
  void listWaits();

  struct alignas(256) Arguments {
    char bytes[32 << 10];
  } arguments_ = {};
  Thread thread_;
  KernelHistory history_{thread_.log};
  ss_kernel launch_ = {};
  const streamsimKernel *kernel_ = nullptr;

  std::vector<std::unique_ptr<Block>> slots_;
  std::vector<size_t> resident_, idle_;  // slots; the idle ones are prepared for this kernel
  size_t prepared_ = 0, entered_ = 0;
  uint64_t nextBlock_ = 0, blockCount_ = 0;

  ss_kernel_result *result_ = nullptr;
  jmp_buf abandon_ = {};
};

// Keeps the next kernel from reusing what those so far have allocated.
void keepKernelHeap();

}  // namespace streamsim
