package caching_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/api/caching"
	"github.com/streamsim/streamsim/scheduler"
	"github.com/streamsim/streamsim/sim"
)

// behindDecoy returns a block that the next request will not get, since a cached one comes before it.
func (r rig) behindDecoy(alloc func() block) block {
	decoy, _, x, _ := alloc(), alloc(), alloc(), alloc()
	r.release(decoy)
	return x
}

func TestC18AllocationIsCheckedAgainstBlocksThatItDidNotGet(t *testing.T) {
	onMain := func(r rig) block { return r.alloc(r.main, 8) }
	wait := func(r rig) { r.main.Wait(r.side.Record()) }
	for name, c := range map[string]struct {
		safe bool
		then func(r rig, x block)
	}{
		"no wait":                  {false, func(r rig, x block) { r.release(x); write(r.main, onMain(r)) }},
		"a larger request":         {false, func(r rig, x block) { r.release(x); write(r.main, r.alloc(r.main, 4*kib)) }},
		"a wait after the write":   {false, func(r rig, x block) { r.release(x); write(r.main, onMain(r)); wait(r) }},
		"a wait after the release": {true, func(r rig, x block) { r.release(x); wait(r); write(r.main, onMain(r)) }},
		"a wait after the request": {true, func(r rig, x block) { r.release(x); y := onMain(r); wait(r); write(r.main, y) }},
		"recorded":                 {true, func(r rig, x block) { r.record(x, r.side); r.release(x); write(r.main, onMain(r)) }},
		"an earlier request":       {true, func(r rig, x block) { y := onMain(r); r.release(x); write(r.main, y) }},
		"another stream's request": {true, func(r rig, x block) {
			r.release(x)
			third := r.Device(0).NewStream()
			write(third, r.alloc(third, 8))
		}},
		"a request of the large pool": {true, func(r rig, x block) { r.release(x); write(r.main, r.alloc(r.main, 2*mib)) }},
	} {
		t.Run(name, func(t *testing.T) {
			program := with(func(r rig) {
				x := r.behindDecoy(func() block { return onMain(r) })
				write(r.side, x)
				c.then(r, x)
			})
			if c.safe {
				sim.Test(t, program)
				return
			}
			f := finding(t, trace.Race, program)
			assert.Contains(t, f.String(), "could have been handed out again")
			assert.Contains(t, f.Fix, "RecordStream")
			for _, strategy := range []scheduler.Strategy{scheduler.Lazy(), scheduler.Eager()} {
				assert.NotEmpty(t, sim.Run(program, sim.Using(strategy)).Findings)
			}
		})
	}
}

func TestC24PinnedAllocationIsCheckedAgainstBlocksOfItsSize(t *testing.T) {
	program := func(size int) sim.Program {
		return with(func(r rig) {
			x := r.behindDecoy(func() block { return r.pinned(8) })
			api.CopyAsync(r.side, r.alloc(r.side, 8).Data, x.Data)
			r.release(x)
			r.pinned(size).Data.Write(r.Host)
		})
	}
	finding(t, trace.Race, program(5))
	sim.Test(t, program(9))
}

func TestC21FreedBlocksAreNotOnOffer(t *testing.T) {
	sim.Test(t, with(func(r rig) {
		x := r.alloc(r.main, 8)
		write(r.side, x)
		r.release(x)
		r.emptyCache()
		write(r.main, r.alloc(r.main, 8))
	}))
}

func TestExactSizeIsCheckedAgainstItsOwnBlockAlone(t *testing.T) {
	sim.Test(t, with(func(r rig) {
		x := r.behindDecoy(func() block { return r.alloc(r.main, 8) })
		write(r.side, x)
		r.release(x)
		write(r.main, r.alloc(r.main, 8))
	}, caching.ExactSize()))
}

// A ledger is a plain model of the rule, for blocks of one size on two streams.
type ledger struct {
	clocks  [2][2]int         // by stream, how many writes of each stream it follows
	cached  map[int64]*[2]int // by address, the latest write of each stream to the released block
	bytes   map[int64]*[2]int // the same for the bytes, whoever held them
	live    []ledgerBlock
	hasRace bool
}

type ledgerBlock struct {
	block
	writes *[2]int
	rivals []*[2]int // the writes to its bytes, and to all that it might have been given
}

func (l *ledger) write(b ledgerBlock, stream int) {
	for _, writes := range b.rivals {
		l.hasRace = l.hasRace || writes[1-stream] > l.clocks[stream][1-stream]
	}
	l.clocks[stream][stream]++
	b.writes[stream], l.bytes[b.Address()][stream] = l.clocks[stream][stream], l.clocks[stream][stream]
}

func (l *ledger) move(r rig, random *rand.Rand) {
	streams, stream, pick := []*api.Stream{r.main, r.side}, random.IntN(4)/3, random.Int()
	switch move := random.IntN(10); {
	case move < 3 || len(l.live) == 0:
		b := ledgerBlock{block: r.alloc(r.main, 8), writes: new([2]int)}
		for _, writes := range l.cached {
			b.rivals = append(b.rivals, writes)
		}
		delete(l.cached, b.Address())
		if l.bytes[b.Address()] == nil {
			l.bytes[b.Address()] = new([2]int)
		}
		b.rivals = append(b.rivals, l.bytes[b.Address()])
		l.live = append(l.live, b)
	case move < 5:
		b := l.live[pick%len(l.live)]
		l.cached[b.Address()], l.live = b.writes, slices.Delete(l.live, pick%len(l.live), pick%len(l.live)+1)
		r.release(b.block)
	case move < 8:
		write(streams[stream], l.live[pick%len(l.live)].block)
		l.write(l.live[pick%len(l.live)], stream)
	default:
		stream = pick % 2
		streams[stream].Wait(streams[1-stream].Record())
		l.clocks[stream][1-stream] = l.clocks[1-stream][1-stream]
	}
}

func TestEveryScheduleAgreesWithAPlainModel(t *testing.T) {
	verdicts := map[bool]int{}
	for seed := range uint64(400) {
		var l ledger
		program := with(func(r rig) {
			l = ledger{cached: map[int64]*[2]int{}, bytes: map[int64]*[2]int{}}
			random := rand.New(rand.NewPCG(seed, 0))
			for range 25 {
				l.move(r, random)
			}
		})
		for _, strategy := range []scheduler.Strategy{scheduler.Lazy(), scheduler.Eager(), scheduler.Random(seed)} {
			result := sim.Run(program, sim.Using(strategy), sim.NoAdvice())
			require.Equal(t, l.hasRace, len(result.Findings) > 0, fmt.Sprint("seed ", seed, ": ", result))
		}
		verdicts[l.hasRace]++
	}
	assert.Greater(t, min(verdicts[true], verdicts[false]), 50)
}
