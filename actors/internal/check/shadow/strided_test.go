package shadow

import (
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/scheduler/vclock"
)

type view struct {
	start, width int64
	repeats      []Repeat
}

func drawView(t *rapid.T) view {
	repeat := rapid.Custom(func(t *rapid.T) Repeat {
		return Repeat{Count: rapid.Int64Range(1, 6).Draw(t, "count"), Stride: rapid.Int64Range(0, 24).Draw(t, "stride")}
	})
	return view{rapid.Int64Range(0, 20).Draw(t, "start"), rapid.Int64Range(1, 6).Draw(t, "width"), rapid.SliceOfN(repeat, 0, 3).Draw(t, "repeats")}
}

func (v view) bytes() map[int64]bool {
	starts := []int64{v.start}
	for _, r := range v.repeats {
		for _, start := range starts {
			for i := range r.Count {
				starts = append(starts, start+i*r.Stride)
			}
		}
	}
	bytes := map[int64]bool{}
	for _, start := range starts {
		for i := range v.width {
			bytes[start+i] = true
		}
	}
	return bytes
}

func (v view) access(m *Memory[int], mode trace.Mode, now *vclock.Clock, number int) (races []Race[int]) {
	for p := range Patterns(v.start, v.width, v.repeats) {
		if p.IsOneRun() {
			races, _ = m.Access(p.Lo, p.Hi, mode, now, number, races)
		} else {
			races = m.AccessPattern(&p, mode, now, number, races)
		}
	}
	return races
}

// Up to the first race, the history must give the verdict of one that remembers every byte of every access.
func TestPatternsRaceExactlyWhereTheirBytesDo(t *testing.T) {
	type access struct {
		bytes map[int64]bool
		mode  trace.Mode
		at    vclock.Epoch
	}
	rapid.Check(t, func(t *rapid.T) {
		var m Memory[int]
		var earlier []access
		clocks := []vclock.Clock{vclock.New(0), vclock.New(1)}
		for number := range 12 {
			who := rapid.IntRange(0, 1).Draw(t, "agent")
			now := &clocks[who]
			now.Tick()
			if rapid.IntRange(0, 2).Draw(t, "waits") > 0 {
				now.Join(&clocks[1-who])
			}
			v, mode := drawView(t), rapid.SampledFrom([]trace.Mode{trace.Read, trace.Write, trace.Atomic}).Draw(t, "mode")
			bytes, racing := v.bytes(), map[int]bool{}
			for i, old := range earlier {
				for at := range bytes {
					if old.bytes[at] && !now.Covers(old.at) && (mode == trace.Write || mode != old.mode) {
						racing[i] = true
					}
				}
			}
			races := v.access(&m, mode, now, number)
			require.Equal(t, len(racing) > 0, len(races) > 0)
			for _, race := range races {
				require.True(t, racing[race.Detail])
			}
			if len(races) > 0 {
				return
			}
			earlier = append(earlier, access{bytes, mode, now.Now()})
		}
	})
}

func TestARaceOfPatternsCountsTheirSharedBytes(t *testing.T) {
	var m Memory[int]
	first, second := vclock.New(0), vclock.New(1)
	first.Tick()
	second.Tick()
	const huge = 1 << 40 // No loop over the runs would end.
	require.Empty(t, view{0, 4, []Repeat{{huge, 8}}}.access(&m, trace.Write, &first, 0))
	require.Empty(t, view{4, 4, []Repeat{{huge, 8}}}.access(&m, trace.Write, &second, 1))

	races := view{2, 4, []Repeat{{3, 16}}}.access(&m, trace.Read, &second, 2)
	require.Equal(t, []Race[int]{{Detail: 0, Lo: 2, Hi: 2 + 3*2}}, races)
}
