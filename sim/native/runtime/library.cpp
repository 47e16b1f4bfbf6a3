// The runtime's side of streamsim/library.h.
#include "streamsim/library.h"

#include <new>

#include "cuda_call.h"
#include "on_behalf.h"

using namespace streamsim;

namespace {

// A Visit is a thread's time in a library, whose functions may call each other.
struct Visit {
  Visit(const char *call, uintptr_t pc) : behalf(call, pc), thread(host()), pc(pc) {}

  OnBehalf behalf;
  Thread *thread;
  uintptr_t pc;
  Unwatched unwatched;
};

__thread int depth;
alignas(Visit) __thread char room[sizeof(Visit)];

Visit &visit() { return *std::launder(reinterpret_cast<Visit *>(room)); }

}  // namespace

void streamsimEnterLibrary(const char *call, const void *pc) {
  if (depth++ > 0) return;
  new (room) Visit(call, uintptr_t(pc));
  lowerGuardForDriver();
}

void streamsimLeaveLibrary() {
  if (--depth == 0) visit().~Visit();
}

void streamsimLibraryAccess(const void *address, size_t size, bool writes) {
  watched = visit().thread;
  if (address && checksAll()) record(address, size, writes ? SS_WRITE : SS_READ, visit().pc);
  watched = nullptr;
}

cudaError_t streamsimRejectCall(cudaError_t error, const char *problem) { return CALL(goReject, int(error), const_cast<char *>(problem)); }

cudaError_t streamsimEnqueueWork(cudaStream_t stream, const streamsimOperand *operands, size_t count, void (*compute)(const void *),
                                 const void *closure, size_t size) {
  return CALL(goLibraryWork, uintptr_t(stream), uintptr_t(compute), Bytes{operands, count * sizeof *operands}, Bytes{closure, size});
}

cudaError_t streamsimOpenComm(uintptr_t *id) { return CALL(goCommOpen, id); }

cudaError_t streamsimJoinComm(uintptr_t *member, uintptr_t id, int device, int rank, int ranks) {
  return CALL(goCommJoin, member, id, device, rank, ranks);
}

cudaError_t streamsimDescribeMember(streamsimMember *description, uintptr_t member) { return CALL(goCommDescribe, description, member); }
cudaError_t streamsimDestroyMember(uintptr_t member) { return CALL(goCommDestroy, member); }
cudaError_t streamsimBeginGroup() { return CALL(goGroupBegin); }
cudaError_t streamsimEndGroup() { return CALL(goGroupEnd); }
cudaError_t streamsimEnqueueCollective(const streamsimCollective *collective) { return CALL(goCollective, *collective); }
