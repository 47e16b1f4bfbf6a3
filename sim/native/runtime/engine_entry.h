// The entrance to libstreamsim_engine.so, which holds Go's runtime and the driver.
#pragma once

#include <pthread.h>

#include "abi.h"

namespace streamsim {

// These are the functions of package engine.
struct Engine {
  int (*open)(int version, ss_runtime *runtime);
  ss_message (*serve)(ss_caller *from, ss_message request, ss_message room);
  void (*endThread)(ss_caller *from);
};

using CreateThread = int (*)(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);

}  // namespace streamsim

// Starts Go, with one argument and the environment after it. Go makes its threads with `create`.
extern "C" void streamsimStartEngine(char **arguments, streamsim::CreateThread create, streamsim::Engine *engine);
