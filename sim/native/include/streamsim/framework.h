/* The calls of a framework such as PyTorch, which computes its own values and declares what its work touches. */
#ifndef STREAMSIM_FRAMEWORK_H
#define STREAMSIM_FRAMEWORK_H

#include <stddef.h>
#include <stdint.h>

/* Each comment gives a call's words, and after the arrow its results. The order is that of driver.FrameworkCall. */
enum streamsim_call {
  STREAMSIM_DEFINE_FRAME,       /* site, the site of its caller or 0, line, is a library's; the name is "function\nfile" */
  STREAMSIM_DEVICE_COUNT,       /* -> count */
  STREAMSIM_SYNCHRONIZE_DEVICE, /* device */
  STREAMSIM_ENABLE_PEER,        /* device, peer */
  STREAMSIM_DEFAULT_STREAM,     /* device -> stream */
  STREAMSIM_CREATE_STREAM,      /* device, priority, is blocking -> stream; the name is the stream's */
  STREAMSIM_DESTROY_STREAM,     /* stream */
  STREAMSIM_QUERY_STREAM,       /* stream */
  STREAMSIM_SYNCHRONIZE_STREAM, /* stream */
  STREAMSIM_CREATE_EVENT,       /* device, is timed -> event */
  STREAMSIM_DESTROY_EVENT,      /* event */
  STREAMSIM_RECORD_EVENT,       /* event, stream */
  STREAMSIM_WAIT_FOR_EVENT,     /* stream, event */
  STREAMSIM_QUERY_EVENT,        /* event */
  STREAMSIM_SYNCHRONIZE_EVENT,  /* event */
  STREAMSIM_ELAPSED_TIME,       /* start, end -> nanoseconds */
  STREAMSIM_BEGIN_CAPTURE,      /* stream, cudaStreamCaptureMode, pool -> capture */
  STREAMSIM_END_CAPTURE,        /* stream -> graph */
  STREAMSIM_CAPTURE_INFO,       /* stream -> cudaStreamCaptureStatus, capture */
  STREAMSIM_LAUNCH_GRAPH,       /* graph, stream, capture */
  STREAMSIM_DROP_CAPTURE,       /* capture, its graph or 0 */
  STREAMSIM_ALLOCATE,           /* stream, or 0 for pinned memory; size -> block, offset in its arena, rounded size */
  STREAMSIM_REGISTER,           /* size -> block */
  STREAMSIM_RELEASE_BLOCK,      /* block */
  STREAMSIM_RECORD_STREAM,      /* block, stream */
  STREAMSIM_EMPTY_CACHE,        /* is the pinned one */
  STREAMSIM_CACHE_STATS,        /* device, or -1 for pinned memory -> bytes reserved, bytes pending, segments, capacity,
                                   and the small pool's bytes reserved and segments */
  STREAMSIM_LAUNCH,             /* stream, nanoseconds or 0, the capture or 0, will be revised, accesses... -> node */
  STREAMSIM_REVISE,             /* capture, node, the accesses of its next run... */
  STREAMSIM_HOST_ACCESS,        /* accesses... */
  STREAMSIM_FINISHED_WATCHES,   /* -> count, watches... that every thread now follows */
  STREAMSIM_REPORT,             /* is a deadlock, then a rank and a site for each call; the name is the message */
  STREAMSIM_JOIN_RANKS,         /* rank, the launcher sets the exit status; the name is a directory of all ranks */
  STREAMSIM_SET_RANGES,         /* the name is the ranges that the thread is in */
  STREAMSIM_RELEASE,            /* key */
  STREAMSIM_ACQUIRE,            /* key */
  STREAMSIM_DROP_ORDER,         /* key */
  STREAMSIM_CHOOSE_THREAD,      /* how many could go on -> which does */
  STREAMSIM_BEGIN_THREAD,       /* the name is the thread's */
  STREAMSIM_END_THREAD,
  /* The rest are for a scheduled process. A limit is in nanoseconds, -1 for none, or -2 for no wait at all. */
  STREAMSIM_LOCK,               /* key, limit -> it has the lock */
  STREAMSIM_UNLOCK,             /* key */
  STREAMSIM_USE,                /* key, changes it; a step on something else that threads share */
  STREAMSIM_MEET,               /* key; two threads wait there for each other */
  STREAMSIM_JOIN,               /* the thread's key, limit -> it has ended */
  STREAMSIM_SLEEP,              /* nanoseconds */
  STREAMSIM_READ_CLOCK,         /* -> a long time is to have passed since the last reading */
  STREAMSIM_HOLD_STREAM,        /* stream, holds it or lets it go; one thread at a time does, which orders nothing */
  STREAMSIM_DOUBT,              /* the name is why a search cannot be complete */
  STREAMSIM_CALLS
};

/* An access is the words: block, is a write, watch or 0, width, n, m, then n pairs of a count and a stride, then
   m offsets in rising order. It touches width bytes at each offset plus each sum of multiples of the strides. */

/* A site has this bit, which no address of code has. */
#define STREAMSIM_SITE_BIT ((uint64_t)1 << 62)

enum { STREAMSIM_MAX_RESULTS = 7 };

#ifdef __cplusplus
extern "C" {
#endif

/* Makes a call from a site, and returns CUDA's error code. The name is for reports. */
int streamsimFrameworkCall(int call, const char *name, uint64_t site, const uint64_t *words, size_t count,
                           uint64_t results[STREAMSIM_MAX_RESULTS]);

/* A live process has the simulator inside it, which is quick. A scheduled one is served from outside, and
   its threads run only when the simulator says so, which a search needs. */
enum streamsim_mode {
  STREAMSIM_LIVE,
  STREAMSIM_SCHEDULED,
  STREAMSIM_SCHEDULED_ALONE /* It repeats a live run, which it can do only while it has one thread. */
};

/* Comes before any other call, on the main thread, and reads the environment. It returns the mode. */
int streamsimChooseMode(void);

/* Ends a process that cannot be scheduled after all. A search then samples live runs, and says why. */
void streamsimGiveUpSchedule(const char *why);

/* These start a thread of a scheduled process. Its parent gets a port, has the system make the thread, and starts it.
   The thread itself begins by waiting at the port for its turn. */
void *streamsimNewPort(void);
void streamsimStartThread(void *port, uint64_t key, uint64_t site);
void streamsimAwaitFirstTurn(void *port);

/* These are for a signal handler, which gives its context. The first returns how many bytes the faulting
   instruction surely touches, and whether it is known to write. The second asks for SIGTRAP after each
   instruction, or for no more, and returns 0 if the processor cannot do that. */
size_t streamsimFaultingAccess(const void *context, int *writes);
int streamsimSetStepping(void *context, int on);

#ifdef __cplusplus
}
#endif

#endif
