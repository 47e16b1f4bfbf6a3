// The cases that cases_test.go runs, as `PROGRAM NAME bug` and `PROGRAM NAME fixed`.
//
//   BUG(name, "pattern") { ... }  With `fixed` false, the report must match the pattern and name
//                                 every line of the case that ends in "// <-". With `fixed` true,
//                                 there must be no finding and every CHECK must hold.
//   WORKS(name) { ... }           Only the latter.
//
// A comment such as "// options: strict" on the first line sets STREAMSIM_OPTIONS, and
// "// lazy only" marks a bug that another schedule need not meet.
#pragma once

#include <stdio.h>
#include <stdlib.h>

struct Case {
  Case(const char *name, void (*run)());

  const char *name;
  void (*run)();
  Case *next;
};

extern bool fixed;

#define WORKS(name)                     \
  static void name();                   \
  static Case name##_case(#name, name); \
  static void name()
#define BUG(name, pattern) WORKS(name)

// The condition is evaluated in the buggy run too, where it may be the access that races.
#define CHECK(...)                                                              \
  do {                                                                          \
    if (!(__VA_ARGS__)) {                                                       \
      printf("%s:%d: check failed: %s\n", __FILE__, __LINE__, #__VA_ARGS__);    \
      if (fixed) exit(1);                                                       \
    }                                                                           \
  } while (0)
#define OK(...) CHECK((__VA_ARGS__) == 0)
