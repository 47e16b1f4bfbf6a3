// The form in which the runtime and the driver talk: a list of machine words. Package wire is its other half.
#pragma once

#include <algorithm>
#include <cstring>
#include <type_traits>
#include <vector>

#include "abi.h"

namespace streamsim {

using Word = uintptr_t;

// Bytes go into a message as a length, and then themselves, padded to whole words.
struct Bytes {
  const void *data;
  size_t size;
};

template <class T>
Bytes bytesOf(const std::vector<T> &array) {
  return {array.data(), array.size() * sizeof(T)};
}

constexpr size_t wordsFor(size_t bytes) { return (bytes + sizeof(Word) - 1) / sizeof(Word); }

// A Writer makes a message.
class Writer {
 public:
  void put(Bytes bytes) {
    words_.push_back(bytes.size);
    append(bytes);
  }
  void put(const char *text) { put(Bytes{text, text ? __builtin_strlen(text) : 0}); }
  void put(char *text) { put(static_cast<const char *>(text)); }

  // A number is one word, and a structure of words is those. Any other pointer is an output, and adds nothing.
  template <class T>
  void put(const T &value) {
    if constexpr (std::is_class_v<T>) {
      static_assert(sizeof(T) % sizeof(Word) == 0);
      append({&value, sizeof value});
    } else if constexpr (!std::is_pointer_v<T>) {
      static_assert(!std::is_floating_point_v<T>);
      words_.push_back(Word(value));
    }
  }

  template <class... Values>
  void putAll(const Values &...values) {
    (put(values), ...);
  }

  // Adds bytes with no length.
  void append(Bytes bytes) {
    const size_t start = words_.size();
    words_.resize(start + wordsFor(bytes.size));
    if (bytes.size != 0) __builtin_memcpy(&words_[start], bytes.data, bytes.size);
  }

  void reserve(size_t count) { words_.reserve(count); }
  void clear() { words_.clear(); }
  Bytes bytes() const { return bytesOf(words_); }
  ss_message message() const { return {words_.data(), words_.size()}; }

 private:
  std::vector<Word> words_;
};

// A Reader takes a message apart. Reading past its end gives zeros.
class Reader {
 public:
  explicit Reader(ss_message message) : next_(message.words), end_(message.words + message.count) {}

  bool empty() const { return next_ == end_; }
  Word word() { return empty() ? 0 : *next_++; }

  template <class T = void>
  T *pointer() {
    return reinterpret_cast<T *>(word());
  }

  Bytes bytes() {
    const size_t size = word();
    const Bytes taken = {next_, size};
    next_ += wordsFor(size);
    return taken;
  }

  ss_message message() {
    const Bytes inner = bytes();
    return {static_cast<const Word *>(inner.data), inner.size / sizeof(Word)};
  }

  // Sets a number from one word, or a structure from its words, unless the message has ended.
  template <class T>
  void take(T *output) {
    if (empty()) return;
    __builtin_memcpy(output, next_, sizeof(T));
    next_ += wordsFor(sizeof(T));
  }

  // An argument that is no output takes nothing.
  void take(char * /*text*/) {}
  void take(const char * /*text*/) {}
  template <class T>
  void take(const T & /*input*/) {}

 private:
  const Word *next_, *end_;
};

}  // namespace streamsim
