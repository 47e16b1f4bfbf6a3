// The headers under cccl come before those of the program's own CCCL. This one tells it that the compiler is clang.
#pragma once
#pragma GCC system_header

// 8-bit floats, dependent launches and NVTX's C++ interface are not simulated. CCCL 2 has the underscore.
#ifndef CCCL_DISABLE_NVFP8_SUPPORT
#define CCCL_DISABLE_NVFP8_SUPPORT
#endif
#define _CCCL_DISABLE_NVFP8_SUPPORT
#ifndef CCCL_DISABLE_PDL
#define CCCL_DISABLE_PDL
#endif
#ifndef CCCL_DISABLE_NVTX
#define CCCL_DISABLE_NVTX
#endif

// An old clang rejects CCCL 2's marks of deprecation where they follow a qualifier.
#if __clang_major__ < 16 && !defined(CCCL_IGNORE_DEPRECATED_API)
#define CCCL_IGNORE_DEPRECATED_API
#endif

// With clang, CCCL takes the toolkit's version from here.
#include <cuda.h>

#pragma push_macro("__NVCC__")
#undef __NVCC__
#include_next <cuda/std/__cccl/compiler.h>
#pragma pop_macro("__NVCC__")
