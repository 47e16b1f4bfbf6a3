/* The data that passes between the C++ runtime and the engine. */
#ifndef STREAMSIM_ABI_H
#define STREAMSIM_ABI_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* cgo's header spells bool as C does. */
#if defined(__cplusplus) && !defined(_Bool)
#define _Bool bool
#endif

/* It rises with every change to this file, to the calls or commands, or to the hooks that a program calls. */
#define SS_ABI_VERSION 2

/* See runtime/message.h. A structure that goes into one is made of whole words. */
typedef struct {
  const uintptr_t *words;
  size_t count;
} ss_message;

/* What the driver can have the program do. */
enum {
  SS_COPY,
  SS_FILL,
  SS_READ_BYTES,
  SS_WRITE_BYTES,
  SS_MAP,
  SS_SYSCALL,
  SS_RUN_KERNEL,
  SS_RUN_TASK,
  SS_START_TASK,
  SS_AWAIT_TASK,
  SS_MODULES,
  SS_NOTE_PROTECTED,
  SS_SET_GUARDED,
  SS_NOTE_FINDING,
  SS_EXIT,
  SS_HALT,
  SS_COMPUTE,
  /* These are for a scheduled program alone. */
  SS_REPLY,
  SS_EXIT_AT_ONCE,
  SS_START_WORKER,
  SS_ATTEMPT,
  SS_DRAIN,
  SS_COMMANDS
};

/* From this bit up, a pc holds the number of its call stack; see runtime/stacks.h. */
#define SS_STACK_SHIFT 48

/* Who is calling, and from where. */
typedef struct {
  uintptr_t thread; /* the engine's handle, 0 until the thread's first call */
  uintptr_t pc;     /* the return address into the program */
  const char *name; /* the call, for messages */
  bool per_thread;  /* stream 0 is the per-thread default stream */
  bool main;        /* it is the thread that the process began with */
} ss_caller;

/* As driver.RangeKind. An AccessLog holds the first four. */
enum { SS_WRITE, SS_READ, SS_ATOMIC, SS_END_OF_LOCAL, SS_FREED, SS_FREED_FOR_REUSE, SS_BEGIN_OF_LOCAL, SS_FORGET,
       SS_DEVICE_ATOMIC };

enum { SS_LOAD, SS_STORE, SS_UPDATE }; /* what an atomic operation did */

/* Bytes that one instruction touched, or whose history no longer matters. */
typedef struct {
  uintptr_t begin, end, pc;
  int kind;
  bool rounded; /* it includes gaps that were not touched */
} ss_range;

typedef struct {
  uintptr_t kernel; /* a struct streamsimKernel */
  uintptr_t grid[3], block[3], shared;
  uintptr_t resumed; /* what an earlier run left suspended, or 0 */
  uintptr_t patience; /* see driver.KernelTurn */
  size_t size;       /* of the arguments */
} ss_kernel;

/* as driver.SignalKind */
enum { SS_PUBLISH, SS_OBSERVE, SS_FENCE_TO_ACQUIRE, SS_POLL, SS_WAIT, SS_PAUSE, SS_REPUBLISH, SS_VOLATILE_STORE, SS_NEW_PUBLISHER, SS_COVERS_TOO_MUCH };

/* Something that a kernel has done to order its accesses. */
typedef struct {
  size_t after; /* how many of its ranges come first */
  uintptr_t kind, begin, end, pc;
  uintptr_t system, acquires; /* its scope is the system, and not the device; it needs no fence after it */
} ss_signal;

typedef struct {
  ss_range *ranges; /* good until the next kernel runs */
  size_t count;
  ss_signal *signals;
  size_t signal_count;
  uintptr_t suspended; /* it spins, and is to be resumed */
  bool stuck;          /* and it has done nothing else since it last was */
  int fault; /* a CUDA error, or 0 */
  const char *reason;
  uintptr_t pc; /* of the fault, or 0 if that is not known */
} ss_kernel_result;

/* A host function or an OpenReg task. Only the runtime reads the fields. */
typedef struct {
  uintptr_t invoke, function, data, stream;
} ss_task;

/* A copy or fill of height rows of width bytes. */
typedef struct {
  uintptr_t dst, src;
  size_t width, height, dst_pitch, src_pitch;
  intptr_t kind; /* a cudaMemcpyKind */
  intptr_t async;
  uintptr_t stream;
} ss_transfer;

enum { SS_GO_CALLERS = 48 };

enum { SS_PAGEABLE, SS_PINNED, SS_DEVICE, SS_MANAGED }; /* as cudaMemoryType */

typedef struct {
  uintptr_t base;
  size_t size;
  intptr_t kind, device;
} ss_block;

typedef struct {
  bool openreg, instrumented;
  bool framework;                       /* its calls are those of streamsim/framework.h */
  bool sees_threads;                    /* the process calls our pthread functions, not the C library's */
  bool direct;                          /* see Session.Direct */
  bool leaping_clock;                   /* see Session.LeapingClock */
  bool spurious;                        /* see Session.Spurious */
  bool backwards;                       /* see Session.Backwards */
  bool in_go;                           /* see Session.IsGo */
  bool old_token;                       /* see Session.ReplaysOldToken */
  bool no_stacks;                       /* see Session.WantsStacks */
  bool system_memory;                   /* see Session.HasSystemMemory */
  int concurrent;                       /* the program has started a thread or queued a host function */
  int relaxed;                          /* a host thread has made a relaxed atomic operation */
  int64_t slept;                        /* the nanoseconds that host threads have asked to sleep for */
  int threads, blocked;                 /* host threads, and how many of them wait outside the engine */
  int forever;                          /* of those, how many wait with no time limit */
  int open_ended;                       /* such waits, also of host functions, that a signal could end */
  int waits;                            /* how many such waits have begun */
  unsigned blocks;                      /* how many blocks of kernels have begun */
  uintptr_t guarded_begin, guarded_end; /* where OpenReg's device memory lies */
  uintptr_t heap_begin, heap_end;       /* where malloc in a kernel takes its memory */
  size_t max_ranges;                    /* see AccessLog::drain */
  void (*run_kernel)(const ss_kernel *, const void *closure, ss_kernel_result *);
  void (*add_flag)(uintptr_t address); /* see KernelHistory */
  void (*run_task)(ss_task, uintptr_t thread, int status);
  ss_message (*obey)(ss_message command);
} ss_runtime;

#endif
