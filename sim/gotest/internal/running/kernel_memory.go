package running

import (
	"cmp"
	"maps"
	"runtime"
	"slices"
	"strings"
	"unsafe"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
)

// An Access is one to ordinary memory, which is not on a stack.
type Access struct {
	Pointer unsafe.Pointer
	Size    uintptr
	Mode    trace.Mode
	Name    string
}

// callers are enough frames to reach from a report of an access to the program.
type callers [5]uintptr

type keptAccess struct {
	Access
	from callers
}

// KeepForKernel keeps an access by a kernel's goroutine, and ignores that of any other goroutine.
func KeepForKernel(a Access) {
	k, inKernel := KernelOf(nil)
	if !inKernel {
		return
	}
	const ownFrames = 3
	access := keptAccess{Access: a}
	runtime.Callers(ownFrames, access.from[:])
	kept := &k.run.kept
	kept.Lock()
	defer kept.Unlock()
	if kept.accesses == nil {
		kept.accesses = map[keptAccess]bool{}
		kernelBusiness.Add(1)
	}
	kept.accesses[access] = true
}

// replay makes some accesses the kernel's own, in an order that does not depend on its goroutines' race.
func (r *Run) replay(accesses map[keptAccess]bool) {
	inOrder := slices.SortedFunc(maps.Keys(accesses), func(a, b keptAccess) int {
		return cmp.Or(slices.Compare(a.from[:], b.from[:]), cmp.Compare(uintptr(a.Pointer), uintptr(b.Pointer)), cmp.Compare(a.Size, b.Size))
	})
	var site *api.Site
	for i, a := range inOrder {
		if i == 0 || a.from != inOrder[i-1].from {
			site = api.LazyStack(a.from.programsFrame)
		}
		r.AccessInKernel(site, a.Pointer, a.Size, a.Mode, a.Name)
	}
}

func (c callers) programsFrame() []trace.Frame {
	frames := runtime.CallersFrames(c[:])
	for {
		frame, more := frames.Next()
		if !more || !strings.Contains(frame.Function, "/sim/gotest/internal/") {
			return []trace.Frame{{Function: frame.Function, File: frame.File, Line: frame.Line}}
		}
	}
}
