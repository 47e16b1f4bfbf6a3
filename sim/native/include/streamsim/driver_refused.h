/* Calls of the driver API that are not simulated. A binding of the whole API links them all, so each is an error only when it is made. */
#pragma once
#pragma GCC system_header

#include "streamsim/driver_types.h"

typedef struct CUtexref_st *CUtexref;
typedef struct CUsurfref_st *CUsurfref;

typedef struct CUDA_ARRAY_DESCRIPTOR_st {
  size_t Width, Height;
  CUarray_format Format;
  unsigned NumChannels;
} CUDA_ARRAY_DESCRIPTOR;

typedef struct CUDA_ARRAY3D_DESCRIPTOR_st {
  size_t Width, Height, Depth;
  CUarray_format Format;
  unsigned NumChannels, Flags;
} CUDA_ARRAY3D_DESCRIPTOR;

#define STREAMSIM_REFUSED(X) \
  X(cuModuleLoadFatBinary, CUmodule *, const void *) \
  X(cuPointerSetAttribute, const void *, CUpointer_attribute, CUdeviceptr) \
  X(cuMemcpy3D, const CUDA_MEMCPY3D *) \
  X(cuMemcpy3DAsync, const CUDA_MEMCPY3D *, CUstream) \
  X(cuMemcpy3DPeer, const CUDA_MEMCPY3D_PEER *) \
  X(cuMemcpy3DPeerAsync, const CUDA_MEMCPY3D_PEER *, CUstream) \
  X(cuArrayCreate, CUarray *, const CUDA_ARRAY_DESCRIPTOR *) \
  X(cuArrayGetDescriptor, CUDA_ARRAY_DESCRIPTOR *, CUarray) \
  X(cuArray3DCreate, CUarray *, const CUDA_ARRAY3D_DESCRIPTOR *) \
  X(cuArray3DGetDescriptor, CUDA_ARRAY3D_DESCRIPTOR *, CUarray) \
  X(cuArrayDestroy, CUarray) \
  X(cuMemcpyAtoA, CUarray, size_t, CUarray, size_t, size_t) \
  X(cuMemcpyAtoD, CUdeviceptr, CUarray, size_t, size_t) \
  X(cuMemcpyAtoH, void *, CUarray, size_t, size_t) \
  X(cuMemcpyAtoHAsync, void *, CUarray, size_t, size_t, CUstream) \
  X(cuMemcpyDtoA, CUarray, size_t, CUdeviceptr, size_t) \
  X(cuMemcpyHtoA, CUarray, size_t, const void *, size_t) \
  X(cuMemcpyHtoAAsync, CUarray, size_t, const void *, size_t, CUstream) \
  X(cuModuleGetSurfRef, CUsurfref *, CUmodule, const char *) \
  X(cuSurfRefGetArray, CUarray *, CUsurfref) \
  X(cuSurfRefSetArray, CUsurfref, CUarray, unsigned) \
  X(cuModuleGetTexRef, CUtexref *, CUmodule, const char *) \
  X(cuTexRefGetAddress, CUdeviceptr *, CUtexref) \
  X(cuTexRefGetAddressMode, CUaddress_mode *, CUtexref, int) \
  X(cuTexRefGetArray, CUarray *, CUtexref) \
  X(cuTexRefGetBorderColor, float *, CUtexref) \
  X(cuTexRefGetFilterMode, CUfilter_mode *, CUtexref) \
  X(cuTexRefGetFlags, unsigned *, CUtexref) \
  X(cuTexRefGetFormat, CUarray_format *, int *, CUtexref) \
  X(cuTexRefGetMaxAnisotropy, int *, CUtexref) \
  X(cuTexRefSetAddress, size_t *, CUtexref, CUdeviceptr, size_t) \
  X(cuTexRefSetAddress2D, CUtexref, const CUDA_ARRAY_DESCRIPTOR *, CUdeviceptr, size_t) \
  X(cuTexRefSetAddressMode, CUtexref, int, CUaddress_mode) \
  X(cuTexRefSetArray, CUtexref, CUarray, unsigned) \
  X(cuTexRefSetBorderColor, CUtexref, float *) \
  X(cuTexRefSetFilterMode, CUtexref, CUfilter_mode) \
  X(cuTexRefSetFlags, CUtexref, unsigned) \
  X(cuTexRefSetFormat, CUtexref, CUarray_format, int) \
  X(cuTexRefSetMaxAnisotropy, CUtexref, unsigned) \
  X(cuTexRefSetMipmapFilterMode, CUtexref, CUfilter_mode) \
  X(cuTexRefSetMipmapLevelBias, CUtexref, float) \
  X(cuTexRefSetMipmapLevelClamp, CUtexref, float, float)
