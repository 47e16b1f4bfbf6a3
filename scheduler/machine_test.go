package scheduler

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// A machine is a program of abstract steps, with no devices in it.
type machine [][]instruction // by agent

type instruction struct {
	accesses []access
	after    *[2]int // an (agent, step) that must have run
	choices  int
	global   bool
}

type access struct {
	cell, width int
	write       bool
	// A conditional access happens only if what its step has read so far is odd.
	conditional bool
}

const machineCells = 5

// run returns a text that is the same for exactly the equivalent executions.
func (m machine) run(s Strategy, log *Log) string { return describe(log, m.step(s, log)) }

// step runs the machine, and returns the names of its steps.
func (m machine) step(s Strategy, log *Log) []string {
	var enabled Enabled
	var memory [machineCells + 1]uint64
	entries, ran := make([]Entry, len(m)), make([][]int, len(m))
	var names []string
	for a := range m {
		entries[a].ID = ID(a + 1)
	}
	for step := 0; ; step++ {
		for a, code := range m {
			enabled.Remove(&entries[a])
			if len(ran[a]) < len(code) {
				if after := code[len(ran[a])].after; after == nil || len(ran[after[0]]) > after[1] {
					enabled.Add(&entries[a])
				}
			}
		}
		if enabled.Len() == 0 {
			return names
		}
		a := int(enabled.Take(s.Pick(&enabled)).ID) - 1
		in, name := m[a][len(ran[a])], fmt.Sprint(a, ".", len(ran[a]))
		log.Begin(ID(a+1), a, 0)
		if in.after != nil {
			log.After(ran[in.after[0]][in.after[1]])
		}
		if in.choices > 0 {
			name += fmt.Sprint("=", s.Choose(in.choices))
		}
		in.execute(uint64(a*8+len(ran[a])), memory[:], log)
		ran[a], names = append(ran[a], step), append(names, name)
	}
}

func (in instruction) execute(salt uint64, memory []uint64, log *Log) {
	seen := salt
	if slices.ContainsFunc(in.accesses, func(a access) bool { return a.conditional }) {
		log.Has(Varies)
	}
	for _, a := range in.accesses {
		if a.conditional && seen%2 == 0 {
			continue
		}
		log.Touch(1, int64(a.cell), int64(a.cell+a.width), a.write)
		for cell := a.cell; cell < a.cell+a.width; cell++ {
			if seen = Mix(seen, memory[cell]); a.write {
				memory[cell] = seen
			}
		}
	}
	if in.global {
		log.Has(Global)
	}
}

func describe(log *Log, names []string) string {
	facts := slices.Clone(names)
	for j := range names {
		for i := range j {
			if log.steps[i].agent != log.steps[j].agent && log.conflict(i, j) {
				facts = append(facts, names[i]+"<"+names[j])
			}
		}
	}
	slices.Sort(facts)
	return strings.Join(facts, " ")
}

// classes counts how often an explorer runs each class.
func (m machine) classes(x Explorer) (map[string]int, error) {
	counts := map[string]int{}
	var failure error
	for pending := []*Branch{{}}; len(pending) > 0; {
		last := len(pending) - 1
		counts[m.run(x, x.Begin(pending[last]))]++
		children, err := x.End()
		if err != nil {
			failure = err
		}
		pending = append(pending[:last], children...)
	}
	return counts, failure
}

func randomMachine(seed uint64, varying bool) machine {
	r := rand.New(rand.NewPCG(seed, 0))
	m := make(machine, 2+r.IntN(4))
	cells, writes := 2+r.IntN(machineCells-1), 2+r.IntN(3)
	for range len(m) + r.IntN(8-len(m)) {
		a := r.IntN(len(m))
		if empty := slices.IndexFunc(m, func(code []instruction) bool { return code == nil }); empty >= 0 {
			a = empty
		}
		var in instruction
		if other := r.IntN(len(m)); len(m[other]) > 0 && r.IntN(6) == 0 {
			in.after = &[2]int{other, r.IntN(len(m[other]))}
		}
		switch r.IntN(24) {
		case 0:
			in.choices = 2
		case 1:
			in.global = true
		default:
			for i := range 1 + r.IntN(3) {
				in.accesses = append(in.accesses, access{
					cell: r.IntN(cells), width: 1 + r.IntN(8)/7, write: r.IntN(writes) == 0,
					conditional: varying && i > 0 && r.IntN(3) > 0,
				})
			}
		}
		m[a] = append(m[a], in)
	}
	return m
}
