#include "copies.h"

#include <ATen/MemoryOverlap.h>

#include "arrivals.h"
#include "graphs.h"

namespace streamsim {
namespace {

constexpr const char *kCopy = "aten::copy_";

// One side of a copy is either an operand, or else a CPU tensor that the host itself reads or writes during the call.
struct Side {
  Operand operand;
  bool queued;

  void addTo(Accesses &accesses, bool write) const {
    if (queued) accesses.add(operand, write);
  }
};

struct Copy {
  Side to, from;

  Accesses accesses() const {
    Accesses all;
    from.addTo(all, false);
    to.addTo(all, true);
    return all;
  }

  void moveValues() const {
    const Unprotected source(pinnedBytes(from)), destination(pinnedBytes(to));
    to.operand.alias.copy_(from.operand.alias);
  }

  static const void *pinnedBytes(const Side &side) {
    return side.queued && side.operand.block.device == kHost ? side.operand.begin() : nullptr;
  }
};

bool isPinned(const at::Tensor &tensor) { return tensor.is_cpu() && findBlock(tensor.storage().data_ptr()).has_value(); }

// A device copies straight from or to pinned memory only if that is one run of bytes in the other side's order.
// Otherwise PyTorch goes through a pageable copy on the host.
bool copiesDirectly(const at::Tensor &host, const at::Tensor &device) {
  if (!isPinned(host) || host.numel() != device.numel()) return false;
  if (host.is_contiguous()) return true;
  return host.is_non_overlapping_and_dense() && host.dtype() == device.dtype() && host.squeeze().strides() == device.squeeze().strides();
}

Side sideOf(const at::Tensor &tensor, const at::Tensor &other) {
  if (tensor.is_cuda() || copiesDirectly(tensor, other)) return {operandOf(tensor, kCopy), true};
  return {{tensor, {}}, false};
}

// A graph keeps alive the pinned memory that was allocated during its capture.
void capture(Graph &graph, c10::Stream stream, const Copy &copy, const at::Tensor &host) {
  const Accesses accesses = copy.accesses();
  const bool keepsHost = host.defined() && findBlock(host.storage().data_ptr()).value_or(Block{}).capture == graph.capture();
  graph.add(kCopy, stream, accesses, accesses.hasPinned(), [copy, kept = keepsHost ? host : at::Tensor()] {
    awaitArrivals(copy.from.operand);
    awaitArrivals(copy.to.operand);
    copy.moveValues();
    return copy.accesses();
  });
  if (copy.to.operand.block.device == kHost) return;
  graph.saveForUndo(copy.to.operand);
  copy.moveValues();
}

// The copy runs on the source's current stream, between that and the destination's.
void copyOnDevices(const at::Tensor &to, const at::Tensor &from) {
  const c10::Stream stream = currentStream(from.device().index());
  const c10::Stream other = currentStream(to.device().index());
  const StreamHold hold(stream, other);
  notePlace(other.device_index());
  const Copy copy{sideOf(to, from), sideOf(from, to)};
  if (stream != other) {
    enablePeerAccess(stream.device_index(), other.device_index());
    waitForStream(stream, other);
  }
  Graph *graph = Graph::capturing(stream);
  if (graph) {
    capture(*graph, stream, copy, {});
  } else {
    copy.moveValues();
    launch(kCopy, stream, copy.accesses());
  }
  if (stream != other) waitForStream(other, stream);
}

void copyWithHost(const at::Tensor &to, const at::Tensor &from, bool nonBlocking) {
  const at::Tensor &host = to.is_cpu() ? to : from;
  const c10::Stream stream = currentStream((to.is_cpu() ? from : to).device().index());
  const StreamHold hold(stream);
  notePlace(kHost);
  const Copy copy{sideOf(to, from), sideOf(from, to)};
  const bool direct = copy.to.queued && copy.from.queued;
  Graph *graph = Graph::capturing(stream);
  if (graph) {
    TORCH_CHECK(direct, "Cannot copy between CPU and CUDA tensors during CUDA graph capture unless the CPU tensor is pinned. ",
                "Please use tensor.pin_memory() or allocate the tensor with pin_memory=True.");
    if (!nonBlocking) synchronizeImplicitly(stream, kCopy);  // It fails, and the simulator says why.
    return capture(*graph, stream, copy, host);
  }

  // A download to pageable memory is done when the call returns, and the host writes the values only then.
  const bool staged = !copy.to.queued;
  if (!staged) copy.moveValues();
  launch(kCopy, stream, copy.accesses());
  if (!nonBlocking) {
    synchronizeImplicitly(stream, kCopy);
  } else if (staged) {
    synchronize(stream, kCopy);
  } else if (direct) {
    recordStream(host.const_data_ptr(), stream);
  }
  if (staged) copy.moveValues();
}

}  // namespace

at::Tensor &copy(at::Tensor &to, const at::Tensor &from, bool nonBlocking) {
  if (to.is_same(from)) return to;
  TORCH_CHECK(!to._is_zerotensor(), "ZeroTensors are immutable. Please materialize the tensor using `.clone()`, if you want a mutable zero tensor.");
  if (from._is_zerotensor()) return to.zero_();
  const Action action;
  const BelowAutograd below;
  if (to.numel() == 0 && from.numel() == 0) return to;
  if (to.is_cuda() && from.is_cuda()) {
    at::assert_no_partial_overlap(to, from);
    copyOnDevices(to, from);
  } else {
    copyWithHost(to, from, nonBlocking);
  }
  return to;
}

}  // namespace streamsim
