// Package runtime stands in for the functions of the standard one that concern scheduling.
package runtime

import (
	"runtime"

	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim/gotest/internal/running"
)

// Gosched is a sleep of no time on a simulated thread, so that a loop round it is finite.
func Gosched() {
	_, h := running.Thread()
	if h == nil {
		runtime.Gosched()
		return
	}
	api.Sleep(h, 0)
}

// Goexit is runtime.Goexit.
func Goexit() {
	r := running.Current()
	if r != nil {
		r.BeforeGoexit()
	}
	runtime.Goexit()
}

// LockOSThread does nothing on a coroutine, which Go would not let switch afterwards.
func LockOSThread() {
	r := running.Current()
	if r == nil || !r.OnCoroutines() {
		runtime.LockOSThread()
	}
}
