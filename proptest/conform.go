package proptest

import (
	"cmp"
	"errors"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"
)

// A Backend is an implementation of streams and events, with handles of types S
// and E. One goroutine makes all the calls.
type Backend[S, E any] interface {
	// Devices returns how many there are. The suite uses one or two.
	Devices() int
	// SetDevice sets the current device, which is 0 at first. New handles belong to it (A11).
	SetDevice(index int) error
	NewStream() (S, error)
	NewEvent() (E, error)

	// Launch enqueues a task, which any goroutine may run. It makes no call of
	// the backend. If it fails, so must a sync that covers it (A42).
	Launch(s S, task func() error) error
	Record(e E, s S) error
	Wait(s S, e E) error

	QueryStream(s S) (done bool, err error)
	QueryEvent(e E) (done bool, err error)
	SyncStream(s S) error
	SyncEvent(e E) error
	// SyncDevice waits for all streams of the current device (A8).
	SyncDevice() error

	DestroyStream(s S) error
	DestroyEvent(e E) error
	// Close frees all that is left, and stops the backend's goroutines.
	Close()
}

// A Suite adapts [Conform] to a backend. The zero Suite is for one written in Go.
type Suite struct {
	// Tick makes the suite run on the real clock and on one OS thread, as a binding
	// to C or to hardware needs. The host pauses for a tick after each call, and a
	// task lasts up to 20. It should be longer than a launch's latency.
	//
	// With no Tick, each program runs in a testing/synctest bubble, where time is exact and free.
	Tick time.Duration
	// NoFailures leaves out tasks that fail, for a backend that cannot recover from one.
	NoFailures bool
}

// Conform runs generated programs against backends from open, one for each
// program, and fails the test if one breaks a rule of streams and events. It
// steers a backend by how long the tasks take, and demands no overlap: one that
// runs each task at its launch, or only at a sync, conforms.
//
// Each part of the suite is a subtest, which runs fixed scenarios and then a
// rapid.Check. A failure is a litmus program, with those durations in comments.
//
// A hang ends the whole suite at once, with the program that hung. A call that
// never returns may hold a lock, so later programs would be blamed for it.
func Conform[B Backend[S, E], S, E any](t *testing.T, suite Suite, open func() B) {
	t.Helper()
	if suite.Tick < 0 {
		t.Fatalf("proptest: the Suite's Tick is negative: %v", suite.Tick)
	}
	c := newConformance(suite, open)
	for _, f := range focuses {
		if f.failures && suite.NoFailures {
			continue
		}
		t.Run(f.name, func(t *testing.T) {
			t.Helper()
			c.check(t, t, f)
		})
	}
}

// A conformance is one run of the suite.
type conformance[S, E any] struct {
	suite    Suite
	open     func() Backend[S, E]
	patience time.Duration // how much longer than its tasks a program may take on the real clock
	hung     bool
	// latestFailure is the report of the last program that failed without hanging.
	latestFailure string
}

func newConformance[B Backend[S, E], S, E any](suite Suite, open func() B) *conformance[S, E] {
	return &conformance[S, E]{suite: suite, open: func() Backend[S, E] { return open() }, patience: 10 * time.Second}
}

// check runs one part of the suite, and reports to t. Bubbles are made in host, which synctest needs.
func (c *conformance[S, E]) check(t rapid.TB, host *testing.T, f focus) {
	t.Helper()
	if c.hung {
		t.Skip("not run, because the backend has hung")
	}
	run := func(current rapid.TB, script []instruction) {
		current.Helper()
		report := c.try(host, script)
		if c.hung {
			// Failing the test itself, and not the case, keeps rapid from shrinking.
			t.Fatalf("the backend does not conform:\n%s%s", report, c.earlierFailure())
		}
		if report != "" {
			c.latestFailure = report
			current.Fatalf("the backend does not conform:\n%s", report)
		}
	}
	for _, script := range f.scenarios {
		run(t, script)
	}
	scripts := f.scripts()
	rapid.Check(t, func(t *rapid.T) {
		t.Helper()
		run(t, scripts.Draw(t, "program").value)
	})
}

// earlierFailure keeps a hang from hiding the failure that was being shrunk, or that broke the backend.
func (c *conformance[S, E]) earlierFailure() string {
	if c.latestFailure == "" {
		return ""
	}
	return "\n\nBefore that hang, and perhaps as its cause, this program failed:\n" + c.latestFailure
}

// try runs one program on a new backend. It returns the program with what is wrong, or else "".
func (c *conformance[S, E]) try(host *testing.T, script []instruction) string {
	r := &trial[S, E]{tick: cmp.Or(c.suite.Tick, time.Millisecond), real: c.suite.Tick != 0}
	const spareTicks = 1000
	limit := time.Duration(len(script)*longestTask+spareTicks) * r.tick
	if r.real {
		r.supervise(script, c.open, limit+c.patience)
	} else {
		err := inBubble(host, c.patience, func() { r.supervise(script, c.open, limit) })
		if errors.Is(err, errClockStopped) {
			r.objectToHang(" " + err.Error())
		} else if err != nil {
			r.object("the backend's goroutines outlive Close: %v", err)
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	c.hung = r.hung
	if r.objection == "" {
		return ""
	}
	return strings.Join(append(slices.Clip(r.shown), "# "+r.objection), "\n")
}

var errClockStopped = errors.New("on the virtual clock, which the backend has stopped. It spins, waits for the system, " +
	"or waits for a mutex that is held while a task runs. Set the Suite's Tick to test it on the real clock")

// inBubble returns the complaint of synctest if f leaves goroutines blocked, or
// errClockStopped if f takes longer than patience on the real clock.
func inBubble(t *testing.T, patience time.Duration, f func()) error {
	ended := make(chan error, 1)
	go func() {
		defer func() {
			value := recover()
			complaint, _ := value.(error)
			if value != nil && (complaint == nil || !strings.HasPrefix(complaint.Error(), "deadlock")) {
				panic(value)
			}
			ended <- complaint
		}()
		synctest.Test(t, func(*testing.T) { f() })
	}()
	select {
	case complaint := <-ended:
		return complaint
	case <-time.After(patience):
		return errClockStopped
	}
}

// supervise runs the script on a goroutine that it abandons when the time is up.
func (r *trial[S, E]) supervise(script []instruction, open func() Backend[S, E], limit time.Duration) {
	done := make(chan struct{})
	go func() {
		if r.real {
			runtime.LockOSThread() // for good, so that the thread's current device ends with it
		}
		defer close(done)
		defer r.objectToPanic()
		r.enter(opening)
		r.backend = open()
		defer func() {
			r.enter(closing)
			r.backend.Close()
		}()
		defer r.objectToPanic() // before Close, which a panic may have left unable to return
		r.enter(calling)
		r.run(script)
	}()
	select {
	case <-done:
	case <-time.After(limit):
		r.objectToHang("")
	}
}

// A stage is how far a trial has come, in the words that report a hang there.
type stage string

const (
	opening stage = "Opening the backend hangs"
	calling stage = "The last call is wrong: it hangs"
	closing stage = "Close hangs"
)

func (r *trial[S, E]) enter(s stage) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stage = s
}

// objectToHang notes that the backend is stuck, after anything that had gone wrong already.
func (r *trial[S, E]) objectToHang(how string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.hung = true
	if r.objection == "" {
		r.objection, r.shown = string(r.stage)+how, r.lines
	} else {
		r.objection += "\n# After that the backend hangs" + how
	}
}

// objectToPanic is deferred.
func (r *trial[S, E]) objectToPanic() {
	value := recover()
	if value != nil {
		r.object("the backend panics: %v", value)
	}
}
