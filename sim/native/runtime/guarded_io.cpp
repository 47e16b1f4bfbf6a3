// The functions that hand a buffer to the system, where the guard would make them fail. They are
// replaced for the whole process, and report their accesses to guarded memory themselves.
#include <limits.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <deque>

#include "code_kinds.h"
#include "guard.h"
#include "next.h"
#include "scheduled.h"

using namespace streamsim;

namespace {

// A Transfer keeps the guard off the buffers of one call.
class Transfer {
 public:
  Transfer(const iovec *buffers, size_t count) : buffers_(buffers) {
    for (size_t i = 0; i < count; i++) opened_.emplace_back(buffers[i].iov_base);
  }

  // Reports the first bytes of the buffers, where they are guarded.
  void report(size_t bytes, int kind, uintptr_t pc) const {
    if (codeAt(pc) == Code::kRuntime) return;  // It is a wrapper, which reports for itself.
    if (codeAt(pc) == Code::kSystem && whereabouts().site != 0) pc = whereabouts().site;
    for (size_t i = 0; i < opened_.size(); i++) {
      const size_t size = std::min(bytes, buffers_[i].iov_len);
      if (opened_[i]) record(buffers_[i].iov_base, size, kind, pc);
      bytes -= size;
    }
  }

 private:
  const iovec *buffers_;
  std::deque<Unguarded> opened_;
};

// Calls move, which returns how many units it has moved.
template <class Move>
auto transfer(const iovec *buffers, size_t count, size_t unit, int kind, uintptr_t pc, const Move &move) {
  if (!streamsimMayGuard || !host() || !buffers || count > IOV_MAX) return move();
  if (count == 1) {  // This allocates nothing, as befits a signal handler's write.
    const Unguarded opened(buffers->iov_base);
    if (!opened) return move();
  }
  const Transfer opened(buffers, count);
  const auto moved = move();
  if (moved > 0) opened.report(size_t(moved) * unit, kind, pc);
  return moved;
}

}  // namespace

// Each takes the kind of access, the function's name and parameters, and its arguments.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments bring their own.
#define ONE_BUFFER(kind, name, parameters, arguments)                                       \
  STREAMSIM_EXPORT ssize_t name parameters {                                                \
    beforeUsingFile(file, (kind) == SS_READ, CALLER_PC);                                    \
    const iovec buffer = {const_cast<void *>(bytes), size};                                 \
    return transfer(&buffer, 1, 1, kind, CALLER_PC, [&] { return NEXT(name) arguments; }); \
  }
ONE_BUFFER(SS_WRITE, read, (int file, void *bytes, size_t size), (file, bytes, size))
ONE_BUFFER(SS_READ, write, (int file, const void *bytes, size_t size), (file, bytes, size))
ONE_BUFFER(SS_WRITE, pread, (int file, void *bytes, size_t size, off_t at), (file, bytes, size, at))
ONE_BUFFER(SS_READ, pwrite, (int file, const void *bytes, size_t size, off_t at), (file, bytes, size, at))
ONE_BUFFER(SS_WRITE, pread64, (int file, void *bytes, size_t size, off64_t at), (file, bytes, size, at))
ONE_BUFFER(SS_READ, pwrite64, (int file, const void *bytes, size_t size, off64_t at), (file, bytes, size, at))
ONE_BUFFER(SS_WRITE, recv, (int file, void *bytes, size_t size, int flags), (file, bytes, size, flags))
ONE_BUFFER(SS_READ, send, (int file, const void *bytes, size_t size, int flags), (file, bytes, size, flags))
ONE_BUFFER(SS_WRITE, recvfrom, (int file, void *bytes, size_t size, int flags, sockaddr *peer, socklen_t *length),
           (file, bytes, size, flags, peer, length))
ONE_BUFFER(SS_READ, sendto, (int file, const void *bytes, size_t size, int flags, const sockaddr *peer, socklen_t length),
           (file, bytes, size, flags, peer, length))

#define MANY_BUFFERS(kind, name, parameters, arguments)                                         \
  STREAMSIM_EXPORT ssize_t name parameters {                                                    \
    beforeUsingFile(file, (kind) == SS_READ, CALLER_PC);                                        \
    return transfer(buffers, count, 1, kind, CALLER_PC, [&] { return NEXT(name) arguments; }); \
  }
// NOLINTEND(bugprone-macro-parentheses)
MANY_BUFFERS(SS_WRITE, readv, (int file, const iovec *buffers, int count), (file, buffers, count))
MANY_BUFFERS(SS_READ, writev, (int file, const iovec *buffers, int count), (file, buffers, count))
MANY_BUFFERS(SS_WRITE, preadv, (int file, const iovec *buffers, int count, off_t at), (file, buffers, count, at))
MANY_BUFFERS(SS_READ, pwritev, (int file, const iovec *buffers, int count, off_t at), (file, buffers, count, at))
MANY_BUFFERS(SS_WRITE, preadv64, (int file, const iovec *buffers, int count, off64_t at), (file, buffers, count, at))
MANY_BUFFERS(SS_READ, pwritev64, (int file, const iovec *buffers, int count, off64_t at), (file, buffers, count, at))

STREAMSIM_EXPORT ssize_t recvmsg(int file, msghdr *message, int flags) {
  const msghdr given = message ? *message : msghdr{};
  return transfer(given.msg_iov, given.msg_iovlen, 1, SS_WRITE, CALLER_PC, [&] { return NEXT(recvmsg)(file, message, flags); });
}

STREAMSIM_EXPORT ssize_t sendmsg(int file, const msghdr *message, int flags) {
  const msghdr given = message ? *message : msghdr{};
  return transfer(given.msg_iov, given.msg_iovlen, 1, SS_READ, CALLER_PC, [&] { return NEXT(sendmsg)(file, message, flags); });
}

// The C library's own calls of read and write do not come here.
STREAMSIM_EXPORT size_t fread(void *bytes, size_t size, size_t count, FILE *file) {
  const iovec buffer = {bytes, size * count};
  return transfer(&buffer, 1, size, SS_WRITE, CALLER_PC, [&] { return NEXT(fread)(bytes, size, count, file); });
}

STREAMSIM_EXPORT size_t fwrite(const void *bytes, size_t size, size_t count, FILE *file) {
  const iovec buffer = {const_cast<void *>(bytes), size * count};
  return transfer(&buffer, 1, size, SS_READ, CALLER_PC, [&] { return NEXT(fwrite)(bytes, size, count, file); });
}
