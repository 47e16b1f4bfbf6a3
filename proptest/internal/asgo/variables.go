package asgo

import (
	"strings"

	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim/litmus"
)

// A buffer that only the host uses can stand for a Go variable, by its name.
const (
	// VarPrefix starts the name of an [api.Var]. It orders threads, as a buffer does not.
	VarPrefix = "var"
	// FieldPrefix starts the name of a plain variable, which a mutex must guard. There are two, "field0" and "field1".
	FieldPrefix = "field"
)

// fields are the plain variables. The search tells them apart by name.
type fields struct{ first, second int64 }

func (f *fields) named(name string) *int64 {
	if name == FieldPrefix+"0" {
		return &f.first
	}
	return &f.second
}

// A change is a write of a constant, or of the place's own value plus or times one.
type change struct {
	name     string
	value    int64
	isStore  bool
	isFactor bool
}

func changeOf(st litmus.Write) change {
	last := st.Value[len(st.Value)-1]
	return change{st.To.Name, last.Value, len(st.Value) == 1, last.Op == litmus.Times}
}

// interpretOnVariable runs a statement if it is about a variable, and reports whether it is.
func (p *program) interpretOnVariable(h *api.Host, st litmus.Statement) bool {
	switch st := st.(type) {
	case litmus.Buffer:
		if strings.HasPrefix(st.Name, VarPrefix) {
			p.vars[st.Name] = api.NewVar[int64](h, 0)
		}
		return isVariable(st.Name)
	case litmus.Read:
		if strings.HasPrefix(st.From.Name, VarPrefix) {
			p.set(h, st.Register, p.vars[st.From.Name].Load())
		} else if isVariable(st.From.Name) {
			p.set(h, st.Register, *p.fields.named(st.From.Name))
		}
		return isVariable(st.From.Name)
	case litmus.Write:
		if strings.HasPrefix(st.To.Name, VarPrefix) {
			changeOf(st).applyToVar(p.vars[st.To.Name])
		} else if isVariable(st.To.Name) {
			changeOf(st).applyTo(p.fields.named(st.To.Name))
		}
		return isVariable(st.To.Name)
	}
	return false
}

func isVariable(name string) bool {
	return strings.HasPrefix(name, VarPrefix) || strings.HasPrefix(name, FieldPrefix)
}

func (c change) applyTo(variable *int64) {
	switch {
	case c.isStore:
		*variable = c.value
	case c.isFactor:
		*variable *= c.value
	default:
		*variable += c.value
	}
}

func (c change) applyToVar(v *api.Var[int64]) {
	value := c.value
	switch {
	case c.isStore:
		v.Store(value)
	case c.isFactor:
		v.Update(func(n *int64) { *n *= value })
	default:
		v.Update(func(n *int64) { *n += value })
	}
}

// interpretSection runs the section that a block starts with, if that is one change of a
// field. The search then finds it in the source as it would in a program. It returns the rest of the block.
func (p *program) interpretSection(block litmus.Block) (rest litmus.Block, ran bool) {
	if len(block) < 3 {
		return block, false
	}
	lock, isLock := block[0].(litmus.Lock)
	write, isWrite := block[1].(litmus.Write)
	unlock, isUnlock := block[2].(litmus.Unlock)
	if !isLock || !isWrite || !isUnlock || lock.Mutex != unlock.Mutex || !strings.HasPrefix(write.To.Name, FieldPrefix) {
		return block, false
	}
	c, mu, f := changeOf(write), p.mutexes[lock.Mutex], &p.fields
	value, isFirst := c.value, f.named(c.name) == &f.first
	switch {
	case c.isFactor:
		return block, false
	case c.isStore && isFirst:
		mu.Lock()
		f.first = value
		mu.Unlock()
	case c.isStore:
		storeUnder(mu, &f.second, value)
	case isFirst:
		mu.Lock()
		f.first += value
		mu.Unlock()
	default:
		mu.Lock()
		f.second += value
		mu.Unlock()
	}
	return block[3:], true
}

func storeUnder(mu *api.Mutex, variable *int64, value int64) {
	mu.Lock()
	defer mu.Unlock()
	*variable = value
}
