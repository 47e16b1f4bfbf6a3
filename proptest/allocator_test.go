package proptest

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/api/caching"
	"github.com/streamsim/streamsim/proptest/internal/model"
	"github.com/streamsim/streamsim/sim"
	"github.com/streamsim/streamsim/sim/litmus"
)

// A litmus file has an allocator with exact sizes, which is checked against the one
// block that it gives. So these programs are run as Go, with the default allocator.
type goProgram struct {
	h         *api.Host
	allocator *caching.Allocator
	streams   map[string]*api.Stream
	events    map[string]*api.Event
	buffers   map[string]api.Buffer[int64]
	blocks    map[string]*caching.Block[int64]
}

func withTheDefaultAllocator(f *litmus.File) sim.Program {
	return func(h *api.Host) {
		p := &goProgram{
			h: h, allocator: caching.New(h), streams: map[string]*api.Stream{}, events: map[string]*api.Event{},
			buffers: map[string]api.Buffer[int64]{}, blocks: map[string]*caching.Block[int64]{},
		}
		for _, st := range f.Body {
			p.run(st)
		}
	}
}

func (p *goProgram) run(st litmus.Statement) {
	switch st := st.(type) {
	case litmus.Stream:
		p.streams[st.Name] = p.h.Device(0).NewStream()
	case litmus.Event:
		p.events[st.Name] = p.h.Device(0).NewEvent()
	case litmus.Buffer:
		p.buffers[st.Name] = api.MustAlloc[int64](p.h.Device(0), 1, api.In(api.Pinned))
	case litmus.Alloc:
		p.alloc(st)
	case litmus.Launch:
		p.launch(st)
	case litmus.Record:
		p.events[st.Event].Record(p.streams[st.Stream])
	case litmus.Wait:
		p.streams[st.Stream].Wait(p.events[st.Event])
	case litmus.Sync:
		p.sync(st.Target)
	case litmus.RecordStream:
		_ = p.blocks[st.Buffer].RecordStream(p.h, p.streams[st.Stream]) // An error is a finding.
	case litmus.Release:
		_ = p.blocks[st.Buffer].Release(p.h)
	default:
		panic(fmt.Sprint("no Go form of: ", st))
	}
}

func (p *goProgram) alloc(st litmus.Alloc) {
	var block caching.Block[int64]
	var err error
	if st.Stream == "" {
		block, err = caching.AllocPinned[int64](p.h, p.allocator, 1)
	} else {
		block, err = caching.Alloc[int64](p.h, p.allocator, p.streams[st.Stream], 1)
	}
	if err != nil {
		panic(err)
	}
	p.blocks[st.Name], p.buffers[st.Name] = &block, block.Data
}

func (p *goProgram) launch(st litmus.Launch) {
	p.streams[st.Stream].Launch(st.String(), func(k *api.Kernel) {
		for _, assign := range st.Assigns {
			for _, name := range operands(assign) {
				p.buffers[name].Read(k)
			}
			p.buffers[assign.To.Name].Write(k)
		}
	})
}

func (p *goProgram) sync(target string) {
	switch {
	case target == "":
		p.h.Device(0).Synchronize()
	case p.events[target] != nil:
		p.events[target].Synchronize()
	default:
		p.streams[target].Synchronize()
	}
}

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
		got := sim.Check(withTheDefaultAllocator(p.File()), sim.NoShrink(), sim.NoAdvice())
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
