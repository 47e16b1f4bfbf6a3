//go:build linux

package calls

import (
	"github.com/streamsim/streamsim/sim/native/internal/driver"
	"github.com/streamsim/streamsim/sim/native/internal/wire"
)

var reportCalls = table{
	"Stacks": silent(func(r *request) { r.Session().AddStacks(wire.Array[uintptr](&r.Message)) }),
	"CallersInGo": func(r *request) int {
		var room [driver.MaxGoCallers]uintptr
		count := copy(room[:], r.Thread().CallersInGo(r.Word()))
		r.reply.Put(room[:]...)
		return count
	},
	"LabelThread": silent(func(r *request) { r.Thread().Label(r.Text(), r.Text()) }),
	"NameHandle":  silent(func(r *request) { r.Thread().NameHandle(r.Bool(), r.handle(), r.Text()) }),

	"Drain": func(r *request) int {
		count, text := r.Thread().Drain()
		r.reply.PutBytes([]byte(text))
		return count
	},
	"CountFindings": func(r *request) int { return r.Session().CountFindings() },
	"BeginExpected": silent(func(r *request) { r.Thread().BeginExpected(r.pc, r.Text()) }),
	"EndExpected":   func(r *request) int { return r.Thread().EndExpected(r.pc) },
	"WillClose":     silent(func(r *request) { r.Thread().WillClose() }),
}
