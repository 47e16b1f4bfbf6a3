// What the C++ tells the Python that makes collectives, each of which has a number.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>

namespace streamsim {

struct CollectiveHooks {
  using Hook = std::function<bool(int64_t)>;

  static constexpr int64_t kEveryStream = -1;

  Hook streamWaits;     // The current stream now waits for the collective.
  Hook hasArrived;      // It reports whether every rank has called the collective.
  Hook finish;          // It waits for that.
  Hook finishOnStream;  // It does so for all that the stream with this id waits for.
  std::atomic<bool> anyUnfinished{false};

  // A host that waits for a stream also waits for the other ranks.
  void afterHostWaits(int64_t stream) const {
    if (anyUnfinished) finishOnStream(stream);
  }
};

inline CollectiveHooks &collectiveHooks = *new CollectiveHooks;

}  // namespace streamsim
