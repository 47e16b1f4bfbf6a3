// What an operator does with its arguments on a GPU. Most of it comes from the schema, and the rest from tables.
#pragma once

#include <ATen/core/dispatch/Dispatcher.h>

#include <cstdint>
#include <string>
#include <vector>

namespace streamsim {

enum class Role : uint8_t {
  kRead,
  kWrite,
  kWriteInTraining,  // It is read unless the argument Traits::training is true.
  kShapeOnly,
};

// Indexing says which elements of its first argument an operator touches.
enum class Indexing : uint8_t {
  kAll,
  kSlices,     // (self, dim, index), as index_select
  kRows,       // (self, indices), as embedding_renorm_
  kElements,   // (self, dim, index), as gather
  kFlat,       // (self, index), as take
  kSubscript,  // (self, indices), as self[indices]
};

// Sync says when an operator makes the host wait for the stream.
enum class Sync : uint8_t {
  kNever,
  kAlways,
  kAtEnd,              // once all its work is queued
  kForMasks,           // among its indices
  kWithoutOutputSize,  // its second argument
  kToReadValue,        // if the argument Traits::readByHost is a tensor on a device
};

// Precision says when a CPU kernel gets float32 in place of 16 bits.
enum class Precision : uint8_t {
  kWhereMissing,     // if it refuses them
  kForHalf,          // for float16 too, with which it is many times slower or fails in another way
  kSoftmax,          // (self, dim, half_to_float)
  kSoftmaxBackward,  // (grad_output, output, dim, input_dtype)
};

struct Traits {
  explicit Traits(const c10::OperatorHandle &op);

  std::string name;
  std::vector<Role> roles;  // by argument
  size_t results;
  Indexing indexing = Indexing::kAll;
  Sync sync = Sync::kNever;
  Precision precision = Precision::kWhereMissing;
  int training = -1;   // the argument, if any
  int generator = -1;  // the same
  int readByHost = -1;
  bool random = false;
  bool takesHostTensors = false;  // beside scalars
  bool splitsByDevice = false;    // Its composite kernel takes tensors from several devices.
};

}  // namespace streamsim
