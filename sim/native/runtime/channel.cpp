#include "channel.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include <algorithm>
#include <mutex>
#include <string>

#include "process.h"

namespace streamsim {
namespace {

// The layout is that of remote/channel.go. The first slot holds the header.
constexpr size_t kSlotBytes = 64 << 10, kSlots = 4096, kSlotHeader = 64;
constexpr size_t kSlotWords = (kSlotBytes - kSlotHeader) / sizeof(Word);
enum Bell : uint32_t { kEmpty, kFull, kAsleep };

struct Header {
  std::atomic<Word> program, driver;  // their process ids
  std::atomic<Word> spinning;         // not 0 while it pays to spin
};

constexpr int kExitTrouble = 2;
constexpr int kServerFile = 3;

struct Channel {
  char *memory;
  std::mutex lock;
  std::vector<Word> released;
  Word used = 1;
};

Channel *channel;

Header &header() { return *reinterpret_cast<Header *>(channel->memory); }

[[noreturn]] void giveUp(const char *reason) {
  say(reason);
  exitAtOnce(kExitTrouble);
}

int64_t realNanoseconds() {
  timespec now = {};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000 + now.tv_nsec;
}

// The mapping holds a lock on the file. So the driver can tell when the process has ended or called exec.
bool mapChannel(const char *path) {
  const int file = open(path, O_RDWR | O_CLOEXEC);
  if (file < 0) return false;
  void *memory = mmap(nullptr, kSlots * kSlotBytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  Word nobody = 0;
  const bool claimed = memory != MAP_FAILED && flock(file, LOCK_SH) == 0 &&
                       static_cast<Header *>(memory)->program.compare_exchange_strong(nobody, getpid());
  close(file);
  if (claimed) {
    madvise(memory, kSlots * kSlotBytes, MADV_DONTFORK);
    channel = new Channel{static_cast<char *>(memory), {}, {}};
  } else if (memory != MAP_FAILED) {
    munmap(memory, kSlots * kSlotBytes);
  }
  return claimed;
}

// The children of a Spawn share our memory until they end or call exec, and may only make system calls.
struct Spawn {
  char *arguments[2];
  char **environment;
  int file;
  std::atomic<bool> failed;
  alignas(16) char stacks[2][16 << 10];
};

int becomeServer(void *pointer) {
  Spawn &spawn = *static_cast<Spawn *>(pointer);
  setsid();  // Ctrl-C is for the program.
  const int moved = fcntl(spawn.file, F_DUPFD, kServerFile + 1);
  dup2(moved, kServerFile);
  syscall(SYS_execve, spawn.arguments[0], spawn.arguments, spawn.environment);
  spawn.failed = true;
  return 1;
}

// The server is a grandchild, so that the program's own calls of wait do not meet it.
int startGrandchild(void *pointer) {
  Spawn &spawn = *static_cast<Spawn *>(pointer);
  const int server = clone(becomeServer, std::end(spawn.stacks[1]), CLONE_VM | CLONE_VFORK | SIGCHLD, pointer);
  header().driver = server;
  if (server < 0) spawn.failed = true;
  return 0;
}

bool startServer(int file) {
  std::string path = besideLibrary("streamsim-server");
  std::vector<char *> environment = environmentAtLoad();
  environment.push_back(nullptr);
  Spawn spawn = {{path.data(), nullptr}, environment.data(), file, false, {}};

  // A handler must not run in the children. Go unblocks what it needs.
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const int child = clone(startGrandchild, std::end(spawn.stacks[0]), CLONE_VM | CLONE_VFORK, &spawn);
  if (child > 0) waitpid(child, nullptr, __WCLONE);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return child > 0 && !spawn.failed;
}

void *work(void *pointer) {
  Port &port = *static_cast<Port *>(pointer);
  port.bind();
  for (Reply never;;) port.await(never);
}

// The C library would hand it the stack of a thread that has ended, whose later use must be seen.
bool startOnFreshStack(Port *port) {
  constexpr size_t kStack = 8 << 20, kGuard = 64 << 10;
  void *stack = mmap(nullptr, kStack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK | MAP_NORESERVE, -1, 0);
  if (stack == MAP_FAILED || mprotect(stack, kGuard, PROT_NONE) != 0) return false;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstack(&attributes, stack, kStack);
  pthread_t worker;
  const int error = createOwnThread(&worker, &attributes, work, port);
  pthread_attr_destroy(&attributes);
  return error == 0;
}

}  // namespace

struct Port::Slot {
  std::atomic<uint32_t> toDriver, toProgram;
  Word count, more;
  std::atomic<Word> thread;
  Word port, concurrent, relaxed, blocks;
  Word words[kSlotWords];
};

Port *Port::claim() {
  static_assert(sizeof(Slot) == kSlotBytes);
  const std::lock_guard<std::mutex> held(channel->lock);
  if (channel->released.empty()) {
    if (channel->used == kSlots) giveUp("the program has more than 4,000 threads at once, which is more than can be scheduled");
    channel->released.push_back(channel->used++);
  }
  const Word number = channel->released.back();
  channel->released.pop_back();
  auto *port = new Port(number, reinterpret_cast<Slot *>(channel->memory + number * kSlotBytes));
  port->slot_->port = Word(port);
  port->slot_->thread = 0;
  return port;
}

void Port::bind() { slot_->thread = gettid(); }

void Port::release(bool began) {
  // The driver lets nobody run until this thread is gone, so the slot cannot find another owner too soon.
  if (began) send(kFarewell, {});
  const std::lock_guard<std::mutex> held(channel->lock);
  channel->released.push_back(number_);
  delete this;
}

void Port::post(const Writer &request) { outbox_.putAll(kPost, request.bytes()); }

void Port::send(Envelope kind, ss_message content) {
  outbox_.putAll(kind, Bytes{content.words, content.count * sizeof(Word)});
  sent_++;
  slot_->concurrent = runtime.concurrent;
  slot_->relaxed = runtime.relaxed;
  for (ss_message left = outbox_.message();; awaitDelivery()) {
    const size_t count = std::min(left.count, kSlotWords);
    std::copy_n(left.words, count, slot_->words);
    left = {left.words + count, left.count - count};
    slot_->count = count;
    slot_->more = left.count;
    if (slot_->toDriver.exchange(kFull) == kAsleep) syscall(SYS_futex, &slot_->toDriver, FUTEX_WAKE, 1);
    if (left.count == 0) break;
  }
  outbox_.clear();
}

void Port::receive(std::vector<Word> &words) {
  for (words.clear();;) {
    awaitDelivery();
    words.insert(words.end(), slot_->words, slot_->words + slot_->count);
    if (slot_->more == 0) return;
    if (slot_->toDriver.exchange(kFull) == kAsleep) syscall(SYS_futex, &slot_->toDriver, FUTEX_WAKE, 1);
  }
}

// A reply mostly comes sooner than a sleeper could be woken. Where the driver has no core of its own, spinning only holds it up.
void Port::awaitDelivery() {
  constexpr int64_t kSpinNanoseconds = 100000;
  std::atomic<uint32_t> &bell = slot_->toProgram;
  if (header().spinning != 0) {
    for (const int64_t start = realNanoseconds(); bell != kFull && realNanoseconds() - start < kSpinNanoseconds;) continue;
  }
  for (uint32_t empty = kEmpty; bell.compare_exchange_strong(empty, kAsleep) || empty == kAsleep; empty = kEmpty) {
    const timespec second = {1, 0};
    const bool woken = syscall(SYS_futex, &bell, FUTEX_WAIT, kAsleep, &second) == 0;
    if (!woken && bell != kFull && !linkIsClosed() && kill(pid_t(header().driver), 0) != 0) giveUp("the simulator's process has ended");
  }
  bell = kEmpty;
}

void Port::await(Reply &reply) {
  for (std::vector<Word> words;;) {
    receive(words);
    ss_message answer = {};
    for (Reader commands({words.data(), words.size()}); !commands.empty();) {
      const ss_message command = commands.message();
      if (command.words[0] == SS_REPLY) return reply.copy({command.words + 1, command.count - 1});
      answer = obey(command);
    }
    send(kAnswer, answer);
  }
}

bool openChannel() {
  for (const char *variable : environmentAtLoad()) {
    constexpr char kPrefix[] = "STREAMSIM_CHANNEL=";
    if (strncmp(variable, kPrefix, strlen(kPrefix)) == 0 && mapChannel(variable + strlen(kPrefix))) return true;
  }
  const int file = memfd_create("streamsim channel", MFD_CLOEXEC);
  if (file < 0) return false;
  const std::string path = "/proc/self/fd/" + std::to_string(file);
  const bool opened = ftruncate(file, kSlots * kSlotBytes) == 0 && mapChannel(path.c_str()) && startServer(file);
  close(file);
  return opened;
}

// The program's signals go to its own threads. A kernel's faults cannot be blocked.
Word startWorker() {
  sigset_t blocked, before;
  sigfillset(&blocked);
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP}) sigdelset(&blocked, fault);
  pthread_sigmask(SIG_SETMASK, &blocked, &before);
  Port *port = Port::claim();
  if (!startOnFreshStack(port)) giveUp("no thread can be started for a host function");
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return port->number();
}

}  // namespace streamsim
