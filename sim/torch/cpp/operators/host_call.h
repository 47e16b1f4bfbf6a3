// One call of an operator, with CPU tensors in place of the device's.
#pragma once

#include <ATen/core/Generator.h>

#include <memory>

#include "accesses.h"
#include "traits.h"

namespace streamsim {

// Calls visit for each defined tensor in a value, which may be a list.
template <class Visit>
void forEachTensor(const c10::IValue &value, const Visit &visit) {
  if (value.isTensor() && value.toTensor().defined()) visit(value.toTensor());
  if (!value.isList()) return;
  for (const c10::IValue &element : value.toListRef()) forEachTensor(element, visit);
}

// Replaces each defined tensor in a value. A list is copied, since its owner may still use it.
template <class Replace>
void replaceTensors(c10::IValue &value, const Replace &replace) {
  if (value.isTensor() && value.toTensor().defined()) value = replace(value.toTensor());
  if (!value.isList() || value.isIntList()) return;
  c10::impl::GenericList replaced(value.toList().elementType());
  replaced.reserve(value.toListRef().size());
  for (c10::IValue element : value.toListRef()) {
    replaceTensors(element, replace);
    replaced.push_back(std::move(element));
  }
  value = replaced;
}

// A HostCall holds no memory of the device's, so a graph can keep it.
struct HostCall {
  struct Use {
    Operand operand;
    size_t argument;
    Role role;
  };

  // Runs the CPU's kernel, and returns its results. The generator moves on if asked to.
  torch::jit::Stack run(bool advance) const;

  // Returns what the call has touched. The results are left out unless asked for.
  Accesses accesses(bool withWrites) const;

  // Runs it again, for a graph, and puts the results where they were.
  void replay() const;

  c10::OperatorHandle op;
  std::shared_ptr<const Traits> traits;
  torch::jit::Stack arguments;
  std::optional<at::Generator> generator;  // the device's
  c10::SmallVector<Use, 4> uses;
  c10::SmallVector<Operand, 2> results;  // one for each defined tensor; it is undefined for one that is no new tensor
};

// Copies values between CPU tensors of one shape.
void copyValues(const Operand &to, const at::Tensor &from);

}  // namespace streamsim
