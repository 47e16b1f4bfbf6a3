// What kernels have of the C library.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include <algorithm>
#include <string>

#include "grid.h"

using namespace streamsim;

namespace {

constexpr size_t kHeap = size_t{16} << 30, kHeapHeader = 16, kHeapStep = 1 << 20;
constexpr int kAssertionFailed = 710;

// Only a kernel's own last block is reused. Any other would bring its history to a holder that need not follow it.
struct {
  uintptr_t next, nextAtLaunch, peak;  // the first free byte: now, when the running kernel took over, and at most
  uintptr_t open;                      // the end of what is writable
} heap;

// The arguments of printf lie one after another, each aligned to its size.
template <class T>
T takeArgument(const char *&arguments) {
  arguments += -uintptr_t(arguments) % sizeof(T);
  T value;
  memcpy(&value, arguments, sizeof value);
  arguments += sizeof value;
  return value;
}

void printText(const char *site, const std::string &conversion, const char *text) {
  const size_t dot = conversion.find('.');
  const size_t most = dot == std::string::npos ? SIZE_MAX : strtoul(&conversion[dot + 1], nullptr, 10);
  if (text) record(text, std::min(strnlen(text, most) + 1, most), SS_READ, pcOf(site));
  printf(conversion.c_str(), text);
}

void printArgument(const char *site, std::string conversion, const char *&arguments) {
  for (size_t star = conversion.find('*'); star != std::string::npos; star = conversion.find('*')) {
    conversion.replace(star, 1, std::to_string(takeArgument<int>(arguments)));
  }
  const char letter = conversion.back();
  if (letter == 's') return printText(site, conversion, takeArgument<const char *>(arguments));
  if (strchr("aAeEfFgG", letter)) {
    printf(conversion.c_str(), takeArgument<double>(arguments));
  } else if (conversion.find_first_of("ljztp") != std::string::npos) {
    printf(conversion.c_str(), takeArgument<uint64_t>(arguments));
  } else {
    printf(conversion.c_str(), takeArgument<int>(arguments));
  }
}

}  // namespace

void streamsim::keepKernelHeap() { heap.next = heap.nextAtLaunch = heap.peak; }

// As on a GPU, it returns the number of arguments.
int streamsimKernelPrint(const char *site, const char *format, const char *arguments) {
  if (!format) return -1;
  int taken = 0;
  while (*format != 0) {
    const size_t length = *format == '%' ? 2 + strspn(format + 1, "-+ #0123456789.*hljzt") : 1;
    const char last = format[length - 1];
    if (length > 1 && last != 0 && strchr("cdiouxXpsaAeEfFgG", last)) {
      printArgument(site, std::string(format, length), arguments);
      taken++;
      format += length;
    } else {
      putchar(*format);
      format += length == 2 && last == '%' ? 2 : 1;
    }
  }
  return taken;
}

void *streamsimKernelMalloc(uintptr_t size) {
  if (heap.next == 0) {
    void *memory = mmap(nullptr, kHeap, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) return nullptr;
    heap.next = heap.open = runtime.heap_begin = uintptr_t(memory);
    runtime.heap_end = heap.next + kHeap;
  }
  size = (std::min(size, kHeap) + kHeapHeader - 1) / kHeapHeader * kHeapHeader;
  if (size + kHeapHeader > runtime.heap_end - heap.next) return nullptr;
  // Only writable memory counts against a limit on data, so the heap opens as it is used.
  if (heap.next + kHeapHeader + size > heap.open) {
    const size_t more = (heap.next + kHeapHeader + size - heap.open + kHeapStep - 1) / kHeapStep * kHeapStep;
    if (mprotect(reinterpret_cast<void *>(heap.open), more, PROT_READ | PROT_WRITE) != 0) return nullptr;
    heap.open += more;
  }
  *reinterpret_cast<size_t *>(heap.next) = size;
  heap.next += kHeapHeader + size;
  heap.peak = std::max(heap.peak, heap.next);
  return reinterpret_cast<void *>(heap.next - size);
}

void streamsimKernelFree(const char *site, void *block) {
  const auto begin = uintptr_t(block);
  if (!block) return;
  if (begin < runtime.heap_begin + kHeapHeader || begin > heap.next) failLaunch("it freed memory that no kernel allocated");
  const size_t size = *reinterpret_cast<size_t *>(begin - kHeapHeader);
  record(block, size, SS_WRITE, pcOf(site));
  if (begin + size == heap.next && begin > heap.nextAtLaunch) heap.next = begin - kHeapHeader;
}

void streamsimKernelAssert(const char *condition, const char *file, unsigned line) {
  // The text is on the heap, since dlopen refuses a library whose threads' variables take much more than a kilobyte.
  static thread_local char *reason;
  {
    const Unwatched unwatched;
    free(reason);
    if (asprintf(&reason, "assertion `%s' failed at %s:%u", condition, file, line) < 0) reason = nullptr;
  }
  failKernel(kAssertionFailed, reason ? reason : "an assertion failed");
  __builtin_unreachable();
}

void streamsimKernelFail(const char *reason) { failLaunch(reason); }

// Each reading is later than the last by a fixed amount, so that a spin for a time ends soon.
uint64_t streamsimKernelClock() {
  static uint64_t cycles;
  return cycles += 10000;
}
