//go:build linux

package calls

import (
	"bytes"
	"slices"
	"syscall"

	"github.com/streamsim/streamsim/sim/native/internal/driver"
	"github.com/streamsim/streamsim/sim/native/internal/wire"
)

var libraryCalls = table{
	"LibraryWork": checked(func(c caller, r *request) error {
		return c.EnqueueWork(r.handle(), r.Word(), slices.Clone(wire.Array[driver.Operand](&r.Message)), bytes.Clone(r.Bytes()))
	}),

	"CompileModule": func(r *request) int {
		library, err := r.caller().CompileModule(r.Text(), r.Text(), r.Text())
		// The output is an array of PATH_MAX characters, so the length that goes before bytes is dropped.
		var path wire.Message
		path.PutBytes(append([]byte(library), make([]byte, syscall.PathMax)...)[:syscall.PathMax])
		return r.give(err, path.Words[1:]...)
	},

	"CommOpen": giving(func(c caller, _ *request) (driver.Handle, error) { return c.OpenComm() }),
	"CommJoin": giving(func(c caller, r *request) (driver.Handle, error) {
		return c.JoinComm(r.handle(), r.Int(), r.Int(), r.Int())
	}),
	"CommDescribe": func(r *request) int {
		m, err := r.caller().DescribeMember(r.handle())
		return r.give(err, uintptr(m.Rank), uintptr(m.Ranks), uintptr(m.Device))
	},
	"CommDestroy": checked(func(c caller, r *request) error { return c.DestroyMember(r.handle()) }),
	"GroupBegin":  checked(func(c caller, _ *request) error { return c.BeginGroup() }),
	"GroupEnd":    checked(func(c caller, _ *request) error { return c.EndGroup() }),
	"Collective": checked(func(c caller, r *request) error {
		return c.EnqueueCollective(driver.Collective{
			Kind: driver.CollectiveKind(r.Int()), Dst: r.Word(), Src: r.Word(), Count: r.Word(),
			Type: r.Int(), Op: r.Int(), Peer: r.Int(), Member: r.handle(), Stream: r.handle(),
		})
	}),
}
