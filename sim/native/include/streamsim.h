/* Declares host synchronisation that streamsim cannot see, such as a pipe or a volatile
 * flag, and ties findings to tests. `streamsim cc` defines __STREAMSIM__. */
#ifndef STREAMSIM_H
#define STREAMSIM_H

#ifdef __cplusplus
extern "C" {
#endif

/* What a thread did, or waited for, before streamsimRelease(key) happens before
 * what any thread does after a later streamsimAcquire(key). Any address is a key. */
__attribute__((visibility("default"))) void streamsimRelease(const void *key);
__attribute__((visibility("default"))) void streamsimAcquire(const void *key);

/* The calls below are for one host thread at a time. Those that check first run the work
 * that is queued. That orders nothing, so a sync that the program lacks is still found. */
#pragma GCC visibility push(default)

/* Checks, and returns the number of findings since the last drain. A finding
 * that comes again after a drain is reported again. */
int streamsimDrain(void);

/* Returns the reports of the findings that the last drain counted. They last until the next. */
const char *streamsimDrainedText(void);

/* Checks, and returns the number of findings since the program began. */
int streamsimCountFindings(void);

/* Between these two, findings of a kind are counted and not reported. The kind is "misuse", as of a
 * call that returns an error, "race", "use-after-free", "fault", or null for any. Both calls check.
 * The second returns the count, and it is a finding if that is 0. */
void streamsimBeginExpected(const char *kind);
int streamsimEndExpected(void);

/* Sets one value of this execution's outcome. `streamsim run` lists the distinct outcomes. It does
 * nothing before the first runtime call. The threads that observe one name must be ordered. */
void streamsimObserve(const char *name, long long value);

/* These are for a program that ends without calling exit, as Go's do. The first promises the second,
 * which checks the work that is left, ends the simulation, and returns the status to exit with. */
void streamsimWillFinish(void);
int streamsimFinish(void);

#pragma GCC visibility pop

#ifdef __cplusplus
}

namespace streamsim {

/* An Expected expects a finding while it lives. */
struct Expected {
  explicit Expected(const char *kind = 0) { streamsimBeginExpected(kind); }
  Expected(const Expected &) = delete;
  ~Expected() { streamsimEndExpected(); }
};

}  // namespace streamsim
#endif

#endif
