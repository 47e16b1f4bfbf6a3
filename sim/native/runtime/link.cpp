// Loads the engine at the first runtime call, and passes messages to it.
#include "link.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>

#include <string>

#include "engine_entry.h"
#include "process.h"

namespace streamsim {
namespace {

constexpr int kExitTrouble = 2;

Engine engine;

}  // namespace

std::string besideLibrary(const char *name) {
  Dl_info library = {};
  dladdr(&engine, &library);
  const std::string path = library.dli_fname;
  return path.substr(0, path.rfind('/') + 1) + name;
}

Reply::~Reply() {
  if (message_.words != room_) free(const_cast<Word *>(message_.words));
}

int openLink(int version) {
  void *library = dlopen(besideLibrary("libstreamsim_engine.so").c_str(), RTLD_NOW);
  if (!library) {
    say(dlerror());
    return kExitTrouble;
  }
  // Go expects the arguments, the environment and the auxiliary vector in one array, each ended by null.
  // It reads an empty auxiliary vector from /proc instead, and keeps the array for good.
  static auto *vector = new std::vector<char *>{program_invocation_name, nullptr};
  vector->insert(vector->end(), environmentAtLoad().begin(), environmentAtLoad().end());
  vector->insert(vector->end(), 3, nullptr);
  const auto start = reinterpret_cast<decltype(&streamsimStartEngine)>(dlsym(library, "streamsimStartEngine"));
  start(vector->data(), createOwnThread, &engine);
  runtime.obey = obey;
  return engine.open(version, &runtime);
}

void exchange(ss_caller &from, const Writer &request, Reply &reply) {
  reply.adopt(engine.serve(&from, request.message(), reply.room()));
}

void leaveLink(ss_caller &from) {
  if (from.thread != 0) engine.endThread(&from);
}

}  // namespace streamsim
