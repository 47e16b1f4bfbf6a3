package omptarget_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/api/offload"
	"github.com/streamsim/streamsim/api/offload/omptarget"
	"github.com/streamsim/streamsim/sim"
)

// must stops the run if a call failed.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func errOf[T any](_ T, err error) error { return err }

// A rig is one thread's view of a device and a host variable.
type rig struct {
	*api.Host
	d *omptarget.Device
	x api.Buffer[int]
}

func with(f func(*api.Host, rig), opts ...omptarget.Option) sim.Program {
	return func(h *api.Host) {
		offload.Init(h)
		x := api.MustAlloc[int](h.Device(0), 4, api.In(api.Pinned), api.Named("x"))
		copy(x.Write(h), []int{1, 2, 3, 4})
		f(h, rig{h, omptarget.NewDevice(h, h.Device(0), opts...), x})
	}
}

func (r rig) task() *omptarget.Task { return must(r.d.NewTask(r.Host)) }

func (r rig) queue() *offload.Queue { return must(offload.CreateQueue(r.Host, r.Device(0))) }

func (r rig) begin(t *omptarget.Task, how omptarget.MapType) api.Buffer[int] {
	return must(omptarget.Begin(r.Host, t, r.x, how))
}

func (r rig) end(t *omptarget.Task, how omptarget.MapType) {
	require.NoError(r, omptarget.End(r.Host, t, r.x, how))
}

func (r rig) read(t *omptarget.Task, b api.Buffer[int]) {
	require.NoError(r, t.Launch(r.Host, "read", func(k *api.Kernel) { b.Read(k) }, api.Static()))
}

func (r rig) finish(t *omptarget.Task) { require.NoError(r, t.Finish(r.Host)) }

// refs returns the reference count of x, or -1 if it is not mapped.
func (r rig) refs() int {
	refs, present, err := omptarget.RefCount(r.Host, r.d, r.x)
	require.NoError(r, err)
	if !present {
		return -1
	}
	return refs
}

func finds(t *testing.T, kind trace.Kind, p sim.Program, opts ...sim.Option) sim.Finding {
	t.Helper()
	result := sim.Check(p, opts...)
	require.NotEmpty(t, result.Findings, "%v", result)
	require.Equal(t, kind, result.Findings[0].Kind, "%v", result)
	return result.Findings[0]
}
