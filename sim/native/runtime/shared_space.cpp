#include "shared_space.h"

#include <stdlib.h>

#include <algorithm>

#include "thread.h"

namespace streamsim {
namespace {

std::vector<Span> &parts() {
  constexpr uintptr_t kOwnShared = 512 << 10;
  static auto *all = new std::vector<Span>{{0, kOwnShared}};
  return *all;
}

}  // namespace

const std::vector<Span> &partsOfSharedSpace() { return parts(); }

}  // namespace streamsim

using namespace streamsim;

uint32_t streamsimPlaceShared(uint32_t size, uint32_t alignment) {
  const Unwatched unwatched;
  size = roundUp(size, std::max<uint32_t>(alignment, streamsimSharedUnit));
  const uintptr_t begin = parts().back().end + kSharedGuard, end = begin + roundUp(size, kSharedGuard);
  if (end + kSharedGuard > streamsimSharedSize) {
    say("the program's device functions have too many shared variables");
    abort();
  }
  parts().push_back({begin, end});
  return uint32_t(end - size);
}
