// Package client calls CUDA through cgo.
package client

// #cgo LDFLAGS: -lstreamsim
// #include <cuda_runtime_api.h>
import "C"

import (
	"runtime"
	"unsafe"
)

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

// A worker keeps one thread for CUDA, as bindings do, and is handed closures.
type worker struct {
	jobs   chan func()
	done   chan struct{}
	stream C.cudaStream_t
}

func newWorker() *worker {
	w := &worker{jobs: make(chan func()), done: make(chan struct{})}
	go func() {
		runtime.LockOSThread()
		for job := range w.jobs {
			job()
			w.done <- struct{}{}
		}
	}()
	w.do(func() { C.cudaStreamCreate(&w.stream) })
	return w
}

func (w *worker) do(job func()) {
	w.jobs <- job
	<-w.done
}

func (w *worker) pinned() *int32 {
	var value unsafe.Pointer
	w.do(func() { C.cudaMallocHost(&value, 4) })
	return (*int32)(value)
}

func (w *worker) clear(value *int32) {
	w.do(func() { C.cudaMemsetAsync(unsafe.Pointer(value), 0, 4, w.stream) })
}

func (w *worker) wait() { w.do(func() { C.cudaStreamSynchronize(w.stream) }) }
