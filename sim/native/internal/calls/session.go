//go:build linux

package calls

import (
	"github.com/streamsim/streamsim/sim/native/internal/driver"
	"github.com/streamsim/streamsim/sim/native/internal/wire"
)

var sessionCalls = table{
	"Close":      func(r *request) int { return r.Session().Close(r.Bool()) },
	"BeforeExec": silent(func(r *request) { r.Session().BeforeExec() }),
	"Advance":    silent(func(r *request) { r.Session().Advance() }),
	"FinishQueuedWork": silent(func(r *request) {
		if r.Session().IsScheduled() {
			r.Thread().FinishWorkFor(r.Bool())
		} else {
			r.Session().FinishQueuedWork()
		}
	}),
	"Observe":        silent(func(r *request) { r.Thread().Observe(r.Text(), int64(r.Int())) }),
	"Access":         silent(func(r *request) { r.Thread().Access(wire.Array[driver.Range](&r.Message)) }),
	"FollowsAllWork": func(r *request) int { return int(wire.FromBool(r.Thread().FollowsAllWork())) },
	"InLaunchKernel": func(r *request) int { return int(wire.FromBool(r.Thread().InLaunchKernel(r.pc))) },
}

var orderCalls = table{
	"Release":   silent(func(r *request) { r.Thread().Release(r.Word()) }),
	"Acquire":   silent(func(r *request) { r.Thread().Acquire(r.Word()) }),
	"DropOrder": silent(func(r *request) { r.Thread().DropOrder(r.Word()) }),
	"Atomic":    silent(func(r *request) { r.Thread().Atomic(r.Word(), driver.AtomicKind(r.Int()), r.Bool(), r.Bool()) }),
	"Fence":     silent(func(r *request) { r.Thread().Fence(r.Bool(), r.Bool(), r.Bool()) }),
	"Post":      silent(func(r *request) { r.Thread().Post(r.Word()) }),
	"Take":      silent(func(r *request) { r.Thread().Take(r.Word(), r.Int()) }),
	"BeginWait": silent(func(r *request) { r.Thread().BeginWait(r.Word()) }),
	"EndWait":   silent(func(r *request) { r.Thread().EndWait() }),
}
