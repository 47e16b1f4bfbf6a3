//go:build linux

package calls

import (
	"github.com/streamsim/streamsim/sim/native/internal/driver"
)

// caller shortens the tables.
type caller = driver.Caller

var deviceCalls = table{
	"Reject":            checked(func(c caller, r *request) error { return c.Reject(r.Int(), r.Text()) }),
	"LastError":         checked(func(c caller, r *request) error { return c.LastError(r.Bool()) }),
	"CheckDevice":       checked(func(c caller, r *request) error { return c.CheckDevice(r.Int()) }),
	"DeviceCount":       giving(func(c caller, _ *request) (int, error) { return c.DeviceCount() }),
	"GetDevice":         giving(func(c caller, _ *request) (int, error) { return c.CurrentDevice() }),
	"SetDevice":         checked(func(c caller, r *request) error { return c.SetDevice(r.Int()) }),
	"DeviceSynchronize": checked(func(c caller, _ *request) error { return c.SynchronizeDevice() }),
	"DeviceReset":       checked(func(c caller, _ *request) error { return c.ResetDevice() }),
	"PeerAccess":        checked(func(c caller, r *request) error { return c.SetPeerAccess(r.Int(), r.Bool()) }),
	"MemInfo": func(r *request) int {
		available, total, err := r.caller().MemoryInfo(r.Int())
		return r.give(err, uintptr(available), uintptr(total))
	},
}
