// What a kernel has done, in the order that the driver is to check it.
#pragma once

#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "access_log.h"

namespace streamsim {

// A block publishes the accesses that come before its fence, by an atomic store after it. The address of that store is then
// a flag, and to read it atomically is to observe it. So that a flag covers no more than it should, the accesses
// that no fence follows are held back for as long as they can be.
//
// A kernel pauses before it publishes through a flag again, so that others can see the flag as it was in between.
class KernelHistory {
 public:
  explicit KernelHistory(AccessLog &log) : log_(log) {}

  void start(bool mayPublish);
  void resume();
  void finish(ss_kernel_result &result);

  // A block has a slot for as long as it runs.
  void switchTo(size_t slot);
  void endBlock();

  // Reports whether the kernel is to give way before an atomic access. It will then ask again.
  bool pausesBefore(uintptr_t address, unsigned how);
  bool isPaused() const { return isPaused_; }

  void beforeAtomic(streamsimRun &run, const char *site, uintptr_t address, unsigned size, unsigned how);
  void fence(unsigned how);
  void waitFor(const char *site, uintptr_t address, unsigned size);

 private:
  using Ranges = std::vector<ss_range>;
  struct OfBlock {
    Ranges unfenced, fenced;
    unsigned scope = 0;  // that of its latest fence, if it has had one
    bool isFenceNew = false;
    size_t covered = 0;  // It is ordered after so many of the kernel's first publications.
  };

  void drainTo(Ranges &ranges);
  void emit(Ranges &ranges);
  void emitAll();
  void emitForPause();
  void signal(int kind, const char *site, uintptr_t address, unsigned size, unsigned how);
  void observe(const char *site, uintptr_t address, unsigned size, unsigned how);
  bool publish(const char *site, uintptr_t address, unsigned size, unsigned how);
  void learnThrough(uintptr_t flag);
  void signalPublication(const char *site, uintptr_t address, unsigned size, unsigned how);

  AccessLog &log_;
  bool mayPublish_ = false, hasObserved_ = false, isPaused_ = false;
  unsigned pauses_ = 0;
  std::vector<OfBlock> blocks_;
  size_t slot_ = 0;
  Ranges unpublished_;  // of the blocks that have ended

  std::unordered_map<uintptr_t, unsigned> observed_;  // the flags, and how, since the kernel last gave way
  std::unordered_set<uintptr_t> polled_;              // since then too
  std::unordered_set<uintptr_t> newFlags_;            // since then too
  std::unordered_set<uintptr_t> published_;           // since the latest fence

  // The driver has one clock for all the blocks, and must be told where that says too much. Say that block 0 sets a, and block 1
  // then sets b. That covers both publications if block 1 has read a first, and otherwise only seems to.
  size_t publications_ = 0, beforePublisher_ = 0;  // in all, and when the present publisher began
  size_t publisher_ = SIZE_MAX;                  // its slot, while it runs
  std::unordered_map<uintptr_t, size_t> coveredBy_;  // by flag, as for a block

  Ranges ranges_;
  std::vector<ss_signal> signals_;
};

}  // namespace streamsim
