#include "saved_pages.h"

#include <string.h>

#include <algorithm>
#include <atomic>

namespace streamsim {

void SavedPage::restore() const {
  char *page = reinterpret_cast<char *>(number * AccessLog::kPage);
  for (size_t i = 0; i < AccessLog::kPage; i++) {
    // A write that has faulted has changed nothing, and would fault again.
    if ((written[i / 64] >> i % 64 & 1) != 0 && page[i] != bytes[i]) page[i] = bytes[i];
  }
}

bool SavedPages::savePage(uintptr_t number) {
  static std::atomic<uint64_t> tickets;
  if (byNumber_.count(number) == 0) {
    if (used_ == kMostPages) return false;
    if (used_ == pages_.size()) pages_.emplace_back();
    SavedPage &page = pages_[used_];
    memcpy(page.bytes, reinterpret_cast<const void *>(number * AccessLog::kPage), AccessLog::kPage);  // It may fault.
    page.number = number;
    page.ticket = tickets++;
    page.owner = this;
    page.written = {};
    byNumber_[number] = &page;
    used_++;
  }
  recent_[number % kRecent] = number + 1;
  return true;
}

void SavedPages::markWrites(AccessLog &log) {
  log.forEachPage([this](int kind, uintptr_t number, const AccessLog::Bitmap &bits) {
    const auto found = kind == SS_WRITE ? byNumber_.find(number) : byNumber_.end();
    if (found != byNumber_.end()) AccessLog::join(found->second->written, bits);
  });
}

bool SavedPages::isWasteful() const {
  constexpr size_t kFewPages = 64, kLinesOfPage = 8;
  size_t lines = 0;  // of 64 bytes
  for (size_t i = 0; i < used_ && lines < used_ * kLinesOfPage; i++) {
    lines += std::count_if(pages_[i].written.begin(), pages_[i].written.end(), [](uint64_t word) { return word != 0; });
  }
  return used_ > kFewPages && lines < used_ * kLinesOfPage;
}

void SavedPages::clear(size_t kept) {
  while (used_ > 0) recent_[pages_[--used_].number % kRecent] = 0;
  byNumber_.clear();
  if (pages_.size() > kept) pages_.resize(kept);
}

}  // namespace streamsim
