// Preloaded into Python, so that watched pinned memory can be given to the system. The system would not fault on a
// protected page, but fail with EFAULT. Every child process loads this too, so it needs only the C library.
#include "system_calls.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#define EXPORT extern "C" __attribute__((visibility("default")))

__attribute__((visibility("default"))) SystemCallHook streamsimAroundSystemCall;

namespace {

constexpr bool kReadsIt = false, kWritesIt = true;

template <class Function, class... Arguments>
auto withBuffers(const iovec *buffers, size_t count, bool writesIt, Function *next, Arguments... arguments) {
  const SystemCallHook hook = streamsimAroundSystemCall;
  if (!hook) return next(arguments...);
  for (size_t i = 0; i < count; i++) hook(buffers[i].iov_base, buffers[i].iov_len, writesIt, true);
  const auto result = next(arguments...);
  const int error = errno;
  for (size_t i = 0; i < count; i++) hook(buffers[i].iov_base, buffers[i].iov_len, writesIt, false);
  errno = error;
  return result;
}

template <class... Arguments>
auto withBuffer(const void *data, size_t size, bool writesIt, Arguments... arguments) {
  const iovec buffer = {const_cast<void *>(data), size};
  return withBuffers(&buffer, 1, writesIt, arguments...);
}

template <auto ours>
auto findNext(const char *name) {
  static void *next;
  if (!next) next = dlsym(RTLD_NEXT, name);
  return reinterpret_cast<decltype(ours)>(next);
}

size_t countOf(int count) { return count > 0 ? count : 0; }

}  // namespace

#define NEXT(name) findNext<&name>(#name)

EXPORT ssize_t write(int file, const void *data, size_t size) { return withBuffer(data, size, kReadsIt, NEXT(write), file, data, size); }

EXPORT ssize_t read(int file, void *data, size_t size) { return withBuffer(data, size, kWritesIt, NEXT(read), file, data, size); }

EXPORT ssize_t pwrite64(int file, const void *data, size_t size, off64_t offset) {
  return withBuffer(data, size, kReadsIt, NEXT(pwrite64), file, data, size, offset);
}

EXPORT ssize_t pread64(int file, void *data, size_t size, off64_t offset) {
  return withBuffer(data, size, kWritesIt, NEXT(pread64), file, data, size, offset);
}

EXPORT ssize_t pwrite(int file, const void *data, size_t size, off_t offset) { return pwrite64(file, data, size, offset); }

EXPORT ssize_t pread(int file, void *data, size_t size, off_t offset) { return pread64(file, data, size, offset); }

EXPORT ssize_t writev(int file, const iovec *buffers, int count) {
  return withBuffers(buffers, countOf(count), kReadsIt, NEXT(writev), file, buffers, count);
}

EXPORT ssize_t readv(int file, const iovec *buffers, int count) {
  return withBuffers(buffers, countOf(count), kWritesIt, NEXT(readv), file, buffers, count);
}

EXPORT ssize_t send(int socket, const void *data, size_t size, int flags) {
  return withBuffer(data, size, kReadsIt, NEXT(send), socket, data, size, flags);
}

EXPORT ssize_t recv(int socket, void *data, size_t size, int flags) {
  return withBuffer(data, size, kWritesIt, NEXT(recv), socket, data, size, flags);
}

EXPORT ssize_t sendmsg(int socket, const msghdr *message, int flags) {
  return withBuffers(message->msg_iov, message->msg_iovlen, kReadsIt, NEXT(sendmsg), socket, message, flags);
}

EXPORT size_t fwrite(const void *data, size_t size, size_t count, FILE *file) {
  return withBuffer(data, size * count, kReadsIt, NEXT(fwrite), data, size, count, file);
}

EXPORT size_t fread(void *data, size_t size, size_t count, FILE *file) {
  return withBuffer(data, size * count, kWritesIt, NEXT(fread), data, size, count, file);
}
