#include "stacks.h"

#include <unwind.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <vector>

#include "thread.h"

namespace streamsim {

// A Frame is what a frame pointer points to. Code that keeps none leaves anything in the
// register, so a walk stays within the thread's stack, and the engine drops what follows such code.
struct Stacks::Frame {
  const Frame *outer;
  uintptr_t pc;

  const Frame *next(Span stack) const {
    const auto address = uintptr_t(outer);
    const bool sound = outer > this && address + sizeof(Frame) <= stack.end && address % alignof(Frame) == 0;
    return sound ? outer : nullptr;
  }

  // Returns the frame, among the runtime's own, of the call that returns to an address.
  const Frame *returningTo(uintptr_t address, Span stack) const {
    constexpr int kRuntimeDepth = 12;
    const Frame *frame = uintptr_t(this) >= stack.begin && uintptr_t(this) < stack.end ? this : nullptr;
    for (int depth = 0; frame && depth < kRuntimeDepth; depth++, frame = frame->next(stack)) {
      if (frame->pc == address) return frame;
    }
    return nullptr;
  }
};

namespace {

constexpr size_t kMaxFrames = 64;
constexpr unsigned kMaxWalks = 32;
// An AccessLog needs the top two bits of a place.
constexpr uintptr_t kMaxPerInstruction = (uintptr_t{1} << (62 - SS_STACK_SHIFT)) - 1;
// A recursion can make stacks without end. Those past the limit are known by their instruction alone.
constexpr size_t kMaxStacks = 1 << 18;

// A Table gives each stack of the process its place.
struct Table {
  std::mutex lock;
  std::unordered_map<uint64_t, uintptr_t> places;   // by hash
  std::unordered_map<uintptr_t, uintptr_t> counts;  // by instruction
  std::vector<uintptr_t> news;                      // as goStacks takes them
};

std::atomic<bool> hasNews;
__thread const Bridge *latestBridge __attribute__((tls_model("initial-exec")));

// It is never destroyed, since threads may outlive the program's destructors.
Table &table() {
  static auto *shared = new Table;
  return *shared;
}

uintptr_t placeOf(uint64_t hash, const uintptr_t *pcs, size_t depth) {
  Table &t = table();
  const std::lock_guard<std::mutex> held(t.lock);
  const auto known = t.places.find(hash);
  if (known != t.places.end()) return known->second;
  uintptr_t &count = t.counts[pcs[0]];
  if (count == kMaxPerInstruction || t.places.size() == kMaxStacks) return pcs[0];
  const uintptr_t place = pcs[0] | ++count << SS_STACK_SHIFT;
  t.places[hash] = place;
  t.news.insert(t.news.end(), {place, depth - 1});
  t.news.insert(t.news.end(), pcs + 1, pcs + depth);
  hasNews = true;
  return place;
}

bool wantsStack(uintptr_t pc) { return runtime.instrumented && !runtime.no_stacks && pc == instructionOf(pc); }

}  // namespace

Bridge::Bridge(const void *inner, const void *outer) : inner_(inner), outer_(outer), earlier_(latestBridge) {
  latestBridge = this;
}

Bridge::~Bridge() { latestBridge = earlier_; }

const void *Bridge::from(const void *frame) {
  const Bridge *bridge = latestBridge;
  while (bridge && bridge->inner_ != frame) bridge = bridge->earlier_;
  return bridge ? bridge->outer_ : nullptr;
}

uintptr_t Stacks::walk(const Frame *innermost) {
  const Span stack = ownStack();
  uintptr_t pcs[kMaxFrames];
  size_t depth = 0;
  for (const Frame *frame = innermost; frame && depth < kMaxFrames; frame = frame->next(stack)) {
    const void *across = Bridge::from(frame->outer);
    if (across) frame = static_cast<const Frame *>(across);
    pcs[depth++] = frame->pc;
  }
  return placeOfStack(pcs, depth);
}

uintptr_t Stacks::placeOfStack(const uintptr_t *pcs, size_t depth) {
  uint64_t hash = 0;
  for (size_t i = 0; i < depth; i++) hash = (hash ^ hash >> 29 ^ pcs[i]) * 0x9e3779b97f4a7c15;
  const auto known = places_.find(hash);
  if (known != places_.end()) return known->second;
  const uintptr_t place = placeOf(hash, pcs, depth);
  if (place != pcs[0]) places_[hash] = place;
  return place;
}

uintptr_t Stacks::ofCall(uintptr_t pc) {
  if (!wantsStack(pc)) return pc;
  const Frame *frame = static_cast<const Frame *>(__builtin_frame_address(0))->returningTo(pc, ownStack());
  return frame ? walk(frame) : pc;
}

// The C between here and Go may keep no frame pointers. The unwinder knows that code, and stops at Go's, which keeps them.
uintptr_t Stacks::ofCallFromGo(ss_caller &from, uintptr_t pc) {
#ifdef __x86_64__
  constexpr int kFramePointer = 6;
#else
  constexpr int kFramePointer = 29;
#endif
  if (!wantsStack(pc)) return pc;
  struct Walk {
    uintptr_t pcs[kMaxFrames];
    size_t depth;
    uintptr_t frame;
  } walk = {{pc}, 0, 0};
  _Unwind_Backtrace(
      [](_Unwind_Context *context, void *pointer) {
        Walk &found = *static_cast<Walk *>(pointer);
        const uintptr_t address = _Unwind_GetIP(context);
        if (address == 0 || (found.depth == 0 && address != found.pcs[0])) return _URC_NO_REASON;
        found.pcs[found.depth++] = address;
        found.frame = _Unwind_GetGR(context, kFramePointer);
        return found.depth < kMaxFrames - SS_GO_CALLERS ? _URC_NO_REASON : _URC_END_OF_STACK;
      },
      &walk);
  if (walk.depth == 0) return pc;
  std::array<uintptr_t, SS_GO_CALLERS> callers = {};
  const int count = ask(from, goCallersInGo, walk.frame, &callers);
  std::copy_n(callers.begin(), count, walk.pcs + walk.depth);
  return placeOfStack(walk.pcs, walk.depth + count);
}

uintptr_t Stacks::ofAccess(uintptr_t pc) {
  if (!opened || !wantsStack(pc)) return pc;
  const Span stack = ownStack();
  const Frame *frame = static_cast<const Frame *>(__builtin_frame_address(0))->returningTo(pc, stack);
  const Frame *outer = frame ? frame->next(stack) : nullptr;
  if (!outer) return pc;
  Recent &recent = recent_[pc / 8 % recent_.size()];
  if (recent.pc != pc || recent.flushes != flushes_) recent = {pc, 0, 0, flushes_, 0};
  if (recent.walks == kMaxWalks) return outer->pc == recent.caller ? recent.place : pc;
  recent = {pc, outer->pc, walk(frame), flushes_, recent.walks + 1};
  return recent.place;
}

void announceStacks(ss_caller &from) {
  if (!hasNews || !opened) return;
  Table &t = table();
  const std::lock_guard<std::mutex> held(t.lock);
  if (!t.news.empty()) post(from, goStacks, bytesOf(t.news));
  t.news.clear();
  hasNews = false;
}

}  // namespace streamsim
