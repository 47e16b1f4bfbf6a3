//go:build linux

package calls

import (
	"github.com/streamsim/streamsim/sim/native/internal/driver"
	"github.com/streamsim/streamsim/sim/native/internal/wire"
)

var memoryCalls = table{
	"Alloc":      making(func(c caller, r *request) (uintptr, error) { return c.Allocate(r.Word(), driver.MemoryKind(r.Int())) }),
	"AllocAsync": making(func(c caller, r *request) (uintptr, error) { return c.AllocateAsync(r.Word(), r.handle(), r.handle()) }),
	"Free":       checked(func(c caller, r *request) error { return c.Free(r.Word(), r.Bool()) }),
	"FreeAsync":  checked(func(c caller, r *request) error { return c.FreeAsync(r.Word(), r.handle()) }),
	"Register":   checked(func(c caller, r *request) error { return c.Register(r.Word(), r.Word()) }),
	"Unregister": checked(func(c caller, r *request) error { return c.Unregister(r.Word()) }),
	"FindBlock":  func(r *request) int { return r.giveBlock(r.caller().Find(r.Word())) },
	"InReach": func(r *request) int {
		reaches, err := r.caller().InReach(r.Word())
		return r.give(err, wire.FromBool(reaches))
	},
	"Symbol": func(r *request) int { return r.giveBlock(r.caller().Symbol(r.Word())) },

	"Copy":     checked(func(c caller, r *request) error { return c.Copy(r.transfer()) }),
	"CopyPeer": checked(func(c caller, r *request) error { return c.CopyPeer(r.transfer(), r.Int(), r.Int()) }),
	"Fill":     checked(func(c caller, r *request) error { return c.Fill(r.transfer(), byte(r.Word())) }),
	"FillWith": checked(func(c caller, r *request) error {
		return c.FillWith(r.transfer(), driver.Pattern{Value: uint32(r.Word()), Size: r.Word()})
	}),

	"OpenRegExpose": checked(func(c caller, r *request) error { return c.ExposeOpenReg(r.Word(), r.Int()) }),
	"OpenRegFree":   checked(func(c caller, r *request) error { return c.FreeOpenReg(r.Word()) }),
	"OpenRegCopy":   checked(func(c caller, r *request) error { return c.CopyOpenReg(r.transfer()) }),
}

// transfer reads an ss_transfer.
func (r *request) transfer() driver.Transfer {
	return driver.Transfer{
		Dst: r.Word(), Src: r.Word(), Width: r.Word(), Height: r.Word(), DstPitch: r.Word(), SrcPitch: r.Word(),
		Direction: r.Int(), Async: r.Bool(), Stream: r.handle(),
	}
}

// giveBlock sets an ss_block.
func (r *request) giveBlock(a driver.Allocation, err error) int {
	return r.give(err, a.Base, a.Size, uintptr(a.Kind), uintptr(a.Device))
}
