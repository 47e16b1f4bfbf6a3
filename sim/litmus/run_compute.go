package litmus

import (
	"slices"

	"github.com/streamsim/streamsim/api"
)

// An assignment is an [Assign] with its names resolved.
type assignment struct {
	to    place
	terms []term
}

// A term is a place, a register or, with neither, a constant.
type term struct {
	place    place
	register *variable
	constant int64
	op       Operator
}

// An argument is what a target or term stood for at the call: memory, or else a value.
type argument struct {
	cells api.Buffer[int64]
	value [1]int64
}

func (c *compiler) assignment(a Assign) assignment {
	to, length := c.place(a.To)
	terms := make([]term, len(a.Value))
	for i, t := range a.Value {
		terms[i] = term{op: t.Op, constant: t.Value}
		if i == 0 {
			terms[i].op = Plus // as it is printed
		}
		name := t.Place.Name
		switch {
		case name == "":
		case t.Place.Hi == 0 && c.byName[buffers][name] == nil:
			terms[i].register = c.use(registers, name, "a buffer or a register")
		default:
			var n int
			terms[i].place, n = c.place(t.Place)
			if n != 1 {
				c.requireLength(t.Place, n, length)
			}
		}
	}
	// Every term is evaluated for every cell.
	c.charge(cost{cellWork: float64(max(len(terms)-1, 0)) * float64(length)})
	return assignment{to, terms}
}

// bind appends the arguments of a: its target, then its terms. It gives up if
// usable refuses one of the buffers.
func (a *assignment) bind(x *interpreter, h *api.Host, args []argument, usable func(buffer) bool) ([]argument, bool) {
	to, ok := x.place(h, a.to)
	if !ok || !usable(to) {
		return nil, false
	}
	args = append(args, argument{cells: to.cells})
	for i := range a.terms {
		t := &a.terms[i]
		arg := argument{value: [1]int64{t.constant}}
		if t.register != nil {
			arg.value[0] = x.registers.load(t.register)
		} else if t.place.buffer != nil {
			b, ok := x.place(h, t.place)
			if !ok || !usable(b) || b.cells.Len() != 1 && !fits(h, t.place, b, to.cells.Len()) {
				return nil, false
			}
			arg.cells = b.cells
		}
		args = append(args, arg)
	}
	return args, true
}

// evaluate carries out a, and returns the arguments after its own. It computes
// the whole right side before it stores, so the two sides may overlap.
func (a *assignment) evaluate(by api.Accessor, args []argument) []argument {
	to, args := args[0].cells, args[1:]
	operands := make([][]int64, 0, 8)
	for i := range a.terms {
		if a.terms[i].place.buffer != nil {
			operands = append(operands, args[i].cells.Read(by))
		} else {
			operands = append(operands, args[i].value[:])
		}
	}
	result := slices.Grow(make([]int64, 0, 8), to.Len())
	for cell := range to.Len() {
		result = append(result, a.valueAt(cell, operands))
	}
	copy(to.Write(by), result)
	return args[len(a.terms):]
}

func (a *assignment) valueAt(cell int, operands [][]int64) int64 {
	var sum, product int64
	for i, operand := range operands {
		switch value := operand[min(cell, len(operand)-1)]; a.terms[i].op {
		case Plus:
			sum, product = sum+product, value
		case Minus:
			sum, product = sum+product, -value
		case Times:
			product *= value
		}
	}
	return sum + product
}

func (c *compiler) launch(st Launch) action {
	kernel, count := make([]assignment, len(st.Assigns)), 0
	for i, a := range st.Assigns {
		kernel[i] = c.assignment(a)
		count += 1 + len(a.Value)
	}
	stream, name := c.stream(st.Stream), st.kernel()

	return func(x *interpreter, h *api.Host) {
		s := x.stream(h, stream)
		if s == nil {
			return
		}
		reachable := func(b buffer) bool { return b.cells.Reachable(s) == nil }
		args := make([]argument, 0, count)
		for i := range kernel {
			var ok bool
			args, ok = kernel[i].bind(x, h, args, reachable)
			if !ok {
				return
			}
		}
		all := args // never reassigned, so the kernel captures it by value
		_ = s.Launch(name, func(k *api.Kernel) {
			rest := all
			for i := range kernel {
				rest = kernel[i].evaluate(k, rest)
			}
		}, api.Static())
	}
}

// onHost reports whether the host may touch b. If not, it has the runtime
// reject an access to b alone, so that the rest of the statement has no effect.
func onHost(h *api.Host, b buffer, access func(api.Buffer[int64], api.Accessor) []int64) bool {
	if b.onDevice {
		access(b.cells.Slice(0, 1), h)
	}
	return !b.onDevice
}

func (c *compiler) read(st Read) action {
	register := c.declared(registers, st.Register)
	from, length := c.place(st.From)
	c.requireLength(st.From, length, 1)
	return func(x *interpreter, h *api.Host) {
		if b, ok := x.place(h, from); ok && fits(h, from, b, 1) && onHost(h, b, api.Buffer[int64].Read) {
			x.setRegister(h, register, b.cells.Read(h)[0])
		}
	}
}

func (c *compiler) write(st Write) action {
	a := c.assignment(Assign{st.To, st.Value})
	return func(x *interpreter, h *api.Host) {
		access := api.Buffer[int64].Write
		args, ok := a.bind(x, h, make([]argument, 0, 1+len(a.terms)), func(b buffer) bool {
			usable := onHost(h, b, access)
			access = api.Buffer[int64].Read // all but the first
			return usable
		})
		if ok {
			h.Access(func(by api.Accessor) { a.evaluate(by, args) }, api.Static())
		}
	}
}
