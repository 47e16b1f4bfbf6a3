// Package client calls CUDA through cgo.
package client

// #cgo LDFLAGS: -lstreamsim
// #include <cuda_runtime_api.h>
import "C"

import "unsafe"

// fillTwice fills a buffer on two streams, which race unless it waits between them.
func fillTwice(waits bool) {
	var first, second C.cudaStream_t
	var x unsafe.Pointer
	C.cudaStreamCreate(&first)
	C.cudaStreamCreate(&second)
	C.cudaMalloc(&x, 4)
	C.cudaMemsetAsync(x, 1, 4, first)
	if waits {
		C.cudaStreamSynchronize(first)
	}
	C.cudaMemsetAsync(x, 2, 4, second)
}
