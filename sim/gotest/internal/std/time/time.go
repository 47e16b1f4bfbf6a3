// Package time stands in for the standard one's clock, sleeps and timers, which are in virtual time on a simulated thread.
package time

import (
	"reflect"
	"time"

	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim/gotest/internal/running"
)

// Now is time.Now.
func Now() time.Time {
	r := running.Current()
	if r == nil {
		return time.Now()
	}
	return r.ReadClock()
}

// Since is time.Since.
func Since(t time.Time) time.Duration { return Now().Sub(t) }

// Until is time.Until.
func Until(t time.Time) time.Duration { return t.Sub(Now()) }

// Sleep is time.Sleep.
func Sleep(d time.Duration) {
	_, h := running.Thread()
	if h == nil {
		running.BeforeWaiting()
		time.Sleep(d)
		return
	}
	api.Sleep(h, d)
}

// A simulated is a timer of one execution. Once that has ended, it has stopped.
type simulated struct {
	run   *running.Run
	timer *api.Timer
}

func (s simulated) stop() bool { return running.Current() == s.run && s.timer.Stop() }

func (s simulated) reset(d time.Duration) bool { return running.Current() == s.run && s.timer.Reset(d) }

// channel returns a real channel that stands for the timer.
func (s simulated) channel() <-chan time.Time {
	c := make(chan time.Time)
	running.Set(s.run, running.Channel, reflect.ValueOf(c).UnsafePointer(), &running.Chan{Timer: s.timer})
	return c
}

// A Timer is a time.Timer.
type Timer struct {
	C <-chan time.Time

	real      *time.Timer
	simulated simulated
}

// NewTimer is time.NewTimer.
func NewTimer(d time.Duration) *Timer {
	r, h := running.Thread()
	if h == nil {
		real := time.NewTimer(d)
		return &Timer{C: real.C, real: real}
	}
	s := simulated{r, api.NewTimer(h, d)}
	return &Timer{C: s.channel(), simulated: s}
}

// After is time.After.
func After(d time.Duration) <-chan time.Time { return NewTimer(d).C }

// AfterFunc is time.AfterFunc.
func AfterFunc(d time.Duration, f func()) *Timer {
	r, h := running.Thread()
	if h != nil {
		return &Timer{simulated: simulated{r, api.AfterFunc(h, d, func(*api.Host) { f() })}}
	}
	t := new(Timer)
	t.real = time.AfterFunc(d, api.AsGoroutine("time.AfterFunc", func() {
		running.Acquire(t)
		f()
	}))
	return t
}

// Stop is Timer.Stop.
func (t *Timer) Stop() bool {
	if t.simulated.run != nil {
		return t.simulated.stop()
	}
	return t.realTimer().Stop()
}

// Reset is Timer.Reset.
func (t *Timer) Reset(d time.Duration) bool {
	if t.simulated.run != nil {
		return t.simulated.reset(d)
	}
	running.Release(t)
	return t.realTimer().Reset(d)
}

// realTimer gives a zero Timer a real one that is zero too, and so panics as it should.
func (t *Timer) realTimer() *time.Timer {
	if t.real == nil {
		return new(time.Timer)
	}
	return t.real
}

// A Ticker is a time.Ticker.
type Ticker struct {
	C <-chan time.Time

	real      *time.Ticker
	simulated simulated
}

// NewTicker is time.NewTicker.
func NewTicker(d time.Duration) *Ticker {
	r, h := running.Thread()
	if h == nil || d <= 0 {
		real := time.NewTicker(d)
		return &Ticker{C: real.C, real: real}
	}
	s := simulated{r, api.NewTicker(h, d)}
	return &Ticker{C: s.channel(), simulated: s}
}

// Tick is time.Tick.
func Tick(d time.Duration) <-chan time.Time {
	if d <= 0 {
		return nil
	}
	return NewTicker(d).C
}

// Stop is Ticker.Stop.
func (t *Ticker) Stop() {
	if t.real != nil {
		t.real.Stop()
	} else if t.simulated.run != nil {
		t.simulated.stop()
	}
}

// Reset is Ticker.Reset.
func (t *Ticker) Reset(d time.Duration) {
	switch {
	case t.real != nil:
		t.real.Reset(d)
	case t.simulated.run != nil && d > 0:
		t.simulated.reset(d)
	default:
		new(time.Ticker).Reset(d) // which panics as it should
	}
}
