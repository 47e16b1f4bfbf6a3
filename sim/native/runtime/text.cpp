// The C and C++ libraries' functions that read or write text. As in libc.cpp, the
// linker sends the program's calls of each __wrap_ function here.
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include <algorithm>
#include <ostream>

#include "thread.h"

using namespace streamsim;

namespace {

void touch(const void *address, size_t size, int kind, uintptr_t pc) {
  if (checksAll()) record(address, size, kind, pc);
}

// Notes the read of a string, which ends at its null or at a limit.
void readText(const char *text, uintptr_t pc, size_t limit = SIZE_MAX) {
  if (text && watched) touch(text, std::min(strnlen(text, limit) + 1, limit), SS_READ, pc);
}

// Reads a width or a precision. It is negative if the arguments say that there is none.
long takeNumber(const char *&format, va_list &arguments) {
  if (*format == '*') {
    format++;
    return va_arg(arguments, int);
  }
  long number = 0;
  for (; '0' <= *format && *format <= '9'; format++) number = std::min(10 * number + (*format - '0'), 1L << 40);
  return number;
}

template <class Argument>
void skip(va_list &arguments) {
  (void)va_arg(arguments, Argument);
}

// Takes the arguments of the conversion that follows a percent sign. Returns false for one that it does not know.
bool readConversion(const char *&format, va_list &arguments, uintptr_t pc) {
  format += strspn(format, "#0- +'I");
  takeNumber(format, arguments);
  const long precision = *format == '.' ? takeNumber(++format, arguments) : -1;
  const char length = *format;
  format += strspn(format, "hlqLjzZt");
  const bool isLong = length != 'h' && length != *format;
  const char conversion = *format++;
  if (conversion == '\0') return false;

  if (conversion == 's' && !isLong) {
    readText(va_arg(arguments, const char *), pc, precision < 0 ? SIZE_MAX : size_t(precision));
  } else if (strchr("spnS", conversion)) {
    skip<void *>(arguments);
  } else if (strchr("diouxXbBcC", conversion)) {
    isLong && conversion != 'c' ? skip<long long>(arguments) : skip<int>(arguments);
  } else if (strchr("aAeEfFgG", conversion)) {
    length == 'L' ? skip<long double>(arguments) : skip<double>(arguments);
  } else {
    return conversion == '%' || conversion == 'm';
  }
  return true;
}

// Notes the reads of a format, and of the strings that it prints.
void readFormat(const char *format, va_list original, uintptr_t pc) {
  if (!watched || !format) return;
  readText(format, pc);
  va_list arguments;
  va_copy(arguments, original);
  format = strchr(format, '%');
  while (format && readConversion(++format, arguments, pc)) format = strchr(format, '%');
  va_end(arguments);
}

int printToFile(FILE *file, const char *format, va_list arguments, uintptr_t pc) {
  readFormat(format, arguments, pc);
  return vfprintf(file, format, arguments);
}

int printToText(char *text, size_t size, const char *format, va_list arguments, uintptr_t pc) {
  readFormat(format, arguments, pc);
  const int length = size == SIZE_MAX ? vsprintf(text, format, arguments) : vsnprintf(text, size, format, arguments);
  if (length >= 0) touch(text, std::min(size_t(length) + 1, size), SS_WRITE, pc);
  return length;
}

}  // namespace

// Defines a variadic function and its v form. The parameters end with `format`.
#define PRINTS(name, call, ...)                                       \
  STREAMSIM_EXPORT int __wrap_v##name(__VA_ARGS__, va_list arguments) { \
    const uintptr_t pc = CALLER_PC;                                   \
    return call;                                                      \
  }                                                                   \
  STREAMSIM_EXPORT int __wrap_##name(__VA_ARGS__, ...) {              \
    const uintptr_t pc = CALLER_PC;                                   \
    va_list arguments;                                                \
    va_start(arguments, format);                                      \
    const int length = call;                                          \
    va_end(arguments);                                                \
    return length;                                                    \
  }
PRINTS(printf, printToFile(stdout, format, arguments, pc), const char *format)
PRINTS(fprintf, printToFile(file, format, arguments, pc), FILE *file, const char *format)
PRINTS(sprintf, printToText(text, SIZE_MAX, format, arguments, pc), char *text, const char *format)
PRINTS(snprintf, printToText(text, size, format, arguments, pc), char *text, size_t size, const char *format)

STREAMSIM_EXPORT int __wrap_puts(const char *text) {
  readText(text, CALLER_PC);
  return puts(text);
}

STREAMSIM_EXPORT int __wrap_fputs(const char *text, FILE *file) {
  readText(text, CALLER_PC);
  return fputs(text, file);
}

STREAMSIM_EXPORT char *__wrap_fgets(char *text, int size, FILE *file) {
  char *line = fgets(text, size, file);
  if (line) touch(line, strlen(line) + 1, SS_WRITE, CALLER_PC);
  return line;
}

// What operator<< calls for a string of any kind.
STREAMSIM_EXPORT std::ostream *__wrap__ZSt16__ostream_insertIcSt11char_traitsIcEERSt13basic_ostreamIT_T0_ES6_PKS3_l(
    std::ostream &out, const char *text, std::streamsize size) {
  if (size > 0) touch(text, size, SS_READ, CALLER_PC);
  return &std::__ostream_insert(out, text, size);
}

STREAMSIM_EXPORT size_t __wrap_strnlen(const char *text, size_t limit) {
  readText(text, CALLER_PC, limit);
  return strnlen(text, limit);
}

STREAMSIM_EXPORT int __wrap_strncmp(const char *a, const char *b, size_t limit) {
  size_t same = 0;
  while (same < limit && a[same] != '\0' && a[same] == b[same]) same++;
  touch(a, std::min(same + 1, limit), SS_READ, CALLER_PC);
  touch(b, std::min(same + 1, limit), SS_READ, CALLER_PC);
  return strncmp(a, b, limit);
}

STREAMSIM_EXPORT const void *__wrap_memchr(const void *bytes, int value, size_t size) {
  const void *found = memchr(bytes, value, size);
  touch(bytes, found ? uintptr_t(found) - uintptr_t(bytes) + 1 : size, SS_READ, CALLER_PC);
  return found;
}

STREAMSIM_EXPORT char *__wrap_strdup(const char *text) {
  readText(text, CALLER_PC);
  return strdup(text);
}

STREAMSIM_EXPORT char *__wrap_stpcpy(char *target, const char *text) {
  readText(text, CALLER_PC);
  touch(target, strlen(text) + 1, SS_WRITE, CALLER_PC);
  return stpcpy(target, text);
}

STREAMSIM_EXPORT char *__wrap_strcat(char *target, const char *text) {
  readText(text, CALLER_PC);
  readText(target, CALLER_PC);
  touch(target + strlen(target), strlen(text) + 1, SS_WRITE, CALLER_PC);
  return strncat(target, text, SIZE_MAX);
}

STREAMSIM_EXPORT char *__wrap_strncat(char *target, const char *text, size_t limit) {
  readText(text, CALLER_PC, limit);
  readText(target, CALLER_PC);
  touch(target + strlen(target), strnlen(text, limit) + 1, SS_WRITE, CALLER_PC);
  return strncat(target, text, limit);
}

STREAMSIM_EXPORT char *__wrap_strtok(char *text, const char *separators) {
  if (text) touch(text, strlen(text), SS_WRITE, CALLER_PC);
  return strtok(text, separators);
}

STREAMSIM_EXPORT void __wrap_qsort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *)) {
  touch(items, count * size, SS_WRITE, CALLER_PC);
  qsort(items, count, size, compare);
}

// Each reads the string `text`, and some a second one. Newer C libraries have other names for the conversions.
// NOLINTBEGIN(bugprone-macro-parentheses,cert-err34-c): the arguments bring their own, and the calls are the program's.
#define READS(symbol, name, second, parameters, arguments) \
  STREAMSIM_EXPORT auto __wrap_##symbol parameters->decltype(name arguments) { \
    readText(text, CALLER_PC);                             \
    readText(second, CALLER_PC);                           \
    return name arguments;                                 \
  }
#define READS_ONE(name) READS(name, name, nullptr, (const char *text), (text))
#define READS_TWO(name) READS(name, name, other, (const char *text, const char *other), (text, other))
#define FINDS(name) READS(name, name, nullptr, (const char *text, int letter), (text, letter))
#define READS_REAL(name) READS(name, name, nullptr, (const char *text, char **end), (text, end))
#define READS_INTEGER(name)                                                           \
  READS(name, name, nullptr, (const char *text, char **end, int base), (text, end, base)) \
  READS(__isoc23_##name, name, nullptr, (const char *text, char **end, int base), (text, end, base))
READS_ONE(atoi) READS_ONE(atol) READS_ONE(atoll) READS_ONE(atof) READS_ONE(perror)
READS_TWO(strstr) READS_TWO(strspn) READS_TWO(strcspn) READS_TWO(strpbrk) READS_TWO(strcasecmp) READS_TWO(strcoll)
FINDS(strchr) FINDS(strrchr)
READS_REAL(strtof) READS_REAL(strtod) READS_REAL(strtold)
READS_INTEGER(strtol) READS_INTEGER(strtoul) READS_INTEGER(strtoll) READS_INTEGER(strtoull)

// A scan stores through as many of its arguments as it says. The first byte of each stands for the whole.
#define SCANS(name, input, call, ...)                                                             \
  STREAMSIM_EXPORT int __wrap_##name(__VA_ARGS__, ...) {                                          \
    va_list arguments;                                                                            \
    readText(input, CALLER_PC);                                                                   \
    va_start(arguments, format);                                                                  \
    const int stored = call;                                                                      \
    va_end(arguments);                                                                            \
    va_start(arguments, format);                                                                  \
    for (int i = 0; i < stored; i++) touch(va_arg(arguments, void *), 1, SS_WRITE, CALLER_PC);    \
    va_end(arguments);                                                                            \
    return stored;                                                                                \
  }
#define SCANNERS(prefix)                                                                       \
  SCANS(prefix##scanf, nullptr, vscanf(format, arguments), const char *format)                 \
  SCANS(prefix##fscanf, nullptr, vfscanf(file, format, arguments), FILE *file, const char *format) \
  SCANS(prefix##sscanf, text, vsscanf(text, format, arguments), const char *text, const char *format)
SCANNERS(__isoc99_)
SCANNERS(__isoc23_)
// NOLINTEND(bugprone-macro-parentheses,cert-err34-c)
