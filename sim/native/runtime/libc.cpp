// The C library's memory functions. It is not instrumented, so the linker sends the program's
// calls of each __wrap_ function here. free and realloc are replaced for the whole process.
#include <malloc.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <istream>
#include <new>
#include <ostream>

#include "next.h"

using namespace streamsim;

#define READS(address, size) record(address, size, SS_READ, CALLER_PC)
#define WRITES(address, size) record(address, size, SS_WRITE, CALLER_PC)

#define MEMORY_FUNCTIONS(prefix)                                                       \
  STREAMSIM_EXPORT void *prefix##memcpy(void *dst, const void *src, size_t size) {     \
    READS(src, size), WRITES(dst, size);                                               \
    Unguarded source(src), target(dst);                                                \
    return memmove(dst, src, size);                                                    \
  }                                                                                    \
  STREAMSIM_EXPORT void *prefix##memmove(void *dst, const void *src, size_t size) {    \
    READS(src, size), WRITES(dst, size);                                               \
    Unguarded source(src), target(dst);                                                \
    return memmove(dst, src, size);                                                    \
  }                                                                                    \
  STREAMSIM_EXPORT void *prefix##memset(void *dst, int value, size_t size) {           \
    WRITES(dst, size);                                                                 \
    Unguarded target(dst);                                                             \
    return memset(dst, value, size);                                                   \
  }
MEMORY_FUNCTIONS(__wrap_)
MEMORY_FUNCTIONS(__tsan_)

STREAMSIM_EXPORT int __wrap_memcmp(const void *a, const void *b, size_t size) {
  READS(a, size), READS(b, size);
  return memcmp(a, b, size);
}

STREAMSIM_EXPORT int __wrap_bcmp(const void *a, const void *b, size_t size) {
  READS(a, size), READS(b, size);
  return memcmp(a, b, size);
}

STREAMSIM_EXPORT size_t __wrap_strlen(const char *text) {
  size_t length = strlen(text);
  READS(text, length + 1);
  return length;
}

STREAMSIM_EXPORT int __wrap_strcmp(const char *a, const char *b) {
  size_t same = 0;
  while (a[same] && a[same] == b[same]) same++;
  READS(a, same + 1), READS(b, same + 1);
  return strcmp(a + same, b + same);
}

STREAMSIM_EXPORT char *__wrap_strcpy(char *dst, const char *src) {
  size_t size = strlen(src) + 1;
  READS(src, size), WRITES(dst, size);
  return strcpy(dst, src);
}

STREAMSIM_EXPORT char *__wrap_strncpy(char *dst, const char *src, size_t size) {
  READS(src, std::min(strnlen(src, size) + 1, size)), WRITES(dst, size);
  return strncpy(dst, src, size);
}

STREAMSIM_EXPORT void __wrap_bzero(void *dst, size_t size) {
  WRITES(dst, size);
  memset(dst, 0, size);
}

STREAMSIM_EXPORT size_t __wrap_fread(void *dst, size_t size, size_t count, FILE *file) {
  size_t done = fread(dst, size, count, file);
  WRITES(dst, done * size);
  return done;
}

STREAMSIM_EXPORT size_t __wrap_fwrite(const void *src, size_t size, size_t count, FILE *file) {
  READS(src, count * size);
  return fwrite(src, size, count, file);
}

// Each pair takes a file, a buffer and its size, and some take one thing more.
#define FILE_FUNCTIONS(in, out, more, ...)                                                    \
  STREAMSIM_EXPORT ssize_t __wrap_##in(int file, void *dst, size_t size, ##__VA_ARGS__) {     \
    ssize_t done = in(file, dst, size more);                                                  \
    if (done > 0) WRITES(dst, std::min<size_t>(done, size));                                  \
    return done;                                                                              \
  }                                                                                           \
  STREAMSIM_EXPORT ssize_t __wrap_##out(int file, const void *src, size_t size, ##__VA_ARGS__) { \
    READS(src, size);                                                                         \
    return out(file, src, size more);                                                         \
  }
#define AND_EXTRA , extra
FILE_FUNCTIONS(read, write, )
FILE_FUNCTIONS(pread, pwrite, AND_EXTRA, off_t extra)
FILE_FUNCTIONS(pread64, pwrite64, AND_EXTRA, off64_t extra)
FILE_FUNCTIONS(recv, send, AND_EXTRA, int extra)

STREAMSIM_EXPORT std::istream &__wrap__ZNSi4readEPcl(std::istream &in, char *dst, std::streamsize size) {
  in.read(dst, size);
  WRITES(dst, in.gcount());
  return in;
}

STREAMSIM_EXPORT std::ostream &__wrap__ZNSo5writeEPKcl(std::ostream &out, const char *src, std::streamsize size) {
  if (size > 0) READS(src, size);
  return out.write(src, size);
}

// The maths that gives a result through a pointer.
#define MATHS(T, suffix)                                                  \
  STREAMSIM_EXPORT void __wrap_sincos##suffix(T x, T *sine, T *cosine) {  \
    WRITES(sine, sizeof(T)), WRITES(cosine, sizeof(T));                   \
    sincos##suffix(x, sine, cosine);                                      \
  }                                                                       \
  STREAMSIM_EXPORT T __wrap_frexp##suffix(T x, int *exponent) {           \
    WRITES(exponent, sizeof(int));                                        \
    return frexp##suffix(x, exponent);                                    \
  }                                                                       \
  STREAMSIM_EXPORT T __wrap_modf##suffix(T x, T *whole) {                 \
    WRITES(whole, sizeof(T));                                             \
    return modf##suffix(x, whole);                                        \
  }                                                                       \
  STREAMSIM_EXPORT T __wrap_remquo##suffix(T x, T y, int *quotient) {     \
    WRITES(quotient, sizeof(int));                                        \
    return remquo##suffix(x, y, quotient);                                \
  }
MATHS(float, f)
MATHS(double, )

namespace {

constexpr size_t kQuarantineBlocks = 4096, kQuarantineBytes = 32 << 20;

void reallyFree(void *block) {
  // Looking up free may itself free something, which is then leaked.
  static __thread bool searching __attribute__((tls_model("initial-exec")));
  static std::atomic<void *> next;
  if (!next.load(std::memory_order_relaxed)) {
    if (searching) return;
    searching = true;
    findNext(next, "free");
    searching = false;
  }
  reinterpret_cast<void (*)(void *)>(next.load(std::memory_order_relaxed))(block);
}

// A free counts as a write only when the program itself calls it: a library
// that we do not see into may have synchronised in a way that we do not see.
template <class Free>
void freeAt(void *block, uintptr_t pc, Free free) {
  Thread *thread = host();
  if (thread) thread->freeing_pc = pc;
  free();
  if (thread) thread->freeing_pc = 0;
}

__attribute__((constructor)) void install() { releaseBlock = reallyFree; }

}  // namespace

STREAMSIM_EXPORT void free(void *block) noexcept {
  Thread *thread = host();
  if (!thread || !block || !opened) return reallyFree(block);
  size_t size = malloc_usable_size(block);
  if (thread->freeing_pc) record(block, size, SS_WRITE, thread->freeing_pc);
  Unwatched unwatched;
  if (thread->freeing_pc) noteFreed(*thread, {uintptr_t(block), uintptr_t(block) + size}, thread->freeing_pc);
  thread->quarantine.push_back({uintptr_t(block), uintptr_t(block) + size});
  thread->quarantined += size;
  if (thread->quarantine.size() >= kQuarantineBlocks || thread->quarantined > kQuarantineBytes) {
    emptyQuarantine(*thread);
  }
}

STREAMSIM_EXPORT void *realloc(void *block, size_t size) noexcept {
  if (!host() || !block || !opened) return NEXT(realloc)(block, size);
  size_t held = malloc_usable_size(block);
  if (size && size <= held) return block;
  void *moved = size ? malloc(size) : nullptr;
  if (size && !moved) return nullptr;
  if (moved) memcpy(moved, block, held);
  free(block);
  return moved;
}

STREAMSIM_EXPORT void __wrap_free(void *block) {
  freeAt(block, CALLER_PC, [=] { free(block); });
}

// Even a block that stays where it is might have moved.
STREAMSIM_EXPORT void *__wrap_realloc(void *block, size_t size) {
  size_t held = block && host() ? malloc_usable_size(block) : 0;
  WRITES(block, held);
  void *moved = nullptr;
  freeAt(block, CALLER_PC, [&] { moved = realloc(block, size); });
  if (moved) WRITES(moved, std::min(held, size));
  return moved;
}

#define DELETE(symbol, function)                          \
  STREAMSIM_EXPORT void __wrap_##symbol(void *block) {    \
    freeAt(block, CALLER_PC, [=] { function(block); });   \
  }
DELETE(_ZdlPv, ::operator delete)
DELETE(_ZdlPvm, ::operator delete)
DELETE(_ZdaPv, ::operator delete[])
DELETE(_ZdaPvm, ::operator delete[])

#define DELETE_ALIGNED(symbol, function, ...)                                                   \
  STREAMSIM_EXPORT void __wrap_##symbol(void *block, ##__VA_ARGS__, std::align_val_t alignment) { \
    freeAt(block, CALLER_PC, [=] { function(block, alignment); });                              \
  }
DELETE_ALIGNED(_ZdlPvSt11align_val_t, ::operator delete)
DELETE_ALIGNED(_ZdlPvmSt11align_val_t, ::operator delete, size_t)
DELETE_ALIGNED(_ZdaPvSt11align_val_t, ::operator delete[])
DELETE_ALIGNED(_ZdaPvmSt11align_val_t, ::operator delete[], size_t)
