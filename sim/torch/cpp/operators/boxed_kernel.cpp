#include "boxed_kernel.h"

#include <ATen/EmptyTensor.h>
#include <c10/core/DeviceGuard.h>

#include "../device/generators.h"
#include "graphs.h"
#include "host_call.h"
#include "indexing.h"
#include "storage.h"

namespace streamsim {
namespace {

using Arguments = c10::ArrayRef<c10::IValue>;

// Where a call's tensors are.
struct Devices {
  std::optional<c10::Device> own, other;
};

Devices devicesOf(Arguments arguments, const Traits &traits) {
  Devices devices;
  std::optional<c10::Device> named;
  for (size_t i = 0; i < arguments.size(); i++) {
    if (arguments[i].isDevice()) named = arguments[i].toDevice();
    forEachTensor(arguments[i], [&](const at::Tensor &tensor) {
      if (tensor.is_cuda() && !devices.own) devices.own = tensor.device();
      const bool isScalar = tensor.dim() == 0 && traits.roles[i] != Role::kWrite;
      if (tensor.is_cpu() ? !isScalar && !traits.takesHostTensors : tensor.device() != devices.own) devices.other = tensor.device();
    });
  }
  if (!devices.own) devices.own = cudaDevice(resolveDevice(named ? named->index() : DeviceIndex(-1)));
  return devices;
}

bool syncs(const Traits &traits, Arguments arguments) {
  if (traits.sync == Sync::kToReadValue) return arguments[traits.readByHost].isTensor() && arguments[traits.readByHost].toTensor().is_cuda();
  return traits.sync == Sync::kAlways || (traits.sync == Sync::kForMasks && countsMask(arguments)) ||
         (traits.sync == Sync::kWithoutOutputSize && arguments[1].isNone());
}

// A DeviceCall turns a call's arguments into a HostCall's, and that's results into the call's.
class DeviceCall {
 public:
  DeviceCall(const c10::OperatorHandle &op, const std::shared_ptr<const Traits> &traits, c10::Device device, Graph *graph)
      : host{op, traits, {}, {}, {}, {}}, device_(device), graph_(graph) {}

  void takeArguments(torch::jit::Stack &stack) {
    const Traits &traits = *host.traits;
    const auto first = stack.end() - ptrdiff_t(traits.roles.size());
    host.arguments.assign(std::make_move_iterator(first), std::make_move_iterator(stack.end()));
    stack.erase(first, stack.end());
    for (size_t i = 0; i < host.arguments.size(); i++) {
      c10::IValue &argument = host.arguments[i];
      if (argument.isDevice()) argument = c10::Device(c10::kCPU);
      replaceTensors(argument, [&](const at::Tensor &tensor) { return takeTensor(tensor, i); });
    }
    if (traits.random) host.generator = generator();
  }

  // Gives each out= tensor the shape that the kernel gave its alias.
  void followResizes() {
    for (size_t i = 0; i < originals_.size(); i++) {
      const at::Tensor &original = originals_[i];
      Operand &operand = host.uses[i].operand;
      if (host.uses[i].role != Role::kWrite) continue;
      const at::Tensor values = operand.alias;
      const bool moved = values.storage().data_ptr().get() != original.storage().data_ptr().get();
      if (!moved && values.sizes() == original.sizes() && values.strides() == original.strides()) continue;
      if (moved) growStorage(original.storage(), values.storage().nbytes());
      original.unsafeGetTensorImpl()->set_sizes_and_strides(values.sizes(), values.strides(), values.storage_offset());
      if (!moved) continue;
      operand = operandOf(original, name());
      copyValues(operand, values);
      values.unsafeGetTensorImpl()->set_storage_keep_dtype(operand.alias.storage());
    }
  }

  at::Tensor takeResult(const at::Tensor &values) {
    TORCH_CHECK_NOT_IMPLEMENTED(values.layout() == at::kStrided && !values.is_quantized() && !values.is_nested(),
                                "streamsim does not support ", name(),
                                ", since it simulates only dense tensors; keep sparse, nested and quantized tensors on the CPU");
    Operand &result = host.results.emplace_back();
    for (size_t i = 0; i < originals_.size(); i++) {
      if (values.is_same(host.uses[i].operand.alias)) return originals_[i];
    }
    for (size_t i = 0; i < originals_.size(); i++) {
      if (values.is_alias_of(host.uses[i].operand.alias)) return sameViewIn(originals_[i].storage(), values);
    }
    const size_t size = at::detail::computeStorageNbytes(values.sizes(), values.strides(), values.itemsize(), values.storage_offset());
    at::Tensor made = sameViewIn(c10::Storage(c10::Storage::use_byte_size_t(), int64_t(size), deviceAllocator(), true), values);
    result = operandOf(made, name());
    copyValues(result, values);
    return made;
  }

  HostCall host;

 private:
  const char *name() const { return host.traits->name.c_str(); }

  Role roleOf(size_t argument) const {
    const Traits &traits = *host.traits;
    if (traits.roles[argument] != Role::kWriteInTraining) return traits.roles[argument];
    return traits.training < 0 || host.arguments[traits.training].toBool() ? Role::kWrite : Role::kRead;
  }

  at::Tensor takeTensor(const at::Tensor &tensor, size_t argument) {
    if (!tensor.is_cuda()) return graph_ ? scalarAsCaptured(tensor) : tensor;
    const HostCall::Use &use = host.uses.emplace_back(HostCall::Use{operandFor(tensor), argument, roleOf(argument)});
    originals_.push_back(tensor);
    if (graph_ && use.role == Role::kWrite) graph_->saveForUndo(use.operand);
    return use.operand.alias;
  }

  // Kernels ask whether two arguments are one tensor, or share a storage. Those of a list of tensors do not.
  Operand operandFor(const at::Tensor &tensor) const {
    for (size_t i = 0; i < originals_.size() && !host.traits->splitsByDevice; i++) {
      if (tensor.is_same(originals_[i])) return host.uses[i].operand;
      if (tensor.is_alias_of(originals_[i])) return operandOf(tensor, name(), host.uses[i].operand.alias.storage());
    }
    return operandOf(tensor, name());
  }

  // A graph keeps the value that a CPU tensor had during the capture.
  static at::Tensor scalarAsCaptured(const at::Tensor &tensor) {
    return tensor.unsafeGetTensorImpl()->is_wrapped_number() ? tensor : tensor.clone();
  }

  at::Generator generator() const {
    const int argument = host.traits->generator;
    const bool given = argument >= 0 && host.arguments[argument].isGenerator();
    const at::Generator chosen = given ? host.arguments[argument].toGenerator() : defaultGenerator(device_.index());
    return graph_ ? sharingState(chosen) : chosen;
  }

  c10::Device device_;
  Graph *graph_;
  c10::SmallVector<at::Tensor, 4> originals_;  // one for each of the host call's uses
};

void capture(Graph &graph, c10::Stream stream, const HostCall &host) {
  const bool varies = host.traits->indexing != Indexing::kAll;
  graph.add(host.traits->name.c_str(), stream, host.accesses(true), varies, [host, varies] {
    host.replay();
    return varies ? host.accesses(true) : Accesses();
  });
}

}  // namespace

void runOnHost(const c10::OperatorHandle &op, const std::shared_ptr<const Traits> &traits, torch::jit::Stack &stack) {
  const Action action;
  const BelowAutograd below;
  const char *name = traits->name.c_str();
  const size_t count = traits->roles.size();
  c10::IValue *first = stack.data() + stack.size() - count;
  if (traits->indexing == Indexing::kSubscript) uploadSubscripts(first, count);

  const Devices devices = devicesOf(Arguments(first, count), *traits);
  if (devices.other && traits->splitsByDevice) return op.callBoxedForDispatchKey(c10::DispatchKey::CompositeExplicitAutograd, stack);
  TORCH_CHECK(!devices.other, "Expected all tensors to be on the same device, but found at least two devices, ", *devices.own,
              " and ", *devices.other, "! (in ", name, ")");
  const c10::DeviceGuard onDevice(*devices.own);
  const c10::Stream stream = currentStream(-1);
  const StreamHold hold(stream);
  Graph *graph = Graph::capturing(stream);
  const bool waits = syncs(*traits, Arguments(first, count));
  const bool waitsAtEnd = traits->sync == Sync::kAtEnd;
  if ((waits || waitsAtEnd) && graph) synchronizeImplicitly(stream, name);  // It fails, and the simulator says why.

  DeviceCall call(op, traits, *devices.own, graph);
  call.takeArguments(stack);
  torch::jit::Stack results = call.host.run(graph == nullptr);
  if (waits) {  // The host learns a value or a size, and only then can the results be made.
    launch(name, stream, call.host.accesses(false));
    synchronizeImplicitly(stream, name);
  }
  call.followResizes();
  for (c10::IValue &result : results) {
    replaceTensors(result, [&](const at::Tensor &values) { return call.takeResult(values); });
    stack.push_back(std::move(result));
  }
  if (graph) {
    capture(*graph, stream, call.host);
  } else if (!waits || !call.host.results.empty()) {
    launch(name, stream, call.host.accesses(true));
  }
  if (waitsAtEnd) synchronizeImplicitly(stream, name);
}

}  // namespace streamsim
