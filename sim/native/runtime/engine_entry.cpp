// The only C++ in the engine's library. That is a library of its own because merely loading it takes milliseconds.
#include "engine_entry.h"

#include <signal.h>

#include "engine.h"

using Initialiser = void (*)(int argc, char **argv, char **environment);

// The kit's build moves the engine's initialisers to this section, where the loader does not run them.
extern Initialiser firstInitialiser[] __asm__("__start_streamsim_engine_init");
extern Initialiser initialisersEnd[] __asm__("__stop_streamsim_engine_init");

namespace {

streamsim::CreateThread createThread;

}  // namespace

// The linker sends Go's calls of pthread_create here.
extern "C" __attribute__((visibility("hidden"))) int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                                                                           void *(*routine)(void *), void *argument) {
  return createThread(thread, attributes, routine, argument);
}

extern "C" int __real_sigaction(int signal, const struct sigaction *action, struct sigaction *previous);

// The engine is never preempted by a signal. Its handler would keep that signal from a Go program, which then hangs.
extern "C" __attribute__((visibility("hidden"))) int __wrap_sigaction(int signal, const struct sigaction *action, struct sigaction *previous) {
  return __real_sigaction(signal, signal == SIGURG ? nullptr : action, previous);
}

void streamsimStartEngine(char **arguments, streamsim::CreateThread create, streamsim::Engine *engine) {
  createThread = create;
  for (Initialiser *initialise = firstInitialiser; initialise != initialisersEnd; initialise++) {
    (*initialise)(1, arguments, arguments + 2);
  }
  *engine = {goOpen, goServe, goEndThread};
}
