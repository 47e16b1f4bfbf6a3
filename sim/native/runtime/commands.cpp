// What the driver has the program do. Package calls has the other half of each command.
#include <errno.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "channel.h"
#include "drop_in.h"
#include "process.h"
#include "scheduled_life.h"

namespace streamsim {
namespace {

// The driver holds its lock over each command that has an answer, so one serves them all.
Writer &newAnswer() {
  static auto *answer = new Writer;
  answer->clear();
  return *answer;
}

template <class... Values>
ss_message answerWith(const Values &...values) {
  Writer &answer = newAnswer();
  answer.putAll(values...);
  return answer.message();
}

// An address in each module that `streamsim cc` linked. The loader's lock guards it.
std::vector<uintptr_t> &instrumentedModules() {
  static auto *addresses = new std::vector<uintptr_t>;
  return *addresses;
}

int describeModule(dl_phdr_info *module, size_t /*size*/, void *answer) {
  uintptr_t begin = UINTPTR_MAX, data = UINTPTR_MAX, sealed = 0, end = 0;
  std::vector<Span> loaded;
  for (int i = 0; i < module->dlpi_phnum; i++) {
    const ElfW(Phdr) &segment = module->dlpi_phdr[i];
    const uintptr_t start = module->dlpi_addr + segment.p_vaddr;
    if (segment.p_type == PT_GNU_RELRO) sealed = start + segment.p_memsz;
    if (segment.p_type != PT_LOAD) continue;
    begin = std::min(begin, start);
    if ((segment.p_flags & PF_W) != 0) data = std::min(data, start);
    if (segment.p_filesz > 0) loaded.push_back({start, start + segment.p_filesz});
    end = start + segment.p_memsz;
  }
  const bool instrumented = std::any_of(instrumentedModules().begin(), instrumentedModules().end(),
                                        [=](uintptr_t address) { return begin <= address && address < end; });
  static_cast<Writer *>(answer)->putAll(module->dlpi_name, begin, end, module->dlpi_addr, std::max(data, sealed), bytesOf(loaded), instrumented);
  return 0;
}

ss_message listModules() {
  Writer &answer = newAnswer();
  dl_iterate_phdr(describeModule, &answer);
  return answer.message();
}

ss_message map(Reader &in) {
  void *address = in.pointer();
  const Word size = in.word(), protection = in.word(), flags = in.word(), file = in.word();
  void *mapped = mmap(address, size, int(protection), int(flags), int(file), 0);
  return answerWith(Word(mapped), mapped == MAP_FAILED ? errno : 0);
}

ss_message callSystem(Reader &in) {
  const Word number = in.word(), first = in.word(), second = in.word(), third = in.word(), fourth = in.word(), fifth = in.word();
  const long result = syscall(long(number), first, second, third, fourth, fifth);
  return answerWith(result, result == -1 ? errno : 0);
}

ss_message runKernel(Reader &in) {
  ss_kernel kernel = {};
  in.take(&kernel);
  ss_kernel_result result = {};
  const Bytes arguments = in.bytes();
  while (!in.empty()) runtime.add_flag(in.word());
  runtime.run_kernel(&kernel, arguments.data, &result);
  return answerWith(runtime.heap_begin, runtime.heap_end, result.fault, result.reason, result.pc, result.suspended, result.stuck,
                    Bytes{result.ranges, result.count * sizeof(ss_range)}, Bytes{result.signals, result.signal_count * sizeof(ss_signal)});
}

void compute(Reader &in) {
  const auto function = reinterpret_cast<void (*)(const void *)>(in.word());
  const Unwatched unwatched;
  if (function != nullptr) function(in.bytes().data);
}

void runTask(Reader &in) {
  ss_task task = {};
  in.take(&task);
  const Word thread = in.word();
  runtime.run_task(task, thread, int(in.word()));
}

ss_message startTaskOf(Reader &in) {
  ss_task task = {};
  in.take(&task);
  // The driver's lock is free meanwhile, so the answer cannot be the shared one.
  const Word *token = startTask(task, in.word());
  return {token, token ? size_t{1} : 0};
}

void changeGuard(Reader &in) {
  const Word begin = in.word(), end = in.word();
  setGuarded(begin, end, in.word() != 0);
}

ss_message attempt(Reader &in) {
  const auto invoke = reinterpret_cast<Word (*)(void *)>(in.word());
  return answerWith(invoke ? invoke(in.pointer()) : 0);
}

// The driver has ended the execution, as it does at a deadlock.
[[noreturn]] void endUnfinished(int status) {
  if (halting) trap();
  exitAtOnce(status);
}

void changeMemory(Word command, Reader &in) {
  void *dst = in.pointer();
  if (command == SS_COPY) {
    const void *src = in.pointer();
    __builtin_memmove(dst, src, in.word());
  } else if (command == SS_FILL) {
    const size_t size = in.word();
    __builtin_memset(dst, int(in.word()), size);
  } else {
    const Bytes bytes = in.bytes();
    __builtin_memcpy(dst, bytes.data, bytes.size);
  }
}

}  // namespace

// The access hooks in a program, and in each of its libraries, call this when they are loaded.
STREAMSIM_EXPORT void streamsimInstrumented(void (*inside)()) {
  const Unwatched unwatched;
  instrumentedModules().push_back(uintptr_t(inside));
}

ss_message obey(ss_message command) {
  Reader in(command);
  switch (const Word kind = in.word()) {
    case SS_READ_BYTES: return answerWith(Bytes{in.pointer(), in.word()});
    case SS_MAP: return map(in);
    case SS_SYSCALL: return callSystem(in);
    case SS_RUN_KERNEL: return runKernel(in);
    case SS_MODULES: return listModules();
    case SS_COMPUTE: compute(in); break;
    case SS_RUN_TASK: runTask(in); break;
    case SS_SET_GUARDED: changeGuard(in); break;
    case SS_START_TASK: return startTaskOf(in);
    case SS_AWAIT_TASK: awaitTask(in.word()); break;
    case SS_NOTE_FINDING: noteFinding(); break;
    case SS_HALT: halting = true; break;
    case SS_EXIT: _exit(0);
    case SS_EXIT_AT_ONCE: endUnfinished(int(in.word()));
    case SS_START_WORKER: return answerWith(startWorker());
    case SS_ATTEMPT: return attempt(in);
    case SS_DRAIN: return answerWith(bytesOf(takeLastAccesses(in.pointer<Port>()->owner())));
    case SS_NOTE_PROTECTED:
      runtime.guarded_begin = in.word();
      runtime.guarded_end = in.word();
      break;
    default: changeMemory(kind, in);
  }
  return {};
}

}  // namespace streamsim
