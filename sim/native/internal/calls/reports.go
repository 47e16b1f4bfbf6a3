//go:build linux

package calls

import "github.com/streamsim/streamsim/sim/native/internal/wire"

var reportCalls = table{
	"Stacks":      silent(func(r *request) { r.Session().AddStacks(wire.Array[uintptr](&r.Message)) }),
	"LabelThread": silent(func(r *request) { r.Thread().Label(r.Text(), r.Text()) }),
	"NameHandle":  silent(func(r *request) { r.Thread().NameHandle(r.Bool(), r.handle(), r.Text()) }),
}
