// Random numbers. A device's generator has CUDA's state, a seed and an offset, but the numbers are the CPU's kind.
#pragma once

#include <ATen/core/Generator.h>

#include "streams.h"

namespace streamsim {

const at::Generator &defaultGenerator(DeviceIndex device);
at::Generator newGenerator(DeviceIndex device);

// Returns a CPU generator for one operator, which depends only on the state of a device's. That moves on if asked to.
at::Generator generatorForOperator(const at::Generator &generator, bool advance);

// Returns a generator that draws on the state which this one has now, even after graphsafe_set_state.
at::Generator sharingState(const at::Generator &generator);

}  // namespace streamsim
