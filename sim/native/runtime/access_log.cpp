#include "access_log.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace streamsim {
namespace {

// A page that an instruction touched in more pieces than this is fragmented.
constexpr int kFewRuns = 8;

// It may stop once it has counted enough.
int countRuns(const AccessLog::Bitmap &bits, int enough = AccessLog::kPage) {
  int runs = 0;
  uint64_t carry = 0;
  for (uint64_t word : bits) {
    if (uint64_t starts = word & ~(word << 1 | carry)) {
      runs += __builtin_popcountll(starts);
      if (runs >= enough) break;
    }
    carry = word >> 63;
  }
  return runs;
}

bool isFragmented(const AccessLog::Bitmap &bits) { return countRuns(bits, kFewRuns + 1) > kFewRuns; }

// Returns the first position at or after from whose bit has the value, or the bitmap's length.
template <class Bitmap>
size_t findBit(const Bitmap &bits, size_t from, bool value) {
  for (size_t i = from / 64; i < bits.size(); i++) {
    uint64_t word = value ? bits[i] : ~bits[i];
    if (i == from / 64) word &= ~0ull << from % 64;
    if (word) return i * 64 + __builtin_ctzll(word);
  }
  return bits.size() * 64;
}

template <class Bitmap>
size_t afterLastBit(const Bitmap &bits) {
  size_t i = bits.size() - 1;
  while (!bits[i]) i--;
  return i * 64 + 64 - __builtin_clzll(bits[i]);
}

// Sets the bits from begin up to end, which is greater.
inline void setBits(AccessLog::Bitmap &bits, size_t begin, size_t end) {
  const size_t first = begin / 64, last = (end - 1) / 64;
  const uint64_t head = ~0ull << begin % 64, tail = ~0ull >> (63 - (end - 1) % 64);
  if (first == last) {
    bits[first] |= head & tail;
    return;
  }
  bits[first] |= head;
  std::fill(&bits[first + 1], &bits[last], ~0ull);
  bits[last] |= tail;
}

// Calls visit with each page's number, and the offsets at which the span begins and ends there.
template <class Visit>
void splitByPage(Span span, Visit visit) {
  constexpr size_t kPage = AccessLog::kPage;
  for (uintptr_t at = span.begin; at < span.end;) {
    const size_t size = std::min<size_t>(span.end - at, kPage - at % kPage);
    visit(at / kPage, at % kPage, at % kPage + size);
    at += size;
  }
}

}  // namespace

void coalesce(std::vector<ss_range> &ranges, size_t first) {
  std::sort(ranges.begin() + first, ranges.end(), [](const ss_range &a, const ss_range &b) {
    return std::make_tuple(a.kind, instructionOf(a.pc), a.pc, a.begin) <
           std::make_tuple(b.kind, instructionOf(b.pc), b.pc, b.begin);
  });
  size_t kept = first;
  for (size_t i = first; i < ranges.size(); i++) {
    ss_range *last = kept > first ? &ranges[kept - 1] : nullptr;
    if (last && last->kind == ranges[i].kind && last->pc == ranges[i].pc && ranges[i].begin <= last->end) {
      last->end = std::max(last->end, ranges[i].end);
      last->rounded |= ranges[i].rounded;
    } else {
      ranges[kept++] = ranges[i];
    }
  }
  ranges.resize(kept);
}

const Span *AccessLog::ignoredAt(uintptr_t address) const {
  for (const Span &span : ignored) {
    if (span.begin <= address && address < span.end) return &span;
  }
  return nullptr;
}

void AccessLog::add(uintptr_t begin, size_t size, int kind, uintptr_t place) {
  uintptr_t pc = instructionOf(place);
  add(open_[slot(kind, pc)], site(kind, pc), site(kind, place), begin, size);
}

void AccessLog::addTo(streamsimRun &run, uintptr_t key, uintptr_t begin, size_t size) {
  int kind = key % 4;
  add(run, key, site(kind, pcOf(reinterpret_cast<const char *>(key - kind))), begin, size);
}

uintptr_t AccessLog::position() const {
  uintptr_t sum = 0;
  for (const Open *open : used_) sum += open->end;
  return sum;
}

inline void AccessLog::add(Open &open, uintptr_t key, uintptr_t label, uintptr_t begin, size_t size) {
  uintptr_t end = begin + size;
  if (open.label == label && begin <= open.end && end >= open.begin && !ignoredAt(open.begin)) {
    open.begin = std::min(open.begin, begin);
    open.end = std::max(open.end, end);
    return;
  }
  if (open.key) {
    leave(open);
  } else {
    used_.push_back(&open);
  }
  if (open.label != label) spillCombs(open);
  // The whole span is then a hit. It stops short, so that it cannot extend into its neighbour.
  if (const Span *span = ignoredAt(begin)) begin = span->begin, end = span->end - 1;
  open = {key, begin, end, open.growing, label};
}

// Makes the open range the second tooth of the growing comb, or the first of a new one.
void AccessLog::leave(Open &open) {
  if (ignoredAt(open.begin)) return;
  Comb &comb = open.growing;
  if (comb.width == open.end - open.begin && !comb.stride && open.begin > comb.first) {
    comb.stride = open.begin - comb.first;
    comb.last = open.begin;
    return;
  }
  finishComb(open);
  comb = {open.begin, open.begin, 0, open.end - open.begin};
}

void AccessLog::finishComb(Open &open) {
  Comb &old = finished_[&open - open_], comb = std::exchange(open.growing, {});
  if (old.width && old.stride == comb.stride && old.last - old.first == comb.last - comb.first &&
      old.first <= comb.first && comb.first <= old.first + old.width) {
    old.width = std::max(old.width, comb.first - old.first + comb.width);
  } else {
    spill(open.label, std::exchange(old, comb));
  }
}

void AccessLog::spillCombs(Open &open) {
  spill(open.label, std::exchange(open.growing, {}));
  spill(open.label, std::exchange(finished_[&open - open_], {}));
}

std::vector<AccessLog::Page> AccessLog::resetTable(size_t size) {
  std::vector<Page> pages(size);
  pages.swap(table_);
  mask_ = size - 1;
  shift_ = __builtin_clzll(mask_);
  pages.erase(std::remove_if(pages.begin(), pages.end(), [](const Page &p) { return !p.bits; }), pages.end());
  return pages;
}

AccessLog::Bitmap &AccessLog::bitmap(uintptr_t site, uintptr_t number) {
  if (Bitmap *bits = find(site, number).bits) return *bits;
  if (bitmaps_ >= table_.size() / 4) {
    for (const Page &page : resetTable(2 * table_.size())) find(page.site, page.number) = page;
  }
  if (bitmaps_ == chunks_.size() * kChunk) chunks_.emplace_back(new Bitmap[kChunk]);
  Bitmap &bits = chunks_.back()[bitmaps_++ % kChunk] = {};
  find(site, number) = {site, number, &bits};
  return bits;
}

void AccessLog::spill(uintptr_t site, const Comb &comb) {
  if (!comb.width) return;
  if (!comb.stride || comb.width >= comb.stride) return spill(site, Span{comb.first, comb.last + comb.width});
  for (uintptr_t tooth = comb.first; tooth <= comb.last;) {
    const uintptr_t page = tooth / kPage * kPage;
    if (comb.stride >= kPage || tooth + comb.width > page + kPage || ignoredAt(tooth)) {
      spill(site, Span{tooth, tooth + comb.width});
      tooth += comb.stride;
      continue;
    }
    Bitmap &bits = bitmap(site, page / kPage);
    for (; tooth <= comb.last && tooth + comb.width <= page + kPage; tooth += comb.stride) {
      setBits(bits, tooth - page, tooth - page + comb.width);
    }
  }
}

void AccessLog::spill(uintptr_t site, Span span) {
  if (ignoredAt(span.begin)) return;
  splitByPage(span, [&](uintptr_t number, uint32_t begin, uint32_t end) {
    __builtin_prefetch(&table_[home(site, number)]);
    pieces_.push_back({{site, number, nullptr}, begin, end});
    if (pieces_.size() == kPieces) setPieces();
  });
}

// A scattered access misses the cache in the table and in its bitmap. In a batch, those misses overlap.
void AccessLog::setPieces() {
  for (Piece &piece : pieces_) {
    piece.page.bits = &bitmap(piece.page.site, piece.page.number);
    __builtin_prefetch(piece.page.bits->data() + piece.begin / 64, 1);
  }
  for (const Piece &piece : pieces_) setBits(*piece.page.bits, piece.begin, piece.end);
  pieces_.clear();
}

void AccessLog::closeRuns() {
  for (Open *open : used_) {
    if (!ignoredAt(open->begin)) closed_.push_back({open->begin, open->end, open->label / 4, int(open->key % 4), false});
    spillCombs(*open);
    open->key = open->label = 0;
  }
  used_.clear();
  setPieces();
}

void AccessLog::drain(std::vector<ss_range> &ranges, size_t limit) {
  size_t first = ranges.size();
  closeRuns();
  ranges.insert(ranges.end(), closed_.begin(), closed_.end());
  closed_.clear();
  if (bitmaps_) drainPages(ranges, limit);
  auto isIgnored = [this](const ss_range &range) { return ignoredAt(range.begin); };
  ranges.erase(std::remove_if(ranges.begin() + first, ranges.end(), isIgnored), ranges.end());
  coalesce(ranges, first);
}

void AccessLog::forEachPage(const std::function<void(int, uintptr_t, const Bitmap &)> &visit) {
  closeRuns();
  for (const ss_range &range : closed_) {
    splitByPage({range.begin, range.end}, [&](uintptr_t number, size_t begin, size_t end) {
      Bitmap bits = {};
      setBits(bits, begin, end);
      visit(range.kind, number, bits);
    });
  }
  for (const Page &page : table_) {
    if (page.bits) visit(int(page.site % 4), page.number, *page.bits);
  }
}

void AccessLog::absorb(AccessLog &other) {
  other.closeRuns();
  closed_.insert(closed_.end(), other.closed_.begin(), other.closed_.end());
  for (const Page &page : other.table_) {
    if (page.bits) join(bitmap(page.site, page.number), *page.bits);
  }
  other.clear();
}

void AccessLog::clear() {
  closeRuns();
  closed_.clear();
  if (bitmaps_) resetTable(kFirstTable);
  dropBitmaps();
}

void AccessLog::dropBitmaps() {
  bitmaps_ = 0;
  if (chunks_.size() > 1) chunks_.resize(1);
}

// Afterwards a page's bitmap is complete, and only whole pages are in ranges.
void AccessLog::normalise() {
  closeRuns();
  coalesce(closed_, 0);
  for (ss_range range : std::exchange(closed_, {})) {
    const uintptr_t own = site(range.kind, range.pc);
    splitByPage({range.begin, range.end}, [&](uintptr_t number, size_t begin, size_t end) {
      if (end - begin < kPage || find(own, number).bits) setBits(bitmap(own, number), begin, end);
    });
    range.begin = (range.begin + kPage - 1) / kPage * kPage;
    range.end = range.end / kPage * kPage;
    if (range.begin < range.end) closed_.push_back(range);
  }
}

void AccessLog::close(size_t limit) {
  std::vector<ss_range> ranges = std::exchange(closed_, {});
  drain(ranges, limit);
  closed_ = std::move(ranges);
}

void AccessLog::drainPages(std::vector<ss_range> &ranges, size_t limit) {
  std::vector<Page> pages = resetTable(kFirstTable);
  auto group = [](const Page &p) { return std::make_pair(p.site % 4, p.number); };
  std::sort(pages.begin(), pages.end(), [&](const Page &a, const Page &b) {
    return std::make_pair(group(a), a.site) < std::make_pair(group(b), b.site);
  });
  auto emit = [&](const Page &p, size_t begin, size_t end, bool rounded) {
    ranges.push_back({p.number * kPage + begin, p.number * kPage + end, p.site / 4, int(p.site % 4), rounded});
  };

  // Instructions that each fragment a page, as those for x, y and z of an array of points do, often
  // cover it together. They are merged under the first of them, which keeps the bytes exact and the
  // ranges few, at the price of a report that may name a neighbouring line.
  const Page *fragmented = nullptr;
  for (const Page &page : pages) {
    if (!isFragmented(*page.bits)) continue;
    if (!fragmented || group(*fragmented) != group(page)) {
      fragmented = &page;
      continue;
    }
    // Each instruction keeps a range, so that a replay takes the same steps wherever its pages fall.
    size_t at = findBit(*page.bits, 0, true);
    emit(page, at, findBit(*page.bits, at, false), false);
    join(*fragmented->bits, *page.bits);
    *page.bits = {};
  }

  size_t fragments = 0;
  for (const Page &page : pages) {
    if (int runs = countRuns(*page.bits); runs > kFewRuns) fragments += runs;
  }
  for (const Page &page : pages) {
    const Bitmap &bits = *page.bits;
    size_t at = findBit(bits, 0, true);
    if (fragments > limit && isFragmented(bits)) {
      emit(page, at, afterLastBit(bits), true);
      continue;
    }
    while (at < kPage) {
      size_t stop = findBit(bits, at, false);
      emit(page, at, stop, false);
      at = findBit(bits, stop, true);
    }
  }
  dropBitmaps();
}

}  // namespace streamsim
