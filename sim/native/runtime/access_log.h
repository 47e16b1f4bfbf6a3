#pragma once

#include <array>
#include <functional>
#include <memory>
#include <vector>

#include "abi.h"
#include "stacks.h"
#include "streamsim/kernel_abi.h"

namespace streamsim {

struct Span {
  uintptr_t begin, end;
};

// Sorts the ranges from first on, and joins those of one instruction that meet.
void coalesce(std::vector<ss_range> &ranges, size_t first);

// A kernel's instruction is known by its site, which stands in for the call that a pc returns to.
inline uintptr_t pcOf(const char *site) { return uintptr_t(site) + 1; }

// An AccessLog merges the loads and stores between two synchronisations into few ranges, since a
// call into the engine costs as much as fifty accesses. Each instruction extends one open range.
// Ranges that it leaves at even intervals form a comb, and the combs of neighbouring threads merge.
// What is left goes to bitmaps. So memory follows the bytes touched, not the accesses.
class AccessLog {
 public:
  static constexpr size_t kPage = streamsimPage;
  // It has a bit for each byte of a page.
  using Bitmap = std::array<uint64_t, kPage / 64>;

  static void join(Bitmap &into, const Bitmap &bits) {
    for (size_t i = 0; i < into.size(); i++) into[i] |= bits[i];
  }

  // The common case. If it returns false, call jump.
  __attribute__((always_inline)) bool extend(uintptr_t begin, size_t size, int kind, uintptr_t pc) {
    Open &open = open_[slot(kind, pc)];
    if (open.key != site(kind, pc)) return false;
    if (__builtin_expect(begin == open.end, 1)) {
      open.end = begin + size;
      return true;
    }
    return begin >= open.begin && begin + size <= open.end;
  }

  // The next most common, that of a strided loop. It allocates nothing. If it returns false, call add.
  __attribute__((always_inline)) bool jump(uintptr_t begin, size_t size, int kind, uintptr_t pc) {
    Open &open = open_[slot(kind, pc)];
    Comb &comb = open.growing;
    if (open.key != site(kind, pc) || open.begin != comb.last + comb.stride || open.end - open.begin != comb.width) {
      return false;
    }
    comb.last = open.begin;
    open.begin = begin;
    open.end = begin + size;
    return true;
  }

  // The two above count an access as coming from the place of its instruction's latest add.
  void add(uintptr_t begin, size_t size, int kind, uintptr_t place);

  // A kernel's instructions have their slots from the translator, and do the common cases themselves.
  streamsimRun *runs() { return open_; }
  void addTo(streamsimRun &run, uintptr_t key, uintptr_t begin, size_t size);

  // Returns a number that changes as the instructions move through memory.
  uintptr_t position() const;

  // Appends what was logged to ranges, and empties the log. If exact ranges would
  // number more than limit, those of each fragmented page are rounded to one.
  void drain(std::vector<ss_range> &ranges, size_t limit);

  // Makes the next access of every instruction come to add. What was logged is kept.
  void close(size_t limit);

  // Gives the bytes that each instruction has touched in each page, perhaps in several pieces.
  void forEachPage(const std::function<void(int kind, uintptr_t number, const Bitmap &)> &visit);

  // Takes over all that another has logged.
  void absorb(AccessLog &other);
  void clear();

  // Makes what drain gives depend only on the bytes that each instruction has touched, and not on the order.
  void normalise();

  // Returns the size of the ranges that are still growing.
  size_t openBytes() const {
    size_t bytes = 0;
    for (const Open *open : used_) bytes += open->end - open->begin;
    return bytes;
  }

  // Memory that is private to the running code, whose accesses are dropped, also those logged before it was added.
  std::vector<Span> ignored;

 private:
  static constexpr size_t kSlots = 1024, kFirstTable = 64, kChunk = 512, kPieces = 64;

  // The ranges of width bytes at first, first + stride... up to last. It is empty if width is 0.
  using Comb = streamsimRun::streamsimComb;
  // Its label is its site, with the stack.
  using Open = streamsimRun;
  // The bytes of one page that one instruction touched.
  struct Page {
    uintptr_t site, number;
    Bitmap *bits;
  };

  // Some bytes of a page that are yet to be set in its bitmap.
  struct Piece {
    Page page;
    uint32_t begin, end;
  };

  static uintptr_t site(int kind, uintptr_t pc) { return pc * 4 + kind; }
  // Calls are at least 8 bytes apart, so the instructions of one loop never share a slot.
  static size_t slot(int kind, uintptr_t pc) { return (pc / 8 + kind * (kSlots / 4)) % kSlots; }

  size_t home(uintptr_t site, uintptr_t number) const { return (site ^ number << 20) * 0x9e3779b97f4a7c15 >> shift_; }

  // Returns the page's entry in the hash table, or the empty one where it belongs.
  Page &find(uintptr_t site, uintptr_t number) {
    for (size_t i = home(site, number);; i = (i + 1) & mask_) {
      Page &page = table_[i];
      if ((page.site == site && page.number == number) || !page.bits) return page;
    }
  }

  Bitmap &bitmap(uintptr_t site, uintptr_t number);
  std::vector<Page> resetTable(size_t size);
  const Span *ignoredAt(uintptr_t address) const;
  void add(Open &open, uintptr_t key, uintptr_t label, uintptr_t begin, size_t size);
  void leave(Open &open);
  void finishComb(Open &open);
  void spillCombs(Open &open);
  void spill(uintptr_t site, const Comb &comb);
  void spill(uintptr_t site, Span span);
  void setPieces();
  void closeRuns();
  void dropBitmaps();
  void drainPages(std::vector<ss_range> &ranges, size_t limit);

  alignas(64) Open open_[kSlots] = {};
  Comb finished_[kSlots] = {};
  std::vector<Open *> used_;
  std::vector<ss_range> closed_;
  std::vector<Page> table_{kFirstTable};
  size_t mask_ = kFirstTable - 1, shift_ = __builtin_clzll(kFirstTable - 1);
  // Bitmaps allocated one by one would spread the program's own blocks over ever more pages, each needing more.
  std::vector<std::unique_ptr<Bitmap[]>> chunks_;
  size_t bitmaps_ = 0;
  std::vector<Piece> pieces_;
};

}  // namespace streamsim
