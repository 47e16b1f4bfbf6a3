package api

import (
	"fmt"
	"strings"

	"github.com/petermattis/goid"

	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/actors/trace"
)

// A Host is a host thread, or the thread of a callback. It is also testify's
// TestingT, so assert and require work with it, and an [Accessor] of host memory.
//
// Every call acts for the thread that makes it, whichever Host it is made on.
type Host struct {
	run       *run
	thread    *actors.Thread
	goroutine int64 // the one that runs it

	device     int
	steps      int
	polls      int
	unlockedAt int // its steps when it last unlocked a mutex
	lastError  error
	trying     int
	group      *group
	accessing  int // the step of the Access in progress
	unchecked  int // while it is not zero, the thread's Go memory is a layer's own state
	scratch    options
	rare       *rareHost
}

// rareHost is what most threads do without.
type rareHost struct {
	perThread        map[int]*Stream
	perThreadDefault bool
	doubting         bool      // see DoubtQueries
	spuriousAt       []uintptr // see WakesSpuriously
	captureMode      CaptureMode
	locals           values
	calls            map[uint64]int // by the hash of a name, for injections
	serial           map[string]bool
	name             string      // of a goroutine of a live run that has no thread yet
	past             actors.Mark // and what it is ordered after
	pollsAtSleep     int
	clockReads       int
	clockReadAt      int // the step of those reads
	visit            *visit
	lockRound        lockRound
}

func (h *Host) more() *rareHost {
	if h.rare == nil {
		h.rare = new(rareHost)
	}
	return h.rare
}

func (h *Host) owner() *run {
	if h == nil {
		return nil
	}
	return h.run
}

// step waits for the thread's turn. Other threads may run meanwhile.
func (h *Host) step(op trace.Op) {
	h.run.w.Step(op)
	h.run.current = h
	h.steps++
}

func (h *Host) await(op trace.Op, kind trace.EdgeKind, points ...*actors.Point) {
	h.run.w.Await(op, kind, points...)
	h.run.current = h
}

// begin starts the step of a runtime call, at which a device may be lost.
//
// The search needs a call to touch the same things whether or not it then
// fails. So each call begins, touches, and only then validates.
func (h *Host) begin(call, name string, op trace.Op) {
	if h.run.injecting {
		h.beginInjecting(call, name, op)
	} else {
		h.step(op)
	}
}

func (h *Host) beginInjecting(call, name string, op trace.Op) {
	lose := h.injects(DeviceLoss, call, name)
	h.step(op)
	if lose {
		h.run.w.Machine.LoseDevices(because(ErrDeviceLost, "injected at "+call))
	}
}

// admit makes the checks that every runtime call shares.
func (h *Host) admit(call string) error {
	if h.thread.InCallback() && !h.run.openReg {
		return h.reject(call, "A21", ErrNotPermitted, "a callback may not call the runtime")
	}
	return h.lost(call)
}

func (h *Host) lost(call string) error {
	if h.run.w.Fault() == nil {
		return nil
	}
	h.run.w.After(h.run.w.Machine.WorkBeforeFault())
	return h.fail(call, h.run.sticky())
}

// InCallback reports whether this thread is a callback's.
func (h *Host) InCallback() bool {
	h = h.owner().enter("Host.InCallback")
	defer h.leave()
	return h.thread.InCallback()
}

// Errorf reports a failed assertion, and the thread goes on.
func (h *Host) Errorf(format string, args ...any) {
	h = h.owner().enter("Host.Errorf")
	defer h.leave()
	h.run.w.Report(trace.Assert, assertion(format, args), "", h.run.w.Here())
}

// assertion drops the stack from testify's message, since a finding has its own line.
func assertion(format string, args []any) string {
	text := fmt.Sprintf(format, args...)
	if head, rest, ok := strings.Cut(text, "\tError:"); ok && strings.Contains(head, "Error Trace:") {
		lines := strings.Split(strings.TrimSpace(rest), "\n")
		for i, line := range lines {
			lines[i] = strings.Join(strings.Fields(line), " ")
		}
		text = strings.Join(lines, "\n")
	}
	return "assertion failed: " + text
}

// FailNow fails the execution and ends the thread.
func (h *Host) FailNow() {
	h = h.owner().enter("Host.FailNow")
	defer h.leave()
	h.run.w.Abort()
}

// Observe sets one value of the execution's outcome. A search lists the distinct
// outcomes. The threads that observe one name must be ordered.
func (h *Host) Observe(name string, value int64) {
	h = h.owner().enter("Host.Observe")
	defer h.leave()
	if h.run.outcome == nil {
		h.run.outcome = map[string]int64{}
	}
	h.run.outcome[name] = value
}

// A Site is a source line, for a front end whose programs are not in Go.
type Site = actors.Site

// NewSite returns the site of a line. Any number of runs may share it.
func NewSite(file string, line int) *Site { return actors.NewSite(file, line) }

// LazySite returns a site that is looked up only if a report or a trace needs it.
func LazySite(find func() (file string, line int)) *Site {
	return LazyStack(func() []trace.Frame {
		file, line := find()
		return []trace.Frame{{File: file, Line: line}}
	})
}

// LazyStack is [LazySite] for a whole call stack, innermost frame first. Any goroutine may
// call find, at most once, even after the run. Make one site for each stack, and use it again.
func LazyStack(find func() []trace.Frame) *Site { return actors.LazySite(find) }

// At attributes this thread's following calls to a site. Nil goes back to the Go stack.
// Inside [Host.Access], it counts for the accesses that follow.
func (h *Host) At(site *Site) {
	h = h.owner().enter("Host.At")
	defer h.leave()
	h.thread.Site = site
	if h.accessing != 0 && h.thread.Call != nil {
		call := *h.thread.Call
		call.Site = h.run.w.Here()
		h.thread.Call = &call
	}
}

// Do calls f as this thread. A live run with sim.ExplicitThreads needs every
// call to be inside one, and holds its lock meanwhile. In any other run Do
// only calls f.
func (h *Host) Do(f func()) {
	if r := h.owner(); r != nil && r.w.ExplicitThreads {
		r.w.LiveRun.Lock(h.thread)
		defer r.w.LiveRun.Unlock()
		if r.ended {
			panic(outsideRun("Host.Do"))
		}
		r.current, h.goroutine = h, goid.Get()
	}
	f()
}

// A Mark is a moment of a thread: all that is ordered before it. With marks a
// layer states exactly the order that it promises. The zero Mark is before everything.
type Mark struct{ at actors.Mark }

// Join returns the earliest mark that is after both.
func (m Mark) Join(other Mark) Mark { return Mark{m.at.Join(other.at)} }

// Follows reports whether m is ordered after another mark that [Host.Mark] returned.
func (m Mark) Follows(earlier Mark) bool { return m.at.Clock.Covers(earlier.at.Clock.Now()) }

// Mark returns this thread's present.
func (h *Host) Mark() Mark {
	h = h.owner().enter("Host.Mark")
	defer h.leave()
	return Mark{h.run.w.Mark()}
}

// After orders this thread after a mark of the same run. The mark must have
// come through a [Mutex] or a [Shared], so that the search knows of it.
func (h *Host) After(m Mark) {
	h = h.owner().enter("Host.After")
	defer h.leave()
	h.run.w.After(&m.at)
}

// A Thread is a host thread that [Host.Go] started.
type Thread struct {
	run    *run
	thread *actors.Thread
}

// Go starts a host thread, ordered after this one's past, with device 0 current.
// It takes [Named] and [Background].
func (h *Host) Go(f func(*Host), opts ...Option) *Thread {
	const call = "Host.Go"
	h = h.owner().enter(call)
	defer h.leave()
	if f == nil {
		panic(misused(call, ErrInvalidValue, "the function is nil"))
	}
	r, o := h.run, h.parse(opts)
	h.step(trace.OpGo)
	_ = h.accept(call, o.given, optNamed|optBackground)
	r.threaded = true
	t := r.w.Go(o.name, o.has(optBackground), r.body(0, f))
	r.w.Journal.About(nil, nil, t.Info)
	return &Thread{r, t}
}

// Join blocks until the thread has ended, and orders the caller after it.
func (t *Thread) Join() error {
	const call = "Thread.Join"
	if t == nil {
		t = new(Thread)
	}
	h := t.run.enter(call)
	defer h.leave()
	h.step(trace.OpJoin)
	if h.thread == t.thread {
		return h.reject(call, "", ErrInvalidValue, "a thread cannot join itself")
	}
	t.run.w.Journal.About(nil, nil, t.thread.Info)
	h.await(trace.OpJoin, trace.EdgeHost, t.thread.Exit())
	return nil
}
