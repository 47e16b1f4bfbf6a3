// The functions of a library that streamsim cc does not compile.
#pragma once

#include <cuda_runtime_api.h>
#include <stdio.h>

int plainSum(const int *values, int count);
void plainSet(int *value, int to);
long plainLoadTwo(const int *values);
void plainKeep(const int *value);
int plainReadKept();
int plainReadAfterFilling(int *values, cudaStream_t stream, bool wait);
int plainReadAfter(void (*callback)(int *), int *values);
void plainIncrement(void *value);
void plainWithLocal(void (*callback)(int *));
size_t plainSave(const int *values, size_t count, FILE *file);
int plainSumUndisturbed(const int *values, int count);
int plainTwice(int value);
