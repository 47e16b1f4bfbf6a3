package actors

import (
	"cmp"
	"fmt"

	"github.com/streamsim/streamsim/actors/internal/check"
	"github.com/streamsim/streamsim/actors/trace"
)

// A Misuse is the panic of a call that has no other way to say that it is wrong.
type Misuse struct{ Err error }

func (m Misuse) Error() string { return m.Err.Error() }

// Unwrap returns the call's error.
func (m Misuse) Unwrap() error { return m.Err }

// InsideWork is the panic of a host call made by a kernel.
type InsideWork struct{}

func (InsideWork) Error() string { return "a kernel made a host call; it may only use its own *Kernel" }

// RefuseInsideWork ends a kernel that has made a host call.
func RefuseInsideWork() {
	WillPanic(InsideWork{})
	panic(InsideWork{})
}

// A Fault is the panic with which an item loses the devices on purpose.
type Fault struct {
	Err      error
	Injected bool // so it is no finding
}

// A strategyError is the strategy's fault, so no thread reports it as its own.
type strategyError string

// unwind is the panic that ends a thread early. It stands in for
// runtime.Goexit, which would cross the carrier and end the caller too.
type unwind struct{}

// Error is seen only in live mode, where nothing of ours is there to recover it.
func (unwind) Error() string { return "streamsim: FailNow ended a goroutine of a live run" }

// Abort ends the current thread or kernel, and fails the execution unless an assertion has.
func (w *World) Abort() {
	if !w.Journal.Found(trace.Assert) {
		w.Report(trace.Assert, "assertion failed: FailNow was called", "", w.Here())
	}
	panic(unwind{})
}

// giveUp interrupts the execution for a cause that says nothing of whether the program is right.
func (w *World) giveUp(err error) {
	w.end.Interrupted, w.end.Err = true, err
	w.stop()
}

func (w *World) threadPanicked(value any) {
	w.aborted = w.aborted || !w.stopped // One that is left waiting at the end only unwinds.
	caught(value)
	switch value := value.(type) {
	case unwind:
	case strategyError:
		panic(value)
	case check.Unavailable:
		w.giveUp(value.Err)
	case Misuse:
		w.Refuse("", value.Err, "", w.Here())
	default:
		w.Report(trace.Panic, fmt.Sprint("panic: ", value), "", w.sites.Caller())
	}
}

// recoverKernel is deferred, and makes a kernel's panic its stream's failure,
// which the device supervises. Any other panic is a bug of ours.
func (w *World) recoverKernel() {
	failed := w.post.Abandon()
	if failed == nil || !w.InsideWork() {
		return
	}
	value := recover()
	if value != nil {
		kernelPanicked(w, value, w.sites.Caller())
		failed.Escalate(value, nil)
	}
}

func kernelPanicked(w *World, value any, site *Site) {
	caught(value)
	site = cmp.Or(w.Machine.Running().Accessor().Site, site)
	switch value := value.(type) {
	case unwind:
	case check.Unavailable:
		w.giveUp(value.Err)
	case InsideWork:
		w.Report(trace.Misuse, value.Error(), "", site)
	case Misuse:
		w.Refuse("", value.Err, "", site)
	case Fault:
		if !value.Injected && !w.AllowFaults {
			w.Report(trace.Fault, "kernel fault: "+value.Err.Error(), "A41", site)
		}
		w.Machine.LoseDevices(value.Err)
	default:
		err := fmt.Errorf("kernel panicked: %v", value)
		if !w.AllowFaults {
			w.Report(trace.Fault, err.Error(), "A41", site)
		}
		if line := w.sites.Caller().Position(); line.Line != 0 {
			err = fmt.Errorf("%w (%v)", err, line)
		}
		w.Machine.LoseDevices(err)
	}
}

// Injects reports whether the rules have this injection, and notes that it has met its call.
func (w *World) Injects(call Injection) (found bool) {
	for i, injection := range w.Injections {
		if injection != call {
			continue
		}
		if w.end.Injected == nil {
			w.end.Injected = make([]bool, len(w.Injections))
		}
		w.end.Injected[i], found = true, true
	}
	return found
}

// Fault returns the sticky error that has lost the devices, if there is one (A41).
// Every call asks, and the compiler inlines the machine's method only by way of this one.
func (w *World) Fault() error { return w.Machine.Fault() }
