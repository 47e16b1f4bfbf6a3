package proptest

import (
	"regexp"
	"slices"
	"strings"

	"github.com/streamsim/streamsim/sim/litmus"
)

// trim returns the least of p that still fails. It finishes what rapid's
// shrinking starts: that removes draws, and one draw can write many statements.
func trim(p *litmus.Program, fails func(*litmus.Program) bool) *litmus.Program {
	for _, f := range reductions(p.File()) {
		if len(f.Body) == 0 {
			continue // That would not parse once it is saved.
		}
		if simpler, err := litmus.Compile(numbered(f)); err == nil && fails(simpler) {
			return trim(simpler, fails)
		}
	}
	return p
}

// reductions returns the programs that are one edit simpler than f.
func reductions(f *litmus.File) (simpler []*litmus.File) {
	statements := slices.Collect(f.Body.All())
	for _, st := range statements {
		simpler = append(simpler, f.Delete(st.Position().Line))
	}
	for _, st := range statements {
		for _, replacement := range simplifications(st) {
			simpler = append(simpler, f.Rewrite(func(other litmus.Statement) litmus.Block {
				if other.Position() == st.Position() {
					return replacement
				}
				return litmus.Block{other}
			}))
		}
	}
	// Some statements go only in pairs, such as a lock and its unlock.
	for i, first := range statements {
		for _, second := range statements[i+1:] {
			if paired(first, second) {
				simpler = append(simpler, f.Delete(first.Position().Line).Delete(second.Position().Line))
			}
		}
	}
	return slices.Concat(simpler, plainerHeaders(f), fewerStreams(f))
}

// fewerStreams returns the programs in which the first stream does the work of another too.
func fewerStreams(f *litmus.File) (merged []*litmus.File) {
	first := ""
	for st := range f.Body.All() {
		stream, isStream := st.(litmus.Stream)
		if !isStream {
			continue
		}
		if first == "" {
			first = stream.Name
			continue
		}
		name := regexp.MustCompile(`\b` + regexp.QuoteMeta(stream.Name) + `\b`)
		text := name.ReplaceAllLiteralString(f.Delete(stream.Line).String(), first)
		g, err := litmus.Parse(f.Name, strings.NewReader(text))
		if err == nil {
			merged = append(merged, g)
		}
	}
	return merged
}

func simplifications(st litmus.Statement) []litmus.Block {
	switch st := st.(type) {
	case litmus.Thread:
		return []litmus.Block{st.Body}
	case litmus.Repeat:
		return []litmus.Block{st.Body}
	case litmus.Callback:
		return []litmus.Block{st.Body}
	case litmus.Capture:
		return []litmus.Block{st.Body}
	case litmus.If:
		return []litmus.Block{st.Then, st.Else}
	case litmus.Write:
		if len(st.Value) > 1 {
			return []litmus.Block{{litmus.Write{To: st.To, Value: litmus.Int(1)}}}
		}
	case litmus.Launch:
		if first := st.Assigns[0]; len(st.Assigns) > 1 {
			return []litmus.Block{
				{litmus.Launch{Stream: st.Stream, Assigns: st.Assigns[:1]}},
				{litmus.Launch{Stream: st.Stream, Assigns: st.Assigns[1:]}},
			}
		} else if len(first.Value) > 1 {
			return []litmus.Block{{litmus.Launch{Stream: st.Stream, Assigns: []litmus.Assign{{To: first.To, Value: litmus.Int(1)}}}}}
		}
	}
	return nil
}

func paired(first, second litmus.Statement) bool {
	switch first.(type) {
	case litmus.Lock:
		return is[litmus.Unlock](second)
	case litmus.Device:
		return is[litmus.Device](second)
	case litmus.AllReduce:
		return is[litmus.AllReduce](second)
	case litmus.Record:
		return is[litmus.Wait](second)
	}
	return false
}

func is[S litmus.Statement](st litmus.Statement) bool {
	_, ok := st.(S)
	return ok
}

func plainerHeaders(f *litmus.File) (plainer []*litmus.File) {
	for _, unset := range []func(*litmus.File){
		func(f *litmus.File) { f.AllowRace = false },
		func(f *litmus.File) { f.Options.Strict = false },
		func(f *litmus.File) { f.Options.Stalls = false },
		func(f *litmus.File) { f.Options.MessageGrain = false },
		func(f *litmus.File) { f.Options.Leaks = false },
		func(f *litmus.File) { f.Options.Uninitialized = false },
		func(f *litmus.File) { f.Options.Faults = 0 },
		func(f *litmus.File) { f.Options.Capacity = 0 },
	} {
		g := *f
		unset(&g)
		if g.AllowRace != f.AllowRace || g.Options != f.Options {
			plainer = append(plainer, &g)
		}
	}
	return plainer
}
