#include "fibers.h"

#include <stdint.h>

#include <algorithm>

#define FUNCTION(name, body) \
  __asm__(".pushsection .text\n.p2align 4\n.globl " name "\n.type " name ", %function\n" name ":\n" body "\n.size " name ", . - " name "\n.popsection")

// The next thread is mostly at an earlier wait of the kernel's than this one, where a return would be mispredicted and a jump is not.
#define SWITCH_STACK(body, jump)                      \
  FUNCTION("streamsimSwitchStack", body "ret");       \
  FUNCTION("streamsimSwitchFromKernel", body jump);   \
  __asm__(".hidden streamsimSwitchStack")

#if defined(__x86_64__)

// A prepared stack has six registers, the entry, and a null return address for that.
constexpr size_t kFrameWords = 8, kEntryWord = 6;
SWITCH_STACK(R"(
  push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
)", "pop %rax; jmp *%rax");

#elif defined(__aarch64__)

constexpr size_t kFrameWords = 20, kEntryWord = 11;
SWITCH_STACK(R"(
  sub sp, sp, #160
  stp x19, x20, [sp]; stp x21, x22, [sp, #16]; stp x23, x24, [sp, #32]; stp x25, x26, [sp, #48]; stp x27, x28, [sp, #64]
  stp x29, x30, [sp, #80]; stp d8, d9, [sp, #96]; stp d10, d11, [sp, #112]; stp d12, d13, [sp, #128]; stp d14, d15, [sp, #144]
  mov x2, sp
  str x2, [x0]
  mov sp, x1
  ldp x19, x20, [sp]; ldp x21, x22, [sp, #16]; ldp x23, x24, [sp, #32]; ldp x25, x26, [sp, #48]; ldp x27, x28, [sp, #64]
  ldp x29, x30, [sp, #80]; ldp d8, d9, [sp, #96]; ldp d10, d11, [sp, #112]; ldp d12, d13, [sp, #128]; ldp d14, d15, [sp, #144]
  add sp, sp, #160
)", "ret");

#else
#error "kernels run only on x86-64 and AArch64"
#endif

void *streamsim::prepareStack(char *top, void (*entry)()) {
  uintptr_t *frame = reinterpret_cast<uintptr_t *>(top) - kFrameWords;
  std::fill_n(frame, kFrameWords, 0);
  frame[kEntryWord] = uintptr_t(entry);
  return frame;
}
