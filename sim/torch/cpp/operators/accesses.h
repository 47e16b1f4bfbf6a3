// What a piece of work reads and writes, in the simulator's words.
#pragma once

#include "operands.h"

namespace streamsim {

// A Selection is some elements of a tensor: a strided part of it, at each of some offsets. All count in elements.
struct Selection {
  c10::SmallVector<int64_t, 6> sizes, strides;
  std::vector<int64_t> offsets;  // from the tensor's first element, in rising order
};

class Accesses {
 public:
  void add(const Operand &operand, bool write);
  void add(const Operand &operand, bool write, const Selection &selection);

  // Returns the words of a call that ends with these accesses.
  std::vector<Word> after(std::initializer_list<Word> first) const;

  // Starts to watch the pinned memory among them, once the work has been queued.
  void startWatches() const;
  bool hasPinned() const { return !pinned_.empty(); }

 private:
  struct PinnedUse {
    Word watch;
    Operand operand;
    bool write;
  };

  void add(const Operand &operand, bool write, size_t width, c10::IntArrayRef sizes, c10::IntArrayRef strides,
           c10::IntArrayRef offsets);

  c10::SmallVector<Word, 32> words_;
  std::vector<PinnedUse> pinned_;
};

// Queues work on a stream that is not capturing.
void launch(const char *name, c10::Stream stream, const Accesses &accesses, Word nanoseconds = 0);

}  // namespace streamsim
