// OpenMP's synchronisation. LLVM's libomp reports it to a tool through OMPT, the interface of OpenMP 5.0.
// Its header comes only with libomp, so the few declarations that we need are here.
#include <link.h>
#include <sched.h>
#include <stdlib.h>

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "next.h"
#include "scheduled.h"

using namespace streamsim;

namespace {

union Data {
  uint64_t value;
  void *pointer;
};

struct Dependence {
  Data variable;
  int type;
};

enum Event {
  kParallelBegin = 3,
  kParallelEnd = 4,
  kTaskCreate = 5,
  kTaskSchedule = 6,
  kImplicitTask = 7,
  kMutexReleased = 17,
  kDependences = 18,
  kSyncRegion = 23,
  kMutexAcquire = 26,
  kMutexAcquired = 27,
};
constexpr int kScopeBegin = 1;
constexpr int kTaskwait = 5, kTaskgroup = 6, kReduction = 7;  // The other kinds of region are barriers.
constexpr int kComplete = 1, kCancelled = 3, kDetached = 4, kTaskwaitComplete = 8;
constexpr int kDependsToRead = 1, kDependsAsSource = 5, kDependsAsSink = 6;

constexpr int kLock = 1, kCritical = 5, kAtomic = 6;  // The other kinds of mutex can be tried, nested or taken in order.

Span library;

// The address of a Key is its key. The order that it carries goes when its memory is freed.
struct Key {
  void release() const { streamsim::release(uintptr_t(this)); }
  void acquire() const { streamsim::acquire(uintptr_t(this)); }
};

struct Team {
  Key fork;
  Key barriers[2];  // No thread can be two barriers ahead of another.
};

struct Task {
  std::shared_ptr<Team> team;
  std::shared_ptr<Task> parent;  // of an explicit task
  int barrier = 0;               // the team's next
  Key resumption, children, descendants;
  std::vector<Dependence> dependences;
};

// Each Data holds a shared_ptr, since a task may outlive its parent.
template <class T>
std::shared_ptr<T> held(const Data *data) {
  return data && data->pointer ? *static_cast<std::shared_ptr<T> *>(data->pointer) : nullptr;
}

template <class T>
T &hold(Data *data) {
  auto *owner = new std::shared_ptr<T>(std::make_shared<T>());
  data->pointer = owner;
  return **owner;
}

template <class T>
void drop(Data *data) {
  delete static_cast<std::shared_ptr<T> *>(data->pointer);
  data->pointer = nullptr;
}

// These keys are no addresses, so they cannot meet the order of an atomic.
uintptr_t writersKey(const Dependence &d) { return d.variable.value | uint64_t{1} << 62; }
uintptr_t readersKey(const Dependence &d) { return d.variable.value | uint64_t{1} << 61; }

void beginParallel(Data * /*task*/, const void * /*frame*/, Data *parallel, unsigned /*size*/, int /*flags*/,
                   const void *pc) {
  hold<Team>(parallel).fork.release();
  enterOpenMP(uintptr_t(pc));
}

void endParallel(Data *parallel, Data * /*task*/, int /*flags*/, const void * /*pc*/) { drop<Team>(parallel); }

void onImplicitTask(int endpoint, Data *parallel, Data *data, unsigned /*size*/, unsigned /*index*/, int /*flags*/) {
  if (endpoint != kScopeBegin) return drop<Task>(data);
  Task &task = hold<Task>(data);
  task.team = held<Team>(parallel);
  if (!task.team) task.team = std::make_shared<Team>();  // It is the program's first task.
  task.team->fork.acquire();
}

void onSyncRegion(int kind, int endpoint, Data * /*parallel*/, Data *data, const void *pc) {
  const std::shared_ptr<Task> task = held<Task>(data);
  if (!task || kind == kReduction) return;
  if (kind == kTaskwait || kind == kTaskgroup) {
    if (endpoint != kScopeBegin) (kind == kTaskwait ? task->children : task->descendants).acquire();
  } else if (endpoint == kScopeBegin) {
    task->team->barriers[task->barrier].release();
    enterOpenMP(uintptr_t(pc));
  } else {
    task->team->barriers[task->barrier].acquire();
    task->barrier = 1 - task->barrier;
  }
}

void createTask(Data *creator, const void * /*frame*/, Data *data, int /*flags*/, int /*depends*/, const void * /*pc*/) {
  const std::shared_ptr<Task> parent = held<Task>(creator);
  if (!parent) return;
  doubt("OpenMP's library chooses which thread runs a task");
  Task &task = hold<Task>(data);
  task.team = parent->team;
  task.barrier = parent->barrier;
  task.parent = parent;
  task.resumption.release();
}

void onDependences(Data *data, const Dependence *list, int count) {
  const std::shared_ptr<Task> task = held<Task>(data);
  if (!task || count == 0 || list->type == kDependsAsSource || list->type == kDependsAsSink) return;
  task->dependences.assign(list, list + count);
}

void followDependences(const Task &task) {
  for (const Dependence &d : task.dependences) {
    acquire(writersKey(d));
    if (d.type != kDependsToRead) acquire(readersKey(d));
  }
}

void completeTask(const Task &task) {
  for (const Dependence &d : task.dependences) release(d.type == kDependsToRead ? readersKey(d) : writersKey(d));
  task.team->barriers[task.barrier].release();
  task.parent->children.release();
  for (const Task *ancestor = task.parent.get(); ancestor; ancestor = ancestor->parent.get()) ancestor->descendants.release();
}

void switchTask(Data *from, int status, Data *to) {
  const std::shared_ptr<Task> leaving = held<Task>(from), entering = held<Task>(to);
  if (leaving && leaving->parent) {
    const bool ends = status == kComplete || status == kCancelled || status == kDetached;
    if (status == kTaskwaitComplete) followDependences(*leaving);
    ends ? completeTask(*leaving) : leaving->resumption.release();
    if (ends || status == kTaskwaitComplete) drop<Task>(from);
  }
  if (entering && entering->parent) {
    entering->resumption.acquire();
    followDependences(*entering);
  }
}

// A lock's release is reported only after it has happened. This flag makes the next holder wait for that report.
std::atomic<bool> &awaitingReport(uint64_t lock) {
  static std::mutex mutex;
  static auto *flags = new std::map<uint64_t, std::atomic<bool>>;
  const std::lock_guard<std::mutex> guard(mutex);
  return (*flags)[lock];
}

// The scheduler gives these out itself, so that the library never finds one taken.
bool isSchedulersMutex(int kind) { return isScheduled() && (kind == kLock || kind == kCritical || kind == kAtomic); }

void acquiringMutex(int kind, unsigned /*hint*/, unsigned /*implementation*/, uint64_t lock, const void *pc) {
  if (isSchedulersMutex(kind)) takeLock(reinterpret_cast<void *>(lock), kMutex, kForever, uintptr_t(pc));
}

void acquiredMutex(int kind, uint64_t lock, const void *pc) {
  if (isSchedulersMutex(kind)) return;
  if (isScheduled()) {
    doubt("OpenMP's library orders the threads at a nested lock or an ordered region");
    untilDone(lock, kForever, uintptr_t(pc), [=] { return awaitingReport(lock).exchange(true) ? kFailed : kChanged; });
  } else {
    const Unwatched unwatched;
    constexpr int kMostYields = 1 << 20;  // The address may be that of an older lock, which was never released.
    std::atomic<bool> &awaiting = awaitingReport(lock);
    for (int i = 0; awaiting.exchange(true) && i < kMostYields; i++) sched_yield();
  }
  acquire(lock);
}

void releasedMutex(int kind, uint64_t lock, const void *pc) {
  release(lock);
  if (isSchedulersMutex(kind)) {
    giveLock(reinterpret_cast<void *>(lock), kMutex, uintptr_t(pc));
  } else if (isScheduled()) {
    change(lock, uintptr_t(pc));
  }
  const Unwatched unwatched;
  awaitingReport(lock) = false;
}

int findLibrary(dl_phdr_info *module, size_t /*size*/, void *pc) {
  for (int i = 0; i < module->dlpi_phnum; i++) {
    const uintptr_t begin = module->dlpi_addr + module->dlpi_phdr[i].p_vaddr, end = begin + module->dlpi_phdr[i].p_memsz;
    if (module->dlpi_phdr[i].p_type == PT_LOAD && begin <= uintptr_t(pc) && uintptr_t(pc) < end) library = {begin, end};
  }
  return 0;
}

using Function = void (*)();
using Lookup = Function (*)(const char *name);

int initialise(Lookup lookup, int /*device*/, Data * /*tool*/) {
  const auto setCallback = reinterpret_cast<int (*)(Event, Function)>(lookup("ompt_set_callback"));
  const auto on = [=](Event event, auto *callback) { setCallback(event, reinterpret_cast<Function>(callback)); };
  on(kParallelBegin, beginParallel);
  on(kParallelEnd, endParallel);
  on(kImplicitTask, onImplicitTask);
  on(kSyncRegion, onSyncRegion);
  on(kTaskCreate, createTask);
  on(kDependences, onDependences);
  on(kTaskSchedule, switchTask);
  on(kMutexAcquire, acquiringMutex);
  on(kMutexAcquired, acquiredMutex);
  on(kMutexReleased, releasedMutex);
  (void)atexit([] { enterOpenMP(0); });  // The library's destructor ends its threads.
  return 1;
}

struct Tool {
  int (*initialise)(Lookup, int, Data *);
  void (*finalise)(Data *);
  Data data;
};

}  // namespace

bool streamsim::inOpenMP(uintptr_t pc) { return library.begin <= pc && pc < library.end; }

void streamsim::enterOpenMP(uintptr_t pc) {
  if (isScheduled()) change(uintptr_t(&library), pc);
}

// These give work to whichever thread asks first, and tell a tool only afterwards.
STREAMSIM_EXPORT int __kmpc_single(void *place, int thread) {
  enterOpenMP(CALLER_PC);
  return NEXT(__kmpc_single)(place, thread);
}

#define DISPATCHES(name)                                                                                    \
  STREAMSIM_EXPORT int name(void *place, int thread, void *last, void *lower, void *upper, void *stride) { \
    enterOpenMP(CALLER_PC);                                                                                 \
    return NEXT(name)(place, thread, last, lower, upper, stride);                                           \
  }
DISPATCHES(__kmpc_dispatch_next_4)
DISPATCHES(__kmpc_dispatch_next_4u)
DISPATCHES(__kmpc_dispatch_next_8)
DISPATCHES(__kmpc_dispatch_next_8u)

// libomp looks for this function when it starts.
STREAMSIM_EXPORT void *ompt_start_tool(unsigned /*version*/, const char * /*runtime*/) {
  const Unwatched unwatched;
  dl_iterate_phdr(findLibrary, __builtin_return_address(0));
  // A thread that spins would keep the turn from the one that it waits for.
  setenv("KMP_BLOCKTIME", "0", 1);
  static Tool tool = {initialise, [](Data * /*tool*/) {}, {}};
  return &tool;
}
