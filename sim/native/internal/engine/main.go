//go:build linux && cgo

// Engine is the driver of a live run, inside the program's own process. It is built as
// a C archive, and only passes messages between the C++ runtime and package calls.
package main

/*
#include <stdlib.h>

#include "../../include/streamsim/framework.h"
#include "abi.h"

static inline ss_message obey(ss_runtime *runtime, const uintptr_t *words, size_t count) {
	return runtime->obey((ss_message){words, count});
}
*/
import "C"

import (
	"os"
	"runtime/cgo"
	"runtime/debug"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/streamsim/streamsim/sim/internal/settings"
	"github.com/streamsim/streamsim/sim/native/internal/calls"
	"github.com/streamsim/streamsim/sim/native/internal/driver"
	"github.com/streamsim/streamsim/sim/native/internal/symbols"
	"github.com/streamsim/streamsim/sim/native/internal/wire"
)

// These compile only while the two sides agree: an index other than 0 is out of range.
var (
	_ = [1]int{}[C.SS_ABI_VERSION-settings.ABIVersion]
	_ = [1]int{}[unsafe.Sizeof(C.ss_range{})-unsafe.Sizeof(driver.Range{})]
	_ = [1]int{}[unsafe.Offsetof(C.ss_range{}.pc)-unsafe.Offsetof(driver.Range{}.PC)]
	_ = [1]int{}[unsafe.Offsetof(C.ss_range{}.kind)-unsafe.Offsetof(driver.Range{}.Kind)]
	_ = [1]int{}[unsafe.Offsetof(C.ss_range{}.rounded)-unsafe.Offsetof(driver.Range{}.Rounded)]
	_ = [1]int{}[C.SS_STACK_SHIFT-driver.StackShift]
	_ = [1]int{}[C.SS_GO_CALLERS-driver.MaxGoCallers]
	_ = [1]int{}[C.SS_FORGET-driver.Forget]
	_ = [1]int{}[C.SS_UPDATE-driver.Update]
	_ = [1]int{}[C.SS_MANAGED-driver.Managed]
	_ = [1]int{}[C.SS_COMMANDS-calls.Commands]
	_ = [1]int{}[C.STREAMSIM_CALLS-driver.FrameworkCalls]
	_ = [1]int{}[C.STREAMSIM_MAX_RESULTS-driver.MaxResults]
)

const executable = "/proc/self/exe"

// A framework's operators leave much garbage and a small heap, which the default would collect too often.
const frameworkGCPercent = 400

// session is global because C's calls have no argument to carry it.
var session *driver.Session

func main() {}

// goOpen returns 0, or the status to exit with. Its first argument is SS_ABI_VERSION as the caller knows it.
//
//export goOpen
func goOpen(version C.int, runtime *C.ss_runtime) C.int {
	opened, status := driver.Open(driver.Config{
		Process: &process{calls.Process{Link: link{runtime}, Executable: executable}, runtime},
		ABI:     int(version), Program: os.Args[0], Executable: executable, Getenv: os.Getenv, Stderr: os.Stderr,
		OpenReg: bool(runtime.openreg), Instrumented: bool(runtime.instrumented), SeesThreads: bool(runtime.sees_threads),
		Symbols: new(symbols.Cache), Framework: bool(runtime.framework),
	})
	if opened != nil {
		session = opened
		if runtime.framework {
			debug.SetGCPercent(frameworkGCPercent)
		}
		runtime.max_ranges = C.size_t(session.MaxRanges())
		runtime.no_stacks = C.bool(!session.WantsStacks())
		runtime.system_memory = C.bool(session.HasSystemMemory())
		runtime.in_go = C.bool(session.IsGo())
		runtime.old_token = C.bool(session.ReplaysOldToken())
	}
	return C.int(status)
}

// goServe returns the reply in the room that it is given, or else in memory that the caller frees.
//
//export goServe
func goServe(from *C.ss_caller, request, room C.ss_message) C.ss_message {
	reply := calls.Serve(sender{from}, wire.Of(wordsOf(request)...)).Words
	if len(reply) > int(room.count) {
		room.words = (*C.uintptr_t)(C.malloc(C.size_t(len(reply)) * C.sizeof_uintptr_t))
	}
	room.count = C.size_t(len(reply))
	copy(wordsOf(room), reply)
	return room
}

//export goEndThread
func goEndThread(from *C.ss_caller) { cgo.Handle(from.thread).Delete() }

func wordsOf(m C.ss_message) []uintptr {
	return unsafe.Slice((*uintptr)(unsafe.Pointer(m.words)), m.count)
}

type sender struct{ from *C.ss_caller }

func (sender) Session() *driver.Session { return session }

func (s sender) Thread() *driver.Thread {
	if s.from.thread == 0 {
		s.from.thread = C.uintptr_t(cgo.NewHandle(session.NewThread(bool(s.from.main))))
	}
	return cgo.Handle(s.from.thread).Value().(*driver.Thread)
}

// A link carries out each command at once, on the caller's thread.
type link struct{ runtime *C.ss_runtime }

func (l link) Ask(command wire.Message) wire.Message {
	first := (*C.uintptr_t)(unsafe.Pointer(&command.Words[0]))
	return wire.Of(wordsOf(C.obey(l.runtime, first, C.size_t(len(command.Words))))...)
}

func (l link) Tell(command wire.Message) { l.Ask(command) }

type process struct {
	calls.Process
	runtime *C.ss_runtime
}

func (p *process) RunTask(t driver.Task, as *driver.Thread, status int) {
	handle := cgo.NewHandle(as)
	defer handle.Delete()
	p.Link.Tell(calls.RunTask(t, uintptr(handle), status))
}

func (p *process) StartTask(t driver.Task, as *driver.Thread) func() {
	handle := cgo.NewHandle(as)
	awaitEnd := calls.StartTask(p.Link, t, uintptr(handle))
	if awaitEnd == nil {
		handle.Delete()
		return nil
	}
	return func() {
		awaitEnd()
		handle.Delete()
	}
}

func (p *process) Activity() driver.Activity {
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
