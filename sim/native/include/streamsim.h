/* Declares host synchronisation that streamsim cannot see, such as a pipe or
 * a volatile flag. `streamsim cc` defines __STREAMSIM__. */
#ifndef STREAMSIM_H
#define STREAMSIM_H

#ifdef __cplusplus
extern "C" {
#endif

/* What a thread did, or waited for, before streamsimRelease(key) happens before
 * what any thread does after a later streamsimAcquire(key). Any address is a key. */
__attribute__((visibility("default"))) void streamsimRelease(const void *key);
__attribute__((visibility("default"))) void streamsimAcquire(const void *key);

#ifdef __cplusplus
}
#endif

#endif
