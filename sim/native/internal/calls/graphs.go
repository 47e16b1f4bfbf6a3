//go:build linux

package calls

import (
	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim/native/internal/driver"
	"github.com/streamsim/streamsim/sim/native/internal/wire"
)

var graphCalls = table{
	"GraphCreate": giving(func(c caller, _ *request) (driver.Handle, error) { return c.CreateGraph() }),
	"GraphCopy":   giving(func(c caller, r *request) (driver.Handle, error) { return c.CopyGraph(r.handle()) }),
	"GraphInstantiate": giving(func(c caller, r *request) (driver.Handle, error) {
		handle := r.handle()
		if r.Bool() {
			return c.InstantiateGraph(handle, api.FreeAtLaunch())
		}
		return c.InstantiateGraph(handle)
	}),
	"GraphUpload":  checked(func(c caller, r *request) error { return c.UploadGraph(r.handle(), r.handle()) }),
	"GraphLaunch":  checked(func(c caller, r *request) error { return c.LaunchGraph(r.handle(), r.handle()) }),
	"GraphDestroy": checked(func(c caller, r *request) error { return c.DestroyGraph(r.handle()) }),
	"GraphEdge":    checked(func(c caller, r *request) error { return c.ChangeEdge(r.handle(), r.handle(), r.handle(), r.Bool()) }),
	"GraphUpdate": func(r *request) int {
		problem, at, err := r.caller().UpdateGraph(r.handle(), r.handle())
		r.reply.Put(uintptr(problem), uintptr(at))
		return driver.Code(err)
	},

	"NodeAdd": giving(func(c caller, r *request) (driver.Handle, error) {
		return c.AddNode(r.handle(), r.handle(), wire.Array[driver.Handle](&r.Message))
	}),
	"NodeSet":    checked(func(c caller, r *request) error { return c.SetNode(r.handle(), r.handle()) }),
	"NodeEnable": checked(func(c caller, r *request) error { return c.EnableNode(r.handle(), r.handle(), r.Bool()) }),
	"NodeRemove": checked(func(c caller, r *request) error { return c.RemoveNode(r.handle()) }),
	"NodeFind":   giving(func(c caller, r *request) (driver.Handle, error) { return c.FindNode(r.handle(), r.handle()) }),
	"NodeList": giving(func(c caller, r *request) (int, error) {
		return c.ListNodes(driver.NodeList(r.Int()), r.handle(), r.Word(), r.Int())
	}),
	"NodeArguments": checked(func(c caller, r *request) error { return c.CopyArguments(r.handle(), r.Word()) }),
	"NodeDescribe":  func(r *request) int { return r.giveNode(r.caller().DescribeNode(r.handle(), r.handle())) },
}

// giveNode sets a NodeDescription of runtime/cuda_nodes.cpp.
func (r *request) giveNode(d driver.NodeDescription, err error) int {
	t, k := d.Transfer, d.Kernel
	return r.give(err,
		uintptr(d.Kind), wire.FromBool(d.Disabled), uintptr(d.Child), uintptr(d.Event),
		t.Dst, t.Src, t.Width, t.Height, t.DstPitch, t.SrcPitch, uintptr(t.Direction), wire.FromBool(t.Async), uintptr(t.Stream),
		uintptr(d.Pattern.Value), d.Pattern.Size, d.Task.Function, d.Task.Data,
		k.Run, uintptr(k.Grid[0]), uintptr(k.Grid[1]), uintptr(k.Grid[2]), uintptr(k.Block[0]), uintptr(k.Block[1]), uintptr(k.Block[2]), k.Shared,
	)
}
