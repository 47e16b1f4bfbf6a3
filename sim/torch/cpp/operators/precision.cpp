#include "precision.h"

#include <algorithm>

#include "host_call.h"

namespace streamsim {
namespace {

constexpr size_t kHalfToFloat = 2, kInputType = 3;  // arguments of softmax, and of its backward

void runAsGiven(const c10::OperatorHandle &op, torch::jit::Stack &stack) {
  op.redispatchBoxed(c10::DispatchKeySet(c10::DispatchKey::CPU), &stack);
}

bool isNarrow(at::ScalarType type) { return type == at::kHalf || type == at::kBFloat16 || type == at::kComplexHalf; }

// Returns the real type of 16 bits that some arguments have, if any.
std::optional<at::ScalarType> narrowTypeAmong(const torch::jit::Stack &arguments) {
  std::optional<at::ScalarType> found;
  for (const c10::IValue &argument : arguments) {
    forEachTensor(argument, [&](const at::Tensor &tensor) {
      if (isNarrow(tensor.scalar_type())) found = c10::toRealValueType(tensor.scalar_type());
    });
  }
  return found;
}

at::Tensor roundedTo(at::ScalarType type, const at::Tensor &wide) {
  if (wide.scalar_type() == at::kFloat) return wide.to(type);
  return wide.scalar_type() == at::kComplexFloat && type == at::kHalf ? wide.to(at::kComplexHalf) : wide;
}

// Runs a kernel on float32 copies of its narrow tensors, and gives its new results a type.
void runWidened(const c10::OperatorHandle &op, const Traits &traits, torch::jit::Stack &stack, at::ScalarType resultType) {
  struct Written {
    at::Tensor given, wide;
  };
  std::vector<Written> written;
  for (size_t i = 0; i < stack.size(); i++) {
    replaceTensors(stack[i], [&](const at::Tensor &given) {
      const at::Tensor wide = isNarrow(given.scalar_type()) ? given.to(given.is_complex() ? at::kComplexFloat : at::kFloat) : given;
      if (traits.roles[i] == Role::kWrite || traits.roles[i] == Role::kWriteInTraining) written.push_back({given, wide});
      return at::Tensor(wide);
    });
  }
  runAsGiven(op, stack);
  for (const auto &[given, wide] : written) {
    if (!given.is_same(wide)) given.resize_(wide.sizes()).copy_(wide);
  }
  for (c10::IValue &result : stack) {
    replaceTensors(result, [&](const at::Tensor &values) {
      const auto argument = std::find_if(written.begin(), written.end(), [&](const Written &w) { return w.wide.is_same(values); });
      return argument != written.end() ? argument->given : roundedTo(resultType, values);
    });
  }
}

// A kernel refuses a mixture of types, which widening would hide.
bool areAllHalf(const torch::jit::Stack &arguments) {
  return std::all_of(arguments.begin(), arguments.end(), [](const c10::IValue &argument) {
    return !argument.isTensor() || !argument.toTensor().defined() || c10::toRealValueType(argument.toTensor().scalar_type()) == at::kHalf;
  });
}

}  // namespace

void runCpuKernel(const c10::OperatorHandle &op, const Traits &traits, torch::jit::Stack &stack) {
  const bool backToHalf = traits.precision == Precision::kSoftmaxBackward && stack[kInputType].toScalarType() == at::kHalf;
  if (backToHalf) {
    stack[kInputType] = at::kFloat;
    return runWidened(op, traits, stack, at::kHalf);
  }
  const std::optional<at::ScalarType> narrow = narrowTypeAmong(stack);
  if (!narrow) return runAsGiven(op, stack);
  if (traits.precision == Precision::kSoftmax && stack[kHalfToFloat].toBool()) {
    stack[kHalfToFloat] = false;
    return runWidened(op, traits, stack, at::kFloat);
  }
  if (traits.precision == Precision::kForHalf && areAllHalf(stack)) return runWidened(op, traits, stack, at::kHalf);
  torch::jit::Stack arguments = stack;
  try {
    runAsGiven(op, stack);
  } catch (const c10::NotImplementedError &) {
    stack = std::move(arguments);
    runWidened(op, traits, stack, *narrow);
  }
}

}  // namespace streamsim
