// The headers under cccl come before those of the program's own CCCL. This one tells it that the compiler is clang.
#pragma once
#pragma GCC system_header

// Dependent launches and NVTX's C++ interface are not simulated.
#ifndef CCCL_DISABLE_PDL
#define CCCL_DISABLE_PDL
#endif
#ifndef CCCL_DISABLE_NVTX
#define CCCL_DISABLE_NVTX
#endif

// With clang, CCCL takes the toolkit's version from here.
#include <cuda.h>

#pragma push_macro("__NVCC__")
#undef __NVCC__
#include_next <cuda/std/__cccl/compiler.h>
#pragma pop_macro("__NVCC__")
