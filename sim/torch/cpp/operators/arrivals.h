// Values that other ranks have yet to send.
//
// A collective does not hold up the host, which may have something to do that the other ranks need first.
// Its results are fetched when their bytes are next used.
#pragma once

#include <functional>

#include "operands.h"

namespace streamsim {

// Says that fetch must be called before some bytes are used. It must call dropArrivals.
void expectArrival(Word number, const char *begin, size_t size, std::function<void()> fetch);

void dropArrivals(Word number);

// Fetches the values that are due in an operand's bytes, oldest first.
void awaitArrivals(const Operand &operand);

}  // namespace streamsim
