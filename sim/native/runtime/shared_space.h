// Where the variables of shared memory lie, which is the same in every block.
#pragma once

#include "access_log.h"

namespace streamsim {

// It is a whole number of pages on every processor.
constexpr uint32_t kSharedGuard = 64 << 10;

inline uint32_t roundUp(uint32_t bytes, uint32_t unit) { return (bytes + unit - 1) / unit * unit; }

// Returns the parts that may be used, as offsets. A guard follows each. The first is for the kernel's own variables and the dynamic part.
const std::vector<Span> &partsOfSharedSpace();

}  // namespace streamsim
