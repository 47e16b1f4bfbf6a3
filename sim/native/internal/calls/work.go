//go:build linux

package calls

import (
	"bytes"
	"math"
	"time"

	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim/native/internal/driver"
	"github.com/streamsim/streamsim/sim/native/internal/wire"
)

var workCalls = table{
	"StreamCreate":      giving(func(c caller, r *request) (driver.Handle, error) { return c.CreateStream(r.Bool(), r.Int()) }),
	"StreamDestroy":     checked(func(c caller, r *request) error { return c.DestroyStream(r.handle()) }),
	"StreamQuery":       checked(func(c caller, r *request) error { return c.QueryStream(r.handle()) }),
	"StreamSynchronize": checked(func(c caller, r *request) error { return c.SynchronizeStream(r.handle()) }),
	"StreamWait":        checked(func(c caller, r *request) error { return c.WaitForEvent(r.handle(), r.handle(), r.Bool()) }),
	"EmptyItem":         checked(func(c caller, r *request) error { return c.EnqueueNothing(r.handle()) }),
	"StreamInfo": func(r *request) int {
		blocking, priority, err := r.caller().StreamInfo(r.handle())
		return r.give(err, wire.FromBool(blocking), uintptr(priority))
	},
	"StreamIdentity": func(r *request) int {
		id, device, err := r.caller().StreamIdentity(r.handle())
		return r.give(err, uintptr(id), uintptr(device))
	},

	"EventCreate":      giving(func(c caller, r *request) (driver.Handle, error) { return c.CreateEvent(r.Bool()) }),
	"EventDestroy":     checked(func(c caller, r *request) error { return c.DestroyEvent(r.handle()) }),
	"EventRecord":      checked(func(c caller, r *request) error { return c.RecordEvent(r.handle(), r.handle()) }),
	"EventRecordNode":  checked(func(c caller, r *request) error { return c.RecordEventExternally(r.handle(), r.handle()) }),
	"EventQuery":       checked(func(c caller, r *request) error { return c.QueryEvent(r.handle()) }),
	"EventSynchronize": checked(func(c caller, r *request) error { return c.SynchronizeEvent(r.handle()) }),
	"EventElapsed": func(r *request) int {
		elapsed, err := r.caller().ElapsedTime(r.handle(), r.handle())
		milliseconds := float32(float64(elapsed) / float64(time.Millisecond))
		return r.give(err, uintptr(math.Float32bits(milliseconds)))
	},

	"BeginCapture":        checked(func(c caller, r *request) error { return c.BeginCapture(r.handle(), r.Int()) }),
	"EndCapture":          making(func(c caller, r *request) (driver.Handle, error) { return c.EndCapture(r.handle()) }),
	"ExchangeCaptureMode": giving(func(c caller, r *request) (int, error) { return c.ExchangeCaptureMode(r.Int()) }),
	"CaptureInfo": func(r *request) int {
		status, id, err := r.caller().CaptureInfo(r.handle())
		return r.give(err, uintptr(status), uintptr(id))
	},

	"Launch":     checked(func(c caller, r *request) error { return c.Launch(r.handle(), r.kernel(), bytes.Clone(r.Bytes())) }),
	"WriteValue": checked(func(c caller, r *request) error { return c.WriteValue(r.streamValue(), r.Bool()) }),
	"WaitValue":  checked(func(c caller, r *request) error { return c.WaitValue(r.streamValue(), api.Condition(r.Word())) }),
	"Callback":   checked(func(c caller, r *request) error { return c.EnqueueTask(r.task(), r.Bool()) }),
}

// kernel reads an ss_kernel, whose last fields only a run of it needs.
func (r *request) kernel() driver.Kernel {
	k := driver.Kernel{Run: r.Word(), Grid: r.dimensions(), Block: r.dimensions(), Shared: r.Word()}
	for range 3 {
		r.Word()
	}
	return k
}

func (r *request) dimensions() [3]uint32 {
	return [3]uint32{uint32(r.Word()), uint32(r.Word()), uint32(r.Word())}
}

func (r *request) streamValue() driver.StreamValue {
	return driver.StreamValue{Stream: r.handle(), Address: r.Word(), Size: r.Word(), Value: r.count()}
}

// task reads an ss_task.
func (r *request) task() driver.Task {
	return driver.Task{Invoke: r.Word(), Function: r.Word(), Data: r.Word(), Stream: r.handle()}
}
