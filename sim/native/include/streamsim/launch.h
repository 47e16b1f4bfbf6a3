// What kernels and their launches are rewritten to. As under nvcc, a launch is an ordinary call,
// on the host, of a stub that has the kernel's signature:
//
//   kernel<<<config>>>(arguments)     (streamsim::Launch("kernel", …, config), kernel(arguments))
//   __global__ void kernel(T a) {…}   void kernel(T a) { streamsim::submit(__func__, +[](decltype(a) a) {…}, a); }
//
// So overloads, templates, default arguments and conversions are the compiler's business.
#pragma once

#include <stddef.h>

#include <type_traits>
#include <utility>

#include "../cuda_runtime_api.h"
#include "kernel_abi.h"

// Inlining lets a report name the caller's line, not ours.
#define STREAMSIM_MEMBER __attribute__((always_inline))
// Loading a kernel's arguments is no access of the program's, and would be checked once per thread.
#define STREAMSIM_UNCHECKED __attribute__((no_sanitize("thread")))

namespace streamsim {

// A Launch waits, for as long as it lives, for a stub to take it.
class Launch {
 public:
  STREAMSIM_MEMBER Launch(const char *name, bool perThread, dim3 grid, dim3 block, size_t shared = 0,
                          cudaStream_t stream = 0)
      : config_{name, perThread, grid, block, shared, stream} {
    streamsimBeginLaunch(&config_);
  }
  Launch(const Launch &) = delete;
  ~Launch() { streamsimEndLaunch(&config_); }

  cudaError_t end() { return streamsimEndLaunch(&config_); }

 private:
  streamsimConfig config_;
};

// A kernel gets the bytes of its arguments, so none of their constructors and destructors runs in it.
template <class P>
struct Bytes {
  alignas(P) char data[sizeof(P)];

  explicit Bytes(const volatile void *value) { __builtin_memcpy(data, const_cast<const void *>(value), sizeof data); }
};

enum class Passing { kReference, kCopy, kMove, kBytes };

template <class P>
constexpr Passing passing() {
  return std::is_reference<P>::value                      ? Passing::kReference
         : std::is_trivially_copy_constructible<P>::value ? Passing::kCopy
         : std::is_trivially_move_constructible<P>::value ? Passing::kMove
                                                          : Passing::kBytes;
}

// An Argument holds one, and passes it to each thread's call as a Parameter.
template <size_t I, class P, Passing how = passing<P>()>
struct Argument : Bytes<P> {
  using Parameter = P;
  using Value = std::conditional_t<how == Passing::kCopy, const P &, P &&>;
  using Bytes<P>::Bytes;

  STREAMSIM_UNCHECKED Value pass() { return static_cast<Value>(*reinterpret_cast<P *>(this->data)); }
};

template <size_t I, class P>
struct Argument<I, P, Passing::kReference> {
  using Parameter = const volatile void *;
  Parameter address;

  explicit Argument(Parameter referent) : address(referent) {}
  STREAMSIM_UNCHECKED Parameter pass() { return address; }
};

// The Itanium C++ ABI passes such a type as the address of a copy that the caller makes and destroys.
template <size_t I, class P>
struct Argument<I, P, Passing::kBytes> : Bytes<P> {
  using Parameter = Bytes<P> &&;
  using Bytes<P>::Bytes;

  STREAMSIM_UNCHECKED Bytes<P> pass() { return *this; }
};

template <class Indices, class... P>
struct Closure;

template <size_t... I, class... P>
struct Closure<std::index_sequence<I...>, P...> : Argument<I, P>... {
  void (*body)();

  template <class... A>
  Closure(void (*kernel)(P...), A *...values)
      : Argument<I, P>((const volatile void *)values)..., body(reinterpret_cast<void (*)()>(kernel)) {}

  STREAMSIM_UNCHECKED static void run(void *copy) {
    Closure *self = static_cast<Closure *>(copy);
    reinterpret_cast<void (*)(typename Argument<I, P>::Parameter...)>(self->body)(self->Argument<I, P>::pass()...);
  }
};

template <class... P, class... A>
void submit(const char *name, void (*kernel)(P...), A &...values) {
  Closure<std::index_sequence_for<P...>, P...> closure(kernel, __builtin_addressof(values)...);
  streamsimSubmit(name, closure.run, &closure, sizeof closure);
}

template <class... P, size_t... I>
void callWith(void (*stub)(P...), void **values, std::index_sequence<I...>) {
  (void)values;
  stub(*static_cast<std::remove_reference_t<P> *>(values[I])...);
}

}  // namespace streamsim

// What stream 0 means is settled per source file.
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
static constexpr bool streamsimPerThread = true;
#else
static constexpr bool streamsimPerThread = false;
#endif

// The kernel must keep its type: one cast to void * does not say what its arguments are.
template <class... P>
STREAMSIM_MEMBER static inline cudaError_t cudaLaunchKernel(void (*kernel)(P...), dim3 grid, dim3 block, void **values,
                                                            size_t shared = 0, cudaStream_t stream = 0) {
  streamsim::Launch launch("cudaLaunchKernel", streamsimPerThread, grid, block, shared, stream);
  streamsim::callWith(kernel, values, std::index_sequence_for<P...>());
  return launch.end();
}
