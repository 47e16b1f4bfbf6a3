// Package watchdog says where a run is stuck. It writes a message and decides
// nothing, so the wall clock never reaches a result.
package watchdog

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// The watchdog asks whether a run is moving by setting its Attention, which the
// step loop clears.
const (
	idle int32 = iota
	asked
	interrupted
)

// NothingMoves is the usual symptom to give to [Watchdog.Warn].
const NothingMoves = "nothing has moved"

// A Watchdog watches one world's step loop.
type Watchdog struct {
	// Attention is not zero when the step loop is to call [Watchdog.Answer].
	Attention atomic.Int32
	// Suspects are the goroutines to look at when the loop does not answer.
	Suspects Suspects

	mu       sync.Mutex
	timer    *time.Timer
	interval time.Duration // zero when off
	out      io.Writer
	warned   bool
}

// Watch makes the watchdog write to out when one step has taken longer than
// interval, until [Watchdog.Unwatch].
func (d *Watchdog) Watch(interval time.Duration, out io.Writer) {
	d.Attention.Store(idle)
	d.mu.Lock()
	defer d.mu.Unlock()
	d.interval, d.out, d.warned = interval, out, false
	switch {
	case interval <= 0:
	case d.timer == nil:
		d.timer = time.AfterFunc(interval, d.checkProgress)
	default:
		d.timer.Reset(interval)
	}
}

// Unwatch ends [Watchdog.Watch].
func (d *Watchdog) Unwatch() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.interval = 0
	if d.timer != nil {
		d.timer.Stop()
	}
}

// Interrupt ends this execution, and those after it, at their next step, until
// Watch is called again. Any goroutine may call it.
func (d *Watchdog) Interrupt() { d.Attention.Store(interrupted) }

// Answer says that the run is moving, and reports whether it has been interrupted.
func (d *Watchdog) Answer() (interrupt bool) {
	return !d.Attention.CompareAndSwap(asked, idle) && d.Attention.Load() == interrupted
}

func (d *Watchdog) checkProgress() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.interval <= 0 {
		return
	}
	d.timer.Reset(d.interval)
	if d.Attention.CompareAndSwap(idle, asked) {
		d.warned = false
		return
	}
	if d.warned {
		return
	}
	d.warned = true
	stuck := d.Suspects.findStuck()
	if len(stuck) > 0 {
		d.write(NothingMoves, strings.Join(stuck, "\n  "))
	}
}

// Patience returns how long a run may stand still before a warning is due.
func (d *Watchdog) Patience() time.Duration {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.interval <= 0 {
		return time.Hour
	}
	return d.interval
}

// Warn writes a warning, unless the watchdog is off.
func (d *Watchdog) Warn(symptom, what string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.interval > 0 {
		d.write(symptom, what)
	}
}

func (d *Watchdog) write(symptom, what string) {
	_, _ = fmt.Fprintf(d.out, "streamsim: %s for %v, and the run is still waiting:\n  %s\n", symptom, d.interval, what)
}
