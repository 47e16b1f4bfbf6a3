/* The 4-bit floats are not simulated, so a use of one does not compile. Libraries include this whether or not they use them. */
#pragma once

#include "cuda_bf16.h"
#include "cuda_fp16.h"
