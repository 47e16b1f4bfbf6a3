// Gives every operator a CUDA kernel.
#include <torch/library.h>

#include <mutex>
#include <set>

#include "boxed_kernel.h"
#include "storage.h"

namespace streamsim {
namespace {

using c10::DispatchKey;

// The CPU's kernels of these only look at or change a tensor's shape, and so serve any device.
const std::set<std::string> kShapeKernels = {
    "aten::_reshape_alias", "aten::as_strided",      "aten::is_set_to",    "aten::set_", "aten::unfold",
    "aten::view",           "aten::view_as_complex", "aten::view_as_real", "aten::_nested_view_from_buffer",
};

// These have a composite kernel that would choose a GPU's library, or call its kernel without the dispatcher.
const std::set<std::string> kRunWhole = {"aten::convolution", "aten::_convolution", "aten::convolution_backward"};

// _cuda/operators.py has its kernel.
constexpr std::string_view kLeftToPython = "aten::_nested_tensor_from_mask_left_aligned";

class OperatorKernel final : public c10::OperatorKernel {
 public:
  void operator()(const c10::OperatorHandle &op, c10::DispatchKeySet /*keys*/, torch::jit::Stack *stack) {
    std::call_once(once_, [&] { traits_ = std::make_shared<Traits>(op); });
    runOnHost(op, traits_, *stack);
  }

 private:
  std::once_flag once_;
  std::shared_ptr<const Traits> traits_;
};

void shapeKernel(const c10::OperatorHandle &op, torch::jit::Stack *stack) {
  op.redispatchBoxed(c10::DispatchKeySet(DispatchKey::CPU), stack);
}

// It serves the operators that libraries define later, and those that only a GPU has.
void fallbackKernel(const c10::OperatorHandle &op, torch::jit::Stack *stack) {
  TORCH_CHECK_NOT_IMPLEMENTED(op.hasKernelForDispatchKey(DispatchKey::CPU), "streamsim does not support ", op.operator_name(),
                              ": it runs an operator's CPU kernel, and this one has none. Use an operator that has one, ",
                              "or give it one with torch.library.register_kernel(\"", op.operator_name().name, "\", \"cpu\").");
  runOnHost(op, std::make_shared<Traits>(op), *stack);
}

void refuseLayout(const c10::OperatorHandle &op, torch::jit::Stack * /*stack*/) {
  TORCH_CHECK_NOT_IMPLEMENTED(false, "streamsim does not support ", op.operator_name(), " here, since it simulates only dense ",
                              "tensors; keep sparse, nested and quantized tensors on the CPU");
}

// A composite kernel outranks a fallback, so these are named one by one. One piece of work for a whole list is quicker.
bool runsOnHost(const c10::OperatorHandle &op) {
  const std::string &name = op.operator_name().name;
  if (name == kLeftToPython) return false;
  const bool isForEach = name.rfind("aten::_foreach_", 0) == 0 && op.hasKernelForDispatchKey(DispatchKey::CompositeExplicitAutograd);
  return op.hasKernelForDispatchKey(DispatchKey::CPU) || isForEach || kRunWhole.count(name) > 0;
}

const bool kernelsAreRegistered = [] {
  auto &aten = *new torch::Library(torch::Library::IMPL, "aten", DispatchKey::CUDA, __FILE__, __LINE__);
  registerStorageKernels(aten);
  c10::Dispatcher &dispatcher = c10::Dispatcher::singleton();
  for (const c10::OperatorName &name : dispatcher.getAllOpNames()) {
    const std::optional<c10::OperatorHandle> op = dispatcher.findSchema(name);
    if (name.getNamespace() != "aten" || !op || op->hasKernelForDispatchKey(DispatchKey::CUDA) || !runsOnHost(*op)) continue;
    const std::string overload = c10::toString(name);
    if (kShapeKernels.count(name.name) > 0) {
      aten.impl(overload.c_str(), torch::CppFunction::makeFromBoxedFunction<shapeKernel>());
    } else {
      aten.impl(overload.c_str(), torch::CppFunction::makeFromBoxedFunctor(std::make_unique<OperatorKernel>()));
    }
  }
  auto &all = *new torch::Library(torch::Library::IMPL, "_", DispatchKey::CUDA, __FILE__, __LINE__);
  all.fallback(torch::CppFunction::makeFromBoxedFunction<fallbackKernel>());
  for (const DispatchKey key : {DispatchKey::SparseCUDA, DispatchKey::SparseCsrCUDA, DispatchKey::QuantizedCUDA, DispatchKey::NestedTensorCUDA}) {
    auto &other = *new torch::Library(torch::Library::IMPL, "_", key, __FILE__, __LINE__);
    other.fallback(torch::CppFunction::makeFromBoxedFunction<refuseLayout>());
  }
  return true;
}();

}  // namespace
}  // namespace streamsim
