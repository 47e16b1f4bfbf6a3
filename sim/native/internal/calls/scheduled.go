//go:build linux

package calls

import (
	"time"

	"github.com/streamsim/streamsim/sim/native/internal/driver"
	"github.com/streamsim/streamsim/sim/native/internal/wire"
)

// A ScheduledSender is a thread of a scheduled program.
type ScheduledSender interface {
	Sender
	// Serve lets the thread that waits at a port run, as the given one, until it ends.
	Serve(port uintptr, as *driver.Thread)
}

// scheduledCalls come only from a [ScheduledSender].
var scheduledCalls = table{
	"UseOpenReg":   silent(func(r *request) { r.Session().UseOpenReg() }),
	"ReadClock":    silent(func(r *request) { r.Session().NoteClockRead() }),
	"UnseenSignal": silent(func(r *request) { r.Session().NoteUnseenSignal() }),
	"SkippedPolls": silent(func(r *request) { r.Session().NoteSkippedPolls(r.Int()) }),
	"Doubt":        silent(func(r *request) { r.Session().Doubt(r.Text()) }),
	"Exit":         silent(func(r *request) { r.Thread().Exit(r.Bool()) }),
	"StartThread": silent(func(r *request) {
		key, port := r.Word(), r.Word()
		r.caller().StartThread(key, func(t *driver.Thread) { r.Sender.(ScheduledSender).Serve(port, t) })
	}),
	"Join":    func(r *request) int { return int(r.caller().Join(r.Word(), r.limit())) },
	"JoinAll": silent(func(r *request) { r.caller().JoinAll() }),
	"Cancel":  silent(func(r *request) { r.caller().Cancel(r.Word()) }),
	"Sleep":   answering(func(c caller, r *request) bool { return c.Sleep(time.Duration(r.Int())) }),
	"Spin":    silent(func(r *request) { r.caller().Spin() }),

	"Load": answering(func(c caller, r *request) bool {
		value, picked := c.Load(r.Word(), r.Bool(), r.Bool())
		r.reply.Put(value)
		return picked
	}),
	"Wrote":     silent(func(r *request) { r.Thread().Wrote(r.Word(), driver.AtomicKind(r.Int()), r.Word(), r.Word(), r.Bool()) }),
	"SawLatest": silent(func(r *request) { r.Thread().SawLatest(r.Word()) }),
	"DoubtOrderOf": silent(func(r *request) {
		r.caller().DoubtOrderOf(driver.AtomicChange{Key: r.Word(), Sequential: r.Bool(), Compares: r.Bool(), Expected: r.Word()})
	}),
	"FailsSpuriously": answering(func(c caller, _ *request) bool { return c.FailsSpuriously() }),

	"Look":   silent(func(r *request) { r.caller().Look(r.Word()) }),
	"Change": silent(func(r *request) { r.caller().Change(r.Word()) }),
	"Attempt": func(r *request) int {
		return int(r.caller().Attempt(r.Word(), r.limit(), driver.Attempt{Invoke: r.Word(), Closure: r.Word()}))
	},
	"Lock":    answering(func(c caller, r *request) bool { return c.Lock(r.Word(), driver.LockKind(r.Int()), r.limit()) }),
	"Unlock":  silent(func(r *request) { r.caller().Unlock(r.Word(), driver.LockKind(r.Int())) }),
	"Wait":    answering(func(c caller, r *request) bool { return c.Wait(r.Word(), r.Word(), r.limit()) }),
	"Signal":  silent(func(r *request) { r.caller().Signal(r.Word(), r.Bool()) }),
	"Suspend": silent(func(r *request) { r.caller().Suspend(r.Word()) }),
	"Resume":  silent(func(r *request) { r.caller().Resume(r.Word()) }),
	"Barrier": answering(func(c caller, r *request) bool { return c.Barrier(r.Word(), r.Int(), r.Bool()) }),
}

func (r *request) limit() driver.Limit { return driver.Limit(r.Int()) }

// answering adapts a call whose status is yes or no.
func answering(serve func(c caller, r *request) bool) handler {
	return func(r *request) int { return int(wire.FromBool(serve(r.caller(), r))) }
}
