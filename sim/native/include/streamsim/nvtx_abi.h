/* What NVTX's calls ask of the runtime. Of text and wide, one is null. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(default)
#ifdef __cplusplus
extern "C" {
#endif

/* A nested range is ended by its thread's pop in its domain, and any other by the id that this returns. */
uint64_t streamsimBeginRange(const void *domain, int nested, const char *text, const wchar_t *wide);
void streamsimEndRange(uint64_t id);
void streamsimPopRange(const void *domain);

/* Returns a copy that lasts, and that is the same for the same text. */
const char *streamsimKeepText(const char *text, const wchar_t *wide);

void streamsimNameThread(uint32_t id, const char *text, const wchar_t *wide);
void streamsimNameHandle(int isEvent, const void *handle, const char *text, const wchar_t *wide);

#ifdef __cplusplus
}
#endif
#pragma GCC visibility pop
