/* NVTX's C calls. Reports show their names and ranges. They return what they do when no profiler is attached. */
#pragma once
#pragma GCC system_header

#include <stddef.h>
#include <stdint.h>

#include "streamsim/nvtx_abi.h"

#define NVTX_VERSION 3
#define NVTX_EVENT_ATTRIB_STRUCT_SIZE ((uint16_t)sizeof(nvtxEventAttributes_t))
#define NVTX_NO_PUSH_POP_TRACKING (-2)

typedef uint64_t nvtxRangeId_t;
typedef struct nvtxDomainRegistration_st *nvtxDomainHandle_t;
typedef struct nvtxStringRegistration_st *nvtxStringHandle_t;

typedef enum nvtxColorType_t { NVTX_COLOR_UNKNOWN = 0, NVTX_COLOR_ARGB = 1 } nvtxColorType_t;

typedef enum nvtxMessageType_t {
  NVTX_MESSAGE_UNKNOWN = 0,
  NVTX_MESSAGE_TYPE_ASCII = 1,
  NVTX_MESSAGE_TYPE_UNICODE = 2,
  NVTX_MESSAGE_TYPE_REGISTERED = 3
} nvtxMessageType_t;

typedef enum nvtxPayloadType_t {
  NVTX_PAYLOAD_UNKNOWN = 0,
  NVTX_PAYLOAD_TYPE_UNSIGNED_INT64 = 1,
  NVTX_PAYLOAD_TYPE_INT64 = 2,
  NVTX_PAYLOAD_TYPE_DOUBLE = 3,
  NVTX_PAYLOAD_TYPE_UNSIGNED_INT32 = 4,
  NVTX_PAYLOAD_TYPE_INT32 = 5,
  NVTX_PAYLOAD_TYPE_FLOAT = 6
} nvtxPayloadType_t;

typedef union nvtxMessageValue_t {
  const char *ascii;
  const wchar_t *unicode;
  nvtxStringHandle_t registered;
} nvtxMessageValue_t;

typedef struct nvtxEventAttributes_v2 {
  uint16_t version, size;
  uint32_t category;
  int32_t colorType;
  uint32_t color;
  int32_t payloadType, reserved0;
  union {
    uint64_t ullValue;
    int64_t llValue;
    double dValue;
    uint32_t uiValue;
    int32_t iValue;
    float fValue;
  } payload;
  int32_t messageType;
  nvtxMessageValue_t message;
} nvtxEventAttributes_t;

/* Each form of a call gives its text as the runtime takes it. */
#define STREAMSIM_TEXT_A(text) text, 0
#define STREAMSIM_TEXT_W(text) 0, text
#define STREAMSIM_TEXT_Ex(event) streamsimTextOf(event), streamsimWideTextOf(event)

__attribute__((no_sanitize("thread"))) static inline const char *streamsimTextOf(const nvtxEventAttributes_t *event) {
  if (event && event->messageType == NVTX_MESSAGE_TYPE_REGISTERED) return (const char *)event->message.registered;
  return event && event->messageType == NVTX_MESSAGE_TYPE_ASCII ? event->message.ascii : 0;
}
__attribute__((no_sanitize("thread"))) static inline const wchar_t *streamsimWideTextOf(const nvtxEventAttributes_t *event) {
  return event && event->messageType == NVTX_MESSAGE_TYPE_UNICODE ? event->message.unicode : 0;
}

#define STREAMSIM_EVENTS(form, Event)                                    \
  static inline void nvtxMark##form(const Event *event) {}               \
  static inline nvtxRangeId_t nvtxRangeStart##form(const Event *event) { \
    return streamsimBeginRange(0, 0, STREAMSIM_TEXT_##form(event));      \
  }                                                                      \
  static inline int nvtxRangePush##form(const Event *event) {            \
    streamsimBeginRange(0, 1, STREAMSIM_TEXT_##form(event));             \
    return NVTX_NO_PUSH_POP_TRACKING;                                    \
  }
#define STREAMSIM_NAMES(form, Char)                                                                                  \
  static inline void nvtxNameCategory##form(uint32_t category, const Char *name) {}                                  \
  static inline void nvtxNameOsThread##form(uint32_t thread, const Char *name) {                                     \
    streamsimNameThread(thread, STREAMSIM_TEXT_##form(name));                                                        \
  }                                                                                                                  \
  static inline nvtxDomainHandle_t nvtxDomainCreate##form(const Char *name) {                                        \
    return (nvtxDomainHandle_t)streamsimKeepText(STREAMSIM_TEXT_##form(name));                                       \
  }                                                                                                                  \
  static inline void nvtxDomainNameCategory##form(nvtxDomainHandle_t domain, uint32_t category, const Char *name) {} \
  static inline nvtxStringHandle_t nvtxDomainRegisterString##form(nvtxDomainHandle_t domain, const Char *text) {     \
    return (nvtxStringHandle_t)streamsimKeepText(STREAMSIM_TEXT_##form(text));                                       \
  }
STREAMSIM_EVENTS(A, char)
STREAMSIM_EVENTS(W, wchar_t)
STREAMSIM_EVENTS(Ex, nvtxEventAttributes_t)
STREAMSIM_NAMES(A, char)
STREAMSIM_NAMES(W, wchar_t)
#undef STREAMSIM_NAMES
#undef STREAMSIM_EVENTS

static inline void nvtxInitialize(const void *reserved) {}
static inline void nvtxRangeEnd(nvtxRangeId_t range) { streamsimEndRange(range); }

static inline void nvtxDomainDestroy(nvtxDomainHandle_t domain) {}
static inline void nvtxDomainMarkEx(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *event) {}
static inline nvtxRangeId_t nvtxDomainRangeStartEx(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *event) {
  return streamsimBeginRange(domain, 0, STREAMSIM_TEXT_Ex(event));
}
static inline void nvtxDomainRangeEnd(nvtxDomainHandle_t domain, nvtxRangeId_t range) { streamsimEndRange(range); }
static inline int nvtxDomainRangePushEx(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *event) {
  streamsimBeginRange(domain, 1, STREAMSIM_TEXT_Ex(event));
  return NVTX_NO_PUSH_POP_TRACKING;
}
static inline int nvtxDomainRangePop(nvtxDomainHandle_t domain) {
  streamsimPopRange(domain);
  return NVTX_NO_PUSH_POP_TRACKING;
}
static inline int nvtxRangePop(void) { return nvtxDomainRangePop(0); }

#define nvtxMark nvtxMarkA
#define nvtxRangeStart nvtxRangeStartA
#define nvtxRangePush nvtxRangePushA
#define nvtxNameCategory nvtxNameCategoryA
#define nvtxNameOsThread nvtxNameOsThreadA
