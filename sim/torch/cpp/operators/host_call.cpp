#include "host_call.h"

#include <ATen/CPUGeneratorImpl.h>

#include <cstring>

#include "../device/generators.h"
#include "arrivals.h"
#include "indexing.h"
#include "precision.h"

namespace streamsim {
namespace {

// Lends the CPU's default generator another engine, for an operator that takes no generator.
class BorrowedEngine {
 public:
  explicit BorrowedEngine(const at::Generator &lender) : own_(exchange(lender.get<at::CPUGeneratorImpl>()->engine())) {}
  ~BorrowedEngine() { exchange(own_); }
  BorrowedEngine(const BorrowedEngine &) = delete;

 private:
  static at::mt19937 exchange(const at::mt19937 &engine) {
    auto *generator = at::detail::getDefaultCPUGenerator().get<at::CPUGeneratorImpl>();
    const std::lock_guard lock(generator->mutex_);
    const at::mt19937 before = generator->engine();
    generator->set_engine(engine);
    return before;
  }

  at::mt19937 own_;
};

}  // namespace

torch::jit::Stack HostCall::run(bool advance) const {
  torch::jit::Stack stack = arguments;
  std::optional<BorrowedEngine> borrowed;
  if (generator && traits->generator >= 0) {
    stack[traits->generator] = generatorForOperator(*generator, advance);
  } else if (generator) {
    borrowed.emplace(generatorForOperator(*generator, advance));
  }
  runCpuKernel(op, *traits, stack);
  return stack;
}

Accesses HostCall::accesses(bool withWrites) const {
  Accesses all;
  for (const Use &use : uses) {
    const bool write = use.role == Role::kWrite;
    if (use.role == Role::kShapeOnly || (write && !withWrites)) continue;
    if (use.argument == 0 && traits->indexing != Indexing::kAll) {
      all.add(use.operand, write, selectionOf(traits->indexing, arguments));
    } else {
      all.add(use.operand, write);
    }
  }
  for (const Operand &result : results) {
    if (withWrites && result.alias.defined()) all.add(result, true);
  }
  return all;
}

void HostCall::replay() const {
  for (const Use &use : uses) awaitArrivals(use.operand);
  const Operand *destination = results.begin();
  for (const c10::IValue &result : run(true)) {
    forEachTensor(result, [&](const at::Tensor &values) {
      if (destination->alias.defined()) copyValues(*destination, values);
      ++destination;
    });
  }
}

void copyValues(const Operand &to, const at::Tensor &from) {
  if (from.numel() == 0) return;
  awaitArrivals(to);
  if (to.alias.sizes() == from.sizes() && to.alias.strides() == from.strides()) {
    memcpy(to.begin(), from.const_data_ptr(), to.extent());
  } else {
    to.alias.copy_(from);
  }
}

}  // namespace streamsim
