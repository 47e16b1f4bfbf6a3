//go:build linux && cgo

package main

/*
#define _GNU_SOURCE
#include <link.h>

#include "abi.h"

typedef struct {
	int skip;
	const char *path;
	uintptr_t bias, begin, data, zeros, end;
} ss_module;

static inline int describe_module(struct dl_phdr_info *info, size_t size, void *out) {
	ss_module *m = out;
	if (m->skip--) return 0;
	m->path = info->dlpi_name;
	m->bias = info->dlpi_addr;
	m->begin = m->data = UINTPTR_MAX;
	uintptr_t sealed = 0;
	for (int i = 0; i < info->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
		uintptr_t begin = m->bias + segment->p_vaddr;
		if (segment->p_type == PT_GNU_RELRO) sealed = begin + segment->p_memsz;
		if (segment->p_type != PT_LOAD) continue;
		if (begin < m->begin) m->begin = begin;
		if (begin < m->data && segment->p_flags & PF_W) m->data = begin;
		m->zeros = begin + segment->p_filesz;
		m->end = begin + segment->p_memsz;
	}
	if (m->data < sealed) m->data = sealed;
	return 1;
}

static inline int nth_module(ss_module *m) { return dl_iterate_phdr(describe_module, m); }

static inline ss_kernel_result run_kernel(ss_runtime *r, ss_kernel kernel, const void *closure) {
	ss_kernel_result result = {0};
	r->run_kernel(&kernel, closure, &result);
	return result;
}

static inline void run_task(ss_runtime *r, ss_task task, uintptr_t thread, int status) {
	r->run_task(task, thread, status);
}

static inline void invoke(void (*function)(void)) { function(); }
*/
import "C"

import (
	"cmp"
	"runtime/cgo"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/streamsim/streamsim/sim/native/internal/driver"
)

const executable = "/proc/self/exe"

// process is the C++ runtime as a [driver.Process].
type process struct{ runtime *C.ss_runtime }

func (p process) RunKernel(k driver.Kernel, closure []byte) driver.KernelResult {
	kernel := C.ss_kernel{run: C.uintptr_t(k.Run), size: C.size_t(len(closure))}
	for i := range k.Grid {
		kernel.grid[i], kernel.block[i] = C.uint(k.Grid[i]), C.uint(k.Block[i])
	}
	result := C.run_kernel(p.runtime, kernel, unsafe.Pointer(&closure[0]))
	return driver.KernelResult{Ranges: ranges(result.ranges, result.count), Fault: int(result.fault), Reason: C.GoString(result.reason)}
}

func (p process) RunTask(t driver.Task, as *driver.Thread, status int) {
	handle := cgo.NewHandle(as)
	defer handle.Delete()
	task := C.ss_task{invoke: C.uintptr_t(t.Invoke), function: C.uintptr_t(t.Function), data: C.uintptr_t(t.Data), stream: C.uintptr_t(t.Stream)}
	C.run_task(p.runtime, task, C.uintptr_t(handle), C.int(status))
}

func (process) Modules() (modules []driver.Module) {
	for {
		m := C.ss_module{skip: C.int(len(modules))}
		if C.nth_module(&m) == 0 {
			return modules
		}
		modules = append(modules, driver.Module{
			Span: driver.Span{Begin: uintptr(m.begin), End: uintptr(m.end)},
			Path: cmp.Or(C.GoString(m.path), executable),
			Bias: uintptr(m.bias), Data: uintptr(m.data), Zeros: uintptr(m.zeros),
		})
	}
}

func (p process) Activity() driver.Activity {
	r := p.runtime
	return driver.Activity{
		Concurrent: load(&r.concurrent) != 0, UsesRelaxed: load(&r.relaxed) != 0,
		Slept:   time.Duration(atomic.LoadInt64((*int64)(&r.slept))),
		Threads: load(&r.threads), Blocked: load(&r.blocked), Waits: load(&r.waits), Blocks: load(&r.blocks),
		WaitingForever: load(&r.forever), OpenEndedWaits: load(&r.open_ended),
	}
}

func load[T C.int | C.uint](counter *T) int {
	return int(atomic.LoadInt32((*int32)(unsafe.Pointer(counter))))
}

func (p process) KernelHeap() driver.Span {
	return driver.Span{Begin: uintptr(p.runtime.heap_begin), End: uintptr(p.runtime.heap_end)}
}

func (p process) NoteFinding() { C.invoke(p.runtime.note_finding) }

func (p process) Exit() { C.invoke(p.runtime.exit) }

func (p process) NoteProtected(s driver.Span) {
	p.runtime.guarded_begin, p.runtime.guarded_end = C.uintptr_t(s.Begin), C.uintptr_t(s.End)
}
