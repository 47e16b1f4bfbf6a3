// Passes messages to the driver: through the channel, or to the engine that a live run loads.
#include "link.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>

#include <string>

#include "channel.h"
#include "engine_entry.h"
#include "process.h"

namespace streamsim {
namespace {

constexpr int kExitTrouble = 2;

constexpr Word kUnloading = 4;

// The replies to a hello.
enum { kRunScheduled, kRunLive };

Engine engine;
std::atomic<bool> closed;

Port &portOf(const ss_caller &from) {
  if (from.thread == 0) {
    say("a thread that neither pthread_create nor thrd_create started has called the runtime, and cannot be scheduled; "
        "set STREAMSIM_OPTIONS=system-threads");
    exitAtOnce(kExitTrouble);
  }
  return *reinterpret_cast<Port *>(from.thread);
}

}  // namespace

bool scheduled;

std::string besideLibrary(const char *name) {
  Dl_info library = {};
  dladdr(&engine, &library);
  const std::string path = library.dli_fname;
  return path.substr(0, path.rfind('/') + 1) + name;
}

Reply::~Reply() {
  if (message_.words != room_) free(const_cast<Word *>(message_.words));
}

void Reply::copy(ss_message message) {
  Word *words = message.count <= kRoom ? room_ : static_cast<Word *>(malloc(message.count * sizeof(Word)));
  std::copy_n(message.words, message.count, words);
  message_ = {words, message.count};
}

void openScheduledLink(ss_caller &main) {
  if (!openChannel()) {
    say("the simulator's own process cannot be started; it needs /proc, and streamsim-server beside libstreamsim.so");
    exitAtOnce(kExitTrouble);
  }
  Port *port = Port::claim();
  port->bind();
  Writer hello;
  hello.putAll(SS_ABI_VERSION, program_invocation_name, runtime.framework);
  port->send(kHello, hello.message());
  Reply reply;
  port->await(reply);
  Reader settings = reply.reader();
  if (settings.word() == kRunLive) return;
  runtime.max_ranges = settings.word();
  runtime.no_stacks = settings.word() != 0;
  runtime.direct = settings.word() != 0;
  runtime.leaping_clock = settings.word() != 0;
  runtime.spurious = settings.word() != 0;
  runtime.backwards = settings.word() != 0;
  runtime.system_memory = settings.word() != 0;
  main.thread = Word(port);
  scheduled = true;
}

void closeLink() {
  closed = true;
  scheduled = false;
}

bool linkIsClosed() { return closed; }

int openLiveLink(int version) {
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
  if (closed) return reply.copy({&kUnloading, 1});
  if (!scheduled) return reply.adopt(engine.serve(&from, request.message(), reply.room()));
  portOf(from).send(kRequest, request.message());
  portOf(from).await(reply);
}

void post(ss_caller &from, const Writer &request) {
  if (scheduled) return portOf(from).post(request);
  Reply unwanted;
  lowerGuardForDriver();
  exchange(from, request, unwanted);
}

void leaveLink(ss_caller &from) {
  if (from.thread == 0 || closed) return;
  scheduled ? portOf(from).release(true) : engine.endThread(&from);
}

}  // namespace streamsim
