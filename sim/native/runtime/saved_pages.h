// The pages that some blocks have written, as they were before.
#pragma once

#include <deque>
#include <unordered_map>

#include "access_log.h"

namespace streamsim {

struct SavedPage {
  uintptr_t number;
  uint64_t ticket;  // of two copies of a page, the one with the lower ticket was complete first
  const class SavedPages *owner;
  AccessLog::Bitmap written;
  char bytes[AccessLog::kPage];

  // Puts back the bytes that have been written.
  void restore() const;
};

class SavedPages {
 public:
  // Comes before a write. It reports whether there was room for its pages.
  bool save(uintptr_t address, size_t size) {
    for (uintptr_t number = address / AccessLog::kPage; number <= (address + size - 1) / AccessLog::kPage; number++) {
      if (recent_[number % kRecent] != number + 1 && !savePage(number)) return false;
    }
    return true;
  }

  // Learns from a log which of the pages' bytes have been written.
  void markWrites(AccessLog &log);
  // Reports whether so little of each page has been written that the copies cost more than the work.
  bool isWasteful() const;

  size_t size() const { return used_; }
  const SavedPage &operator[](size_t i) const { return pages_[i]; }

  // Forgets the pages, and keeps the room for some.
  void clear(size_t kept);

 private:
  static constexpr size_t kRecent = 1 << 14, kMostPages = 1 << 14;

  bool savePage(uintptr_t number);

  std::deque<SavedPage> pages_;
  size_t used_ = 0;
  std::unordered_map<uintptr_t, SavedPage *> byNumber_;
  std::array<uintptr_t, kRecent> recent_ = {};  // some of those numbers, plus 1
};

}  // namespace streamsim
