#include "waves.h"

#include <algorithm>
#include <tuple>

#include "cores.h"
#include "grid.h"
#include "saved_pages.h"

bool streamsimIsInWave;

namespace streamsim {
namespace {

constexpr uint64_t kFewestThreads = 1 << 14;
// A part's share of a wave doubles until it writes so many pages.
constexpr size_t kPagesOfPart = 1024;

// A Part is one core's share of each wave.
struct Part {
  Grid grid;
  SavedPages saved;
  bool hasEnded = false;
};

__thread Part *runningPart __attribute__((tls_model("initial-exec")));

uint64_t blocksOf(const ss_kernel &launch) { return launch.grid[0] * launch.grid[1] * launch.grid[2]; }
uint64_t threadsOfBlock(const ss_kernel &launch) { return launch.block[0] * launch.block[1] * launch.block[2]; }

bool overlap(const AccessLog::Bitmap &a, const AccessLog::Bitmap &b) {
  uint64_t common = 0;
  for (size_t i = 0; i < a.size(); i++) common |= a[i] & b[i];
  return common != 0;
}

class Waves {
 public:
  uint64_t run(const ss_kernel &launch, const void *arguments, AccessLog &log);

 private:
  bool runWave(uint64_t first, uint64_t count);
  void listPages();
  bool touchesWritesOfOthers(Part &part) const;

  std::vector<std::unique_ptr<Part>> parts_;
  std::vector<const SavedPage *> pages_;  // of all the parts, by number and then by ticket
};

uint64_t Waves::run(const ss_kernel &launch, const void *arguments, AccessLog &log) {
  while (parts_.size() < coresForKernels()) parts_.push_back(std::make_unique<Part>());
  for (const auto &part : parts_) part->grid.start(launch, arguments);
  uint64_t done = 0, share = kFewestThreads / threadsOfBlock(launch);
  for (bool goesOn = true; goesOn && done < blocksOf(launch);) {
    const uint64_t count = std::min(share * parts_.size(), blocksOf(launch) - done);
    const bool stands = runWave(done, count);
    if (stands) done += count;
    goesOn = stands;
    size_t mostPages = 0;
    for (const auto &part : parts_) {
      stands ? log.absorb(part->grid.log()) : part->grid.log().clear();
      goesOn = goesOn && !part->saved.isWasteful();
      mostPages = std::max(mostPages, part->saved.size());
      part->saved.clear(2 * kPagesOfPart);
    }
    if (mostPages < kPagesOfPart) share *= 2;
  }
  return done;
}

// Reports whether the wave stands. If not, it has been undone.
bool Waves::runWave(uint64_t first, uint64_t count) {
  const size_t parts = std::min<uint64_t>(parts_.size(), count);
  streamsimIsInWave = true;
  shareAmongCores(parts, [&](size_t i) {
    Part &part = *(runningPart = parts_[i].get());
    part.hasEnded = part.grid.runAlone(first + count * i / parts, first + count * (i + 1) / parts);
    part.saved.markWrites(part.grid.log());
  });
  streamsimIsInWave = false;

  listPages();
  const auto isSound = [this](const auto &part) { return part->hasEnded && !touchesWritesOfOthers(*part); };
  if (std::all_of(parts_.begin(), parts_.begin() + ptrdiff_t(parts), isSound)) return true;
  // Of the parts that wrote a byte, the first to have its copy has the old value, and so comes last.
  std::for_each(pages_.rbegin(), pages_.rend(), [](const SavedPage *page) { page->restore(); });
  return false;
}

void Waves::listPages() {
  pages_.clear();
  for (const auto &part : parts_) {
    for (size_t i = 0; i < part->saved.size(); i++) pages_.push_back(&part->saved[i]);
  }
  std::sort(pages_.begin(), pages_.end(),
            [](const SavedPage *a, const SavedPage *b) { return std::tie(a->number, a->ticket) < std::tie(b->number, b->ticket); });
}

bool Waves::touchesWritesOfOthers(Part &part) const {
  bool touches = false;
  part.grid.log().forEachPage([&](int /*kind*/, uintptr_t number, const AccessLog::Bitmap &bits) {
    auto page = std::partition_point(pages_.begin(), pages_.end(), [=](const SavedPage *p) { return p->number < number; });
    for (; page != pages_.end() && (*page)->number == number; ++page) {
      touches = touches || ((*page)->owner != &part.saved && overlap((*page)->written, bits));
    }
  });
  return touches;
}

}  // namespace

bool suitsWaves(const ss_kernel &launch) {
  const auto &kernel = *reinterpret_cast<const streamsimKernel *>(launch.kernel);
  return (kernel.traits & streamsimMayInteract) == 0 && !runtime.old_token && blocksOf(launch) >= kFewestThreads / threadsOfBlock(launch);
}

uint64_t runInWaves(const ss_kernel &launch, const void *arguments, AccessLog &log) {
  if (coresForKernels() == 1) return 0;
  static auto *const waves = new Waves;
  return waves->run(launch, arguments, log);
}

}  // namespace streamsim

void streamsimSaveBeforeWrite(uintptr_t address, uintptr_t size) {
  if (!streamsim::runningPart->saved.save(address, size)) streamsim::failLaunch("its wave has no room for more pages");
}
