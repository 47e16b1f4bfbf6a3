#include "plain.h"

#include <signal.h>
#include <string.h>

static const int *kept;

int plainSum(const int *values, int count) {
  int sum = 0;
  for (int i = 0; i < count; i++) sum += values[i];
  return sum;
}

void plainSet(int *value, int to) { *value = to; }

long plainLoadTwo(const int *values) {
  long both = 0;
  memcpy(&both, values, sizeof both);
  return both;
}

void plainKeep(const int *value) { kept = value; }

int plainReadKept() { return *kept; }

int plainReadAfterFilling(int *values, cudaStream_t stream, bool wait) {
  cudaMemsetAsync(values, 0, sizeof(int), stream);
  if (wait) cudaStreamSynchronize(stream);
  return values[0];
}

int plainReadAfter(void (*callback)(int *), int *values) {
  callback(values);
  return values[0];
}

void plainIncrement(void *value) { ++*static_cast<int *>(value); }

void plainWithLocal(void (*callback)(int *)) {
  int values[64] = {};
  callback(values);
}

size_t plainSave(const int *values, size_t count, FILE *file) { return fwrite(values, sizeof(int), count, file); }

int plainTwice(int value) { return 2 * value; }

int plainSumUndisturbed(const int *values, int count) {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
  return plainSum(values, count);
}
