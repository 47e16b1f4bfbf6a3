// What the C++ tells the Python that makes collectives, each of which has a number.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>

#include "../host/interpreter.h"

namespace streamsim {

struct CollectiveHooks {
  using Hook = std::function<bool(int64_t)>;

  static constexpr int64_t kEveryStream = -1;

  Hook streamWaits;  // The current stream now waits for the collective.
  Hook hasArrived;   // It reports whether every rank has called the collective.
  Hook finish;       // It waits for that.
  std::function<void(int64_t device, int64_t stream)> hostWaits;
  std::atomic<bool> areSet{false};

  // A host that waits for a stream also waits for the other ranks.
  void afterHostWaits(int64_t device, int64_t stream) const {
    if (areSet && !interpreterIsEnding) hostWaits(device, stream);
  }
};

inline CollectiveHooks &collectiveHooks = *new CollectiveHooks;

}  // namespace streamsim
