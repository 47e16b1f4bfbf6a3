package proptest

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/proptest/internal/asgo"
	"github.com/streamsim/streamsim/proptest/internal/model"
	"github.com/streamsim/streamsim/sim"
	"github.com/streamsim/streamsim/sim/litmus"
)

func operands(assign litmus.Assign) (names []string) {
	for _, term := range assign.Value {
		if term.Place.Name != "" {
			names = append(names, term.Place.Name)
		}
	}
	return names
}

// mustFindEveryRace reports whether the simulator promises all that the model finds.
// It checks a block's writes against what is cached when the block is requested.
// So it sees no further where one request decides what is left for the next, or
// where a new block is read.
func mustFindEveryRace(f *litmus.File) bool {
	var mayBeReused []string
	released := false
	for _, st := range f.Body {
		switch st := st.(type) {
		case litmus.Release:
			released = true
		case litmus.Alloc:
			if released {
				mayBeReused = append(mayBeReused, st.Name)
			}
		case litmus.Launch:
			for _, assign := range st.Assigns {
				if len(mayBeReused) > 0 && slices.Contains(operands(assign), mayBeReused[0]) {
					return false
				}
			}
		}
	}
	return len(mayBeReused) <= 1
}

// The allocator of a litmus file is checked against the one block that it gives, so these programs are run as Go.
func TestTheDefaultAllocatorAgreesWithTheModel(t *testing.T) {
	quickly(t, 300)
	counts := newTally(t)
	programs := Arbitrary(Shape{Size: 4, Streams: 2, Vocabulary: Allocators | Events | Syncs})
	rapid.Check(t, forPrograms(programs, func(p *litmus.Program) (string, bool) {
		want, err := model.ExploreAnyBlock(p.File(), 3000)
		// What a released block's name still reaches depends on who has got it.
		if err != nil || !subset(want.Kinds, []trace.Kind{trace.Race}) {
			counts["set aside"]++
			return "", false
		}
		got := sim.Check(asgo.Program(p.File()), sim.NoShrink(), sim.NoAdvice())
		found := behaviour(got).Kinds
		complete := mustFindEveryRace(p.File())
		if len(found) > 0 && search(p, 0).Verdict == sim.Verified {
			counts["that race only with another block"]++
		}
		if !subset(found, want.Kinds) || complete && !subset(want.Kinds, found) {
			return commented(fmt.Sprintf("With the default allocator, the search gives %v and the model %v.", found, want.Kinds)), true
		}
		return broken(got), true
	}))
}
